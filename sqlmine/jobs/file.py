"""Reads a job file. A fault in one job is raised only when that job is prepared."""

import os
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from sqlmine.analysis.inputs import named_inputs
from sqlmine.engines import is_url, parameter_names
from sqlmine.errors import InputError, SqlmineError, did_you_mean
from sqlmine.options import Options
from sqlmine.options.keywords import DEFAULT_DATABASE
from sqlmine.options.settings import ITEM_OPTIONS
from sqlmine.sources.relations import as_select

_JOB_KEYS = ("source", "params", "exports")
_KEYS = (*_JOB_KEYS, *(option.name for option in fields(Options)))
_VARIABLE = re.compile(r"\$\{(\w+)\}")


class Export(NamedTuple):
    out: str
    what: str = "itemsets"
    format: str | None = None


@dataclass(frozen=True)
class Job:
    source: str
    options: Options
    params: dict[str, object]  # those that its queries use
    exports: list[Export]
    inputs: list[Path]  # the files, folders and globs that it may read
    recorded: dict[str, object]  # what the run log shows for these options: no ${NAME}'s value
    variables: list[str] = field(repr=False)  # each NAME whose value its queries get

    @contextmanager
    def hiding_secrets(self) -> Iterator[None]:
        """Puts ${NAME} back where an error quotes the value of a parameter."""
        try:
            yield
        except SqlmineError as error:
            for name in self.variables:
                value = rf"(?<!\w){re.escape(os.environ[name])}(?!\w)"
                error.message = re.sub(value, f"${{{name}}}", error.message)
            error.args = (error.message,)
            raise


class JobFile:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.label = os.fspath(path)
        self.path = Path(path).expanduser().absolute()
        self.folder = self.path.parent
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
        used = {name for settings in self._all_settings() for name in _parameters(settings)}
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
        source = _source(settings.get("source"), name)
        stated = _table(self._defaults.get("params", {}), "params") | _table(
            own.get("params", {}), "params"
        )
        used = sorted(_parameters(settings))
        for missing in (key for key in used if key not in params and key not in stated):
            raise InputError(f"The source query needs ${missing}. Pass --param {missing}=VALUE.")
        values = {key: params[key] if key in params else _expanded(stated[key]) for key in used}
        if "spark" in settings and values:
            raise InputError("Spark takes no parameters. Drop spark, or name files as the source.")
        written = {key: value for key, value in settings.items() if key not in _JOB_KEYS}
        _unpasted(str(written.get("where")))
        options = self._options(name, written, overrides)

        # Numbers and the target are no secrets, and questions to the result need them.
        recorded: dict[str, object] = {
            key: value
            for key, value in written.items()
            if isinstance(value, str)
            and _VARIABLE.search(value)
            and key not in ("target", *ITEM_OPTIONS)
            and isinstance(getattr(options, key), str | tuple)
        }
        if values:
            recorded["params"] = {key: str((stated | dict(params))[key]) for key in used}
        in_queries = [stated[key] for key in used if key not in params]
        is_table = options.db and not as_select(source)
        inputs = self._inputs("" if is_table else source, options.penalties, values.values())
        exports = _exports(settings.get("exports", []))
        return Job(
            source, options, values, exports, inputs, recorded, _VARIABLE.findall(str(in_queries))
        )

    def inputs(self) -> Iterator[Path]:
        """What any of its jobs may read."""
        for settings in self._all_settings():
            source, penalties = (
                os.path.expandvars(str(settings.get(key, ""))) for key in ("source", "penalties")
            )
            yield from self._inputs(source, penalties, ())

    def _inputs(self, source: str, penalties: object, params: Iterable[object]) -> list[Path]:
        found = list(named_inputs(source, bool(as_select(source)), params, self.folder))
        return (
            [*found, self.folder / penalties] if penalties and isinstance(penalties, str) else found
        )

    def _all_settings(self) -> list[dict[str, Any]]:
        return [each for each in (self._defaults, *self._jobs.values()) if isinstance(each, dict)]

    def _options(self, name: str, written: dict[str, Any], overrides: Mapping[str, Any]) -> Options:
        given = {key: v if key in ITEM_OPTIONS else _expanded(v) for key, v in written.items()}
        if "out_parquet" not in given:
            given.setdefault("name", name)
        if not given.keys() & {"db", "out_parquet"}:
            given.setdefault("out", DEFAULT_DATABASE)
        for key in ("db", "out", "out_parquet", "work_dir"):
            if (place := given.get(key)) and isinstance(place, str) and not is_url(place):
                given[key] = self.folder / Path(place).expanduser()
        if overrides.get("work_dir"):  # typed in another folder than the file's
            overrides = {
                **overrides,
                "work_dir": Path(overrides["work_dir"]).expanduser().absolute(),
            }
        return Options.parse(given | {key: v for key, v in overrides.items() if v is not None})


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
    return _unpasted(given) if as_select(given) else _expanded(given)


def _unpasted(sql: str) -> str:
    if found := _VARIABLE.search(sql):
        raise InputError(
            f"Nothing is pasted into a query, so {found[0]} cannot stand there. Write $value "
            f'without quotes, and set params = {{ value = "{found[0]}" }}.'
        )
    return sql


def _parameters(settings: dict[str, Any]) -> set[str]:
    source, where = str(settings.get("source", "")), str(settings.get("where", ""))
    return parameter_names(where) | (parameter_names(source) if as_select(source) else set())


def _exports(given: Any) -> list[Export]:
    exports = []
    for entry in given if isinstance(given, list) else [given]:
        export = _keyed(
            {"out": entry} if isinstance(entry, str) else entry, Export._fields, "exports"
        )
        if "out" not in export or not all(isinstance(each, str) for each in export.values()):
            raise InputError('Write an export as { out = "rules.csv", what = "rules" }.')
        exports.append(Export(**{key: _expanded(value) for key, value in export.items()}))
    return exports


def _expanded(value: Any) -> Any:
    """Text with each ${NAME} taken from the environment."""

    def lookup(found: re.Match[str]) -> str:
        if not (secret := os.environ.get(found[1])):
            raise InputError(f"The environment variable {found[1]} is not set, or empty. Set it.")
        is_credential = "://" in value[: found.start()] and "@" in value[found.end() :]
        return quote(secret, safe="") if is_credential else secret

    return _VARIABLE.sub(lookup, value) if isinstance(value, str) else value
