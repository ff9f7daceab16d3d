"""One family of errors. Each message names the cause and the cure."""

from collections.abc import Iterable
from difflib import get_close_matches


class SqlmineError(Exception):
    """Base of every error that sqlmine raises on purpose."""

    exit_status = 1


class RunError(SqlmineError):
    """The run failed: a full disk, a lost connection, a missing privilege."""


class InputError(SqlmineError, ValueError):
    """Bad usage or bad input."""

    exit_status = 2


class LimitError(SqlmineError):
    """A limit was passed."""

    exit_status = 3


class BusyError(SqlmineError):
    """Another process holds the result."""

    exit_status = 4


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that names the nearest known name; or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def more_than(number: int, noun: str) -> str:
    return f"There {'is' if number == 1 else 'are'} more than {counted(number, noun)}"


def counted(number: int | None, noun: str) -> str:
    return f"{number or 0:,} {noun}{'' if number == 1 else 's'}"
