"""Reads a job file. A fault in one job is raised only when that job is prepared."""

import os
import re
import tomllib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any
from urllib.parse import quote

from sqlmine.engines import is_url
from sqlmine.errors import InputError, did_you_mean
from sqlmine.options import Options
from sqlmine.options.settings import ITEM_OPTIONS
from sqlmine.sources.relations import as_select

_KEYS = ("source", "params", "exports", *(option.name for option in fields(Options)))
_EXPORT_KEYS = ("out", "what", "format")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
# Everything in which a `$name` is no parameter comes first.
_PARAMETER = re.compile(
    r"""--[^\n]* | /\*.*?\*/ | "[^"]*" | '[^']*' | \w[\w$]* | (\$\w*\$).*?\1 | \$(\w+)""",
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True)
class Job:
    source: str
    options: Options
    params: dict[str, object]  # those that the source uses
    exports: list[dict[str, str]]  # arguments of `sqlmine.export`


class JobFile:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.label = os.fspath(path)
        self.folder = Path(path).expanduser().absolute().parent
        content = _keyed(_load(path), ("defaults", "jobs"), self.label)
        self._defaults = _keyed(content.get("defaults", {}), _KEYS, "[defaults]")
        self._jobs = _table(content.get("jobs", {}), "[jobs]")
        if not self._jobs:
            raise InputError(f"{self.label} has no jobs. Begin each with a line like [jobs.NAME].")
        if "name" in self._defaults:
            raise InputError("[defaults] cannot set name, or the jobs would replace one another.")

    def choose(self, names: Iterable[str], params: Collection[str]) -> list[str]:
        """The jobs to run: those named, or else all."""
        chosen = list(dict.fromkeys(names)) or list(self._jobs)
        for name in chosen:
            if name not in self._jobs:
                raise InputError(
                    f"{self.label} has no job {name!r}.{did_you_mean(name, self._jobs)} "
                    f"Its jobs are {', '.join(self._jobs)}."
                )
        tables = [each for each in (self._defaults, *self._jobs.values()) if isinstance(each, dict)]
        used = {name for table in tables for name in _parameters(str(table.get("source", "")))}
        for name in params:
            if name not in used:
                raise InputError(
                    f"No source query in {self.label} has the parameter ${name}."
                    f"{did_you_mean(name, used)} Write it there without quotes, or drop --param."
                )
        return chosen

    def job(self, name: str, params: Mapping[str, object], overrides: Mapping[str, Any]) -> Job:
        own = _keyed(self._jobs[name], _KEYS, f"[jobs.{name}]")
        settings = self._defaults | own
        source = _source(settings.pop("source", None), name)
        stated = [_table(each.get("params", {}), "params") for each in (self._defaults, own)]
        values = _bound(source, stated[0] | stated[1], params)
        exports = _exports(settings.pop("exports", []))
        settings.pop("params", None)
        given = {key: v if key in ITEM_OPTIONS else _expanded(v) for key, v in settings.items()}
        if "spark" in given and values:
            raise InputError("Spark takes no parameters. Drop spark, or name files as the source.")
        if "out_parquet" not in given:
            given.setdefault("name", name)
        if not given.keys() & {"db", "out_parquet"}:
            given.setdefault("out", "results.duckdb")
        for key in ("db", "out"):
            if (place := given.get(key)) and isinstance(place, str) and not is_url(place):
                given[key] = self.folder / Path(place).expanduser()
        given |= {key: value for key, value in overrides.items() if value is not None}
        if overrides.get("work_dir"):  # typed in another folder than the file's
            given["work_dir"] = Path(given["work_dir"]).expanduser().absolute()
        return Job(source, Options.parse(given), values, exports)


def _load(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).expanduser().read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Text needs quotes, as in min_support = "1%".'
        ) from None


def _table(given: Any, where: str) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise InputError(f"{where} must be a table of keys and values. See sqlmine run --help.")
    return given


def _keyed(given: Any, known: Collection[str], where: str) -> dict[str, Any]:
    """A table whose keys are all known. They may be spelt as flags are, with hyphens."""
    table: dict[str, Any] = {}
    for spelt, value in _table(given, where).items():
        key = spelt.replace("-", "_")
        if key not in known:
            cure = did_you_mean(key, known) or " See sqlmine run --help."
            if key in _KEYS and "jobs" in known:
                cure = " Put it below [defaults] or [jobs.NAME]."
            raise InputError(f"{where} has the unknown key {spelt!r}.{cure}")
        if key in table:
            raise InputError(f"{where} sets {key} twice. Keep one.")
        table[key] = value
    return table


def _source(given: Any, name: str) -> str:
    if not isinstance(given, str) or not given.strip():
        raise InputError(f'[jobs.{name}] needs a source, as in source = "sales.csv".')
    if not as_select(given):
        return _expanded(given)
    if found := _VARIABLE.search(given):
        raise InputError(
            f"Nothing is pasted into a query, so {found[0]} cannot stand there. Write $value "
            f'without quotes, and set params = {{ value = "{found[0]}" }}.'
        )
    return given


def _parameters(source: str) -> set[str]:
    found = _PARAMETER.finditer(source) if as_select(source) else ()
    return {token[2] for token in found if token[2]}


def _bound(source: str, stated: dict[str, Any], given: Mapping[str, object]) -> dict[str, object]:
    values = {}
    for name in sorted(_parameters(source)):
        if name not in given and name not in stated:
            raise InputError(f"The source query needs ${name}. Pass --param {name}=VALUE.")
        values[name] = given[name] if name in given else _expanded(stated[name])
    return values


def _exports(given: Any) -> list[dict[str, str]]:
    exports = []
    for entry in given if isinstance(given, list) else [given]:
        export = _keyed(
            {"out": entry} if isinstance(entry, str) else entry, _EXPORT_KEYS, "exports"
        )
        if "out" not in export or not all(isinstance(each, str) for each in export.values()):
            raise InputError('Write an export as { out = "rules.csv", what = "rules" }.')
        exports.append({key: _expanded(value) for key, value in export.items()})
    return exports


def _expanded(value: Any) -> Any:
    """Text with each ${NAME} taken from the environment."""

    def lookup(found: re.Match[str]) -> str:
        if not (secret := os.environ.get(found[1])):
            raise InputError(f"The environment variable {found[1]} is not set, or empty. Set it.")
        is_credential = "://" in value[: found.start()] and "@" in value[found.end() :]
        return quote(secret, safe="") if is_credential else secret

    return _VARIABLE.sub(lookup, value) if isinstance(value, str) else value
