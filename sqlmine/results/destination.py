"""Where a run's result goes. All that could keep it from there is refused before mining."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from sqlmine.db import is_url
from sqlmine.errors import BusyError, InputError, SqlmineError
from sqlmine.mined import Mined
from sqlmine.results.decoded import Decoded
from sqlmine.results.earlier import Earlier
from sqlmine.results.holds import Hold, open_hold
from sqlmine.results.in_memory import MemoryResult
from sqlmine.results.result import Result
from sqlmine.results.run import Run, recorded_options, storable
from sqlmine.results.shape import Contents, Shape
from sqlmine.results.stored import StoredResult
from sqlmine.results.views import Views
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.source import Source

_COLUMN_OPTIONS = ("basket", "item", "group_by", "weight", "time")


@contextmanager
def open_destination(workspace: Workspace) -> Iterator["Destination"]:
    """Open it before the source and publish after closing that, since both may be one file.

    An error that passes through it is recorded in sqlmine_runs.
    """
    options = workspace.options
    location = options.out or options.db
    if location and not options.out and is_url(location) and "postgres" not in location[:8].lower():
        raise InputError("Results go to DuckDB or PostgreSQL, and --db is neither. Pass --out.")
    with ExitStack() as stack:
        destination = Destination(
            open_hold(location, workspace, stack) if location else None, workspace
        )
        try:
            yield destination
        except BaseException as error:
            destination.record_failure(error)
            raise


class Destination:
    def __init__(self, hold: Hold | None, workspace: Workspace) -> None:
        self._hold, self._workspace = hold, workspace
        options = workspace.options
        self.run = Run(name=storable(options.name or "result"), options=recorded_options(options))
        self.current: Run | None = None  # the run that this one will replace
        self.earlier: Earlier | None = None  # the runs that will stay, if they found anything
        self._views_whole = False
        # Until the source is open, only a name that was given can have a run to its account.
        self._answerable = options.name is not None

    def claim(self, source: Source) -> None:
        """Take the name of this source's result, or refuse."""
        options = self._workspace.options
        self.take(storable(options.name or source.name or "result"))
        self.run.source = storable(source.identity)
        self.run.group_columns = list(source.group_names)
        self.begin(Shape.of(source, options.approximate))

    def take(self, name: str) -> None:
        self.run.name, self._answerable = name, False
        if self._hold:
            self._hold.take(name)

    def begin(self, shape: Shape) -> None:
        self._shape = shape
        if self._hold:
            self.inspect(shape)
            self._hold.begin(self.run, self.current)
            self._answerable = True

    def rehearse(self) -> None:
        """From now on nothing is recorded."""
        self._answerable = False

    def inspect(self, shape: Shape) -> None:
        """Look at what is stored under the name, and refuse what could not replace it."""
        assert self._hold
        with self._hold.schema() as schema:
            if schema:
                kept = schema.kept(self.run.name) if schema.has_runs() else []
                self.current = kept[0] if kept else None
                if self.current and not self._workspace.options.name:
                    self._refuse_other_source(self.current)
                for field in shape.schema("itemsets"):
                    schema.database.type_name(field.type)  # refuses what it cannot store
                views = Views(schema, self.run.name)
                self._views_whole = not views.changes(kept[0].store if kept else None, shape)
                staying = kept[: self._workspace.options.keep]
                if runs := [run for run in staying if run.itemsets and views.fits(run, shape)]:
                    self.earlier = Earlier(runs, self._hold.location, self._workspace)

    def is_unchanged(self) -> bool:
        """Whether the current result is all there, and has this run's fingerprint."""
        fingerprint = self.current and self.current.fingerprint
        return self._views_whole and bool(fingerprint) and fingerprint == self.run.fingerprint

    def skip(self) -> Result:
        """Record that the run leaves the current result as it is."""
        assert self._hold and self.current
        self.run.finish(self._workspace)
        self.run.status, self._answerable = "skipped", False
        with suppress(BusyError):  # the next run that gets the file records this one
            self._hold.record(self.run, None)
        options = self._workspace.options
        return StoredResult(self.current, self._hold.location, options.schema, options)

    def publish(self, mined: Mined) -> Result:
        self.run.count(mined)
        decoded = Decoded(mined, self._shape)
        if self._hold:
            return self.publish_contents(decoded)
        self.run.finish(self._workspace)
        return MemoryResult(self.run, decoded, self._workspace)

    def publish_contents(self, contents: Contents) -> Result:
        assert self._hold
        run, options = self.run, self._workspace.options
        self._workspace.phase("publishing", (run.itemsets or 0) + (run.rules or 0))
        self._hold.publish(run, contents)
        self._answerable = False
        return StoredResult(run, self._hold.location, options.schema, options)

    def record_failure(self, error: BaseException) -> None:
        if self._hold and self._answerable:
            self.run.finish(self._workspace, error)
            with suppress(SqlmineError, OSError):  # the first error is the one to report
                self._hold.record(self.run, error)

    def _refuse_other_source(self, current: Run) -> None:
        def columns(run: Run) -> list[str]:
            return [str(run.options.get(option)).lower() for option in _COLUMN_OPTIONS]

        if current.source != self.run.source:
            holds = f"another source, {current.source}"
        elif columns(current) != columns(self.run):
            holds = "other columns of this source"
        else:
            return
        raise InputError(
            f"The default name {current.name!r} holds results of {holds}. Pass a new --name, "
            f"or --name {current.name} to replace them."
        )
