"""Reads a job file. A fault in one job is raised only when that job is prepared."""

import os
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

from sqlmine.analysis.inputs import named_inputs
from sqlmine.engines import is_url, parameter_names
from sqlmine.errors import InputError, did_you_mean
from sqlmine.jobs.variables import VARIABLE, expanded, hiding, refuse_variables
from sqlmine.options import Options
from sqlmine.options.keywords import DEFAULT_DATABASE
from sqlmine.options.settings import ITEM_OPTIONS
from sqlmine.options.values import checked, switch, whole
from sqlmine.sources.relations import as_select

_JOB_KEYS = ("source", "params", "exports")
_KEYS = (*_JOB_KEYS, *(option.name for option in fields(Options)))


class Export(NamedTuple):
    out: str
    what: str = "itemsets"
    format: str | None = None
    # Only for recommendations:
    source: str | None = None  # by default the job's
    top: int = 10
    fill: bool = False


@dataclass(frozen=True)
class Job:
    source: str
    options: Options
    params: dict[str, object]  # those that its queries use
    exports: list[Export]
    inputs: list[Path]  # the files, folders and globs that it may read
    recorded: dict[str, object]  # what the run log shows for these options: no ${NAME}'s value
    variables: list[str]  # each NAME whose value its queries get

    def hiding_secrets(self) -> AbstractContextManager[None]:
        return hiding(self.variables)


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
        source = _source(settings, name)
        written = {key: value for key, value in settings.items() if key not in _JOB_KEYS}
        options = self._options(name, written, overrides)
        defaults, stated = (
            _table(each.get("params", {}), "params") for each in (self._defaults, own)
        )
        used = _used(_parameters(settings), {**defaults, **stated, **params})
        if options.spark and used:
            raise InputError("Spark takes no parameters. Drop spark, or name files as the source.")
        from_file = {key: value for key, value in used.items() if key not in params}
        values = used | {key: expanded(value) for key, value in from_file.items()}
        return Job(
            source=source,
            options=options,
            params=values,
            exports=list(map(_export, _export_entries(settings))),
            inputs=list(self._inputs(settings, values.values())),
            recorded=_recorded(written, options, used),
            variables=VARIABLE.findall(str(from_file)),
        )

    def inputs(self) -> Iterator[Path]:
        """What any of its jobs may read."""
        for settings in self._all_settings():
            yield from self._inputs(self._defaults | settings, ())

    def _inputs(self, settings: dict[str, Any], params: Iterable[object]) -> Iterator[Path]:
        named = [(key, settings[key]) for key in settings.keys() & {"source", "penalties"}]
        for key, value in named + [("source", each) for each in _export_sources(settings)]:
            given = os.path.expandvars(str(value))
            is_query = bool(as_select(given))
            if is_query or key == "penalties" or "db" not in settings:  # else it names a table
                yield from named_inputs(given, is_query, params, self.folder)

    def _all_settings(self) -> list[dict[str, Any]]:
        return [each for each in (self._defaults, *self._jobs.values()) if isinstance(each, dict)]

    def _options(self, name: str, written: dict[str, Any], overrides: Mapping[str, Any]) -> Options:
        given = {key: v if key in ITEM_OPTIONS else expanded(v) for key, v in written.items()}
        if "out_parquet" not in given:
            given.setdefault("name", name)
        if not given.keys() & {"db", "out_parquet"}:
            given.setdefault("out", DEFAULT_DATABASE)
        for key in ("db", "out", "out_parquet", "work_dir"):
            if (place := given.get(key)) and isinstance(place, str) and not is_url(place):
                given[key] = self.folder / Path(place).expanduser()
        given |= {key: value for key, value in overrides.items() if value is not None}
        if overrides.get("work_dir"):  # typed in another folder than the file's
            given["work_dir"] = Path(given["work_dir"]).expanduser().absolute()
        return Options.parse(given)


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


def _source(settings: dict[str, Any], name: str) -> str:
    if not isinstance(source := settings.get("source"), str) or not source.strip():
        raise InputError(f'[jobs.{name}] needs a source, as in source = "sales.csv".')
    refuse_variables(f"{settings.get('where')} {as_select(source)}")
    return expanded(source)


def _used(names: set[str], known: Mapping[str, object]) -> dict[str, object]:
    for name in sorted(names - known.keys()):
        raise InputError(f"The source query needs ${name}. Pass --param {name}=VALUE.")
    return {name: known[name] for name in sorted(names)}


def _recorded(
    written: dict[str, Any], options: Options, params: dict[str, object]
) -> dict[str, object]:
    """Numbers and the target are no secrets, and questions to the result need their values."""
    recorded = {
        key: value
        for key, value in written.items()
        if isinstance(value, str) and VARIABLE.search(value)
        if isinstance(getattr(options, key), str | tuple) and key not in ("target", *ITEM_OPTIONS)
    }
    return (
        {**recorded, "params": {k: str(v) for k, v in params.items()}} if params else {**recorded}
    )


def _parameters(settings: dict[str, Any]) -> set[str]:
    sources = [str(settings.get("source", "")), *_export_sources(settings)]
    queries = [str(settings.get("where", "")), *filter(as_select, sources)]
    return {name for query in queries for name in parameter_names(query)}


def _export_entries(settings: dict[str, Any]) -> list[Any]:
    given = settings.get("exports", [])
    return given if isinstance(given, list) else [given]


def _export_sources(settings: dict[str, Any]) -> list[str]:
    tables = (each for each in _export_entries(settings) if isinstance(each, dict))
    return [str(each["source"]) for each in tables if "source" in each]


def _export(entry: Any) -> Export:
    export = _keyed({"out": entry} if isinstance(entry, str) else entry, Export._fields, "exports")
    if export.get("what") != "recommendations" and export.keys() & {"source", "top", "fill"}:
        raise InputError('Only an export with what = "recommendations" takes source, top or fill.')
    parsers = {"top": whole(1), "fill": switch}
    parsed = {key: checked(key, export.pop(key), parsers[key]) for key in parsers if key in export}
    if "out" not in export or not all(isinstance(each, str) for each in export.values()):
        raise InputError('Write an export as { out = "rules.csv", what = "rules" }.')
    refuse_variables(as_select(export.get("source", "")) or "")
    return Export(**{key: expanded(value) for key, value in export.items()}, **parsed)
