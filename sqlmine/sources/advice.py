"""Refusals that show a source's first lines and the options that would read it."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa

from sqlmine.errors import InputError
from sqlmine.options import Options, flag

_READING_OPTIONS = (
    *("layout", "header", "skip_lines", "basket", "item", "ignore_column"),
    *("item_separator", "delimiter", "encoding", "where"),
)


class Unclear(InputError):
    """A source that could be read in several ways. `cure` holds the options to change."""

    def __init__(self, cause: str, **cure: object) -> None:
        super().__init__(cause)
        self.cure = cure


@contextmanager
def advising(options: Options, preview: str = "") -> Iterator[None]:
    """Completes the message of a refusal, unless it is complete or names a slip of the hand."""
    try:
        yield
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError) as error:
        raise InputError(
            f"The source cannot be read: {error}. Check that each column has one plain type."
        ) from None
    except InputError as error:
        if "\n" in (message := str(error)) or "Did you mean" in message:
            raise
        if isinstance(error, Unclear):
            message += "\n  " + shlex.join(_arguments(options, error.cure))
        raise InputError(message + preview) from None


def _arguments(options: Options, cure: dict[str, object]) -> Iterator[str]:
    for name in _READING_OPTIONS:
        given = cure.get(name, getattr(options, name))
        for value in given if isinstance(given, tuple) else filter(None, [given]):
            yield from (flag(name), "tab" if value == "\t" else str(value))


def preview_of(rows: Sequence[Sequence[str]]) -> str:
    """The end of a message, which shows the cells of the first rows."""
    lines = (f"\n  | {listed(cells, 8)}" for cells in rows[:4])
    return "\nIts first lines are read as:" + "".join(lines) if rows else ""


def listed(names: Sequence[str], most: int = 20) -> str:
    shown = ", ".join(repr(name[:60]) for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")
