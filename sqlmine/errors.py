"""One family of errors. Each message names the cause and the cure."""

import re
from collections.abc import Callable, Iterable
lazy from difflib import SequenceMatcher, get_close_matches


class SqlmineError(Exception):
    """Base of every error that sqlmine raises on purpose."""

    exit_status = 1
    spelling: Callable[[str], str] = str  # the API sets one that rewrites options for Python

    @property
    def message(self) -> str:
        """The message with its options as the command line spells them."""
        return super().__str__()

    def __str__(self) -> str:
        return self.spelling(self.message)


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


class SqlmineWarning(UserWarning):
    """A remark on a run that went ahead."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers a known name if one is near; or nothing.

    Near is a slip of the hand: another case or punctuation, one letter in five, two letters
    swapped, or an end left off. A name with other digits is another name.
    """
    typed = _letters(name)
    by_letters = {_letters(candidate): candidate for candidate in known}
    nearest = get_close_matches(typed, by_letters, n=10, cutoff=0.66)
    for near in sorted(nearest, key=lambda near: not near.startswith(typed)):
        swaps = (typed[:i] + typed[i + 1 : i + 2] + c + typed[i + 2 :] for i, c in enumerate(typed))
        alike = SequenceMatcher(None, typed, near).ratio() >= 0.8
        cut_short = len(typed) > 3 and near.startswith(typed)
        same_digits = re.findall(r"\d", typed) == re.findall(r"\d", near)
        if typed and same_digits and (alike or cut_short or near in swaps):
            return f" Did you mean {by_letters[near]!r}?"
    return ""


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def more_than(number: int, noun: str) -> str:
    return f"There {'is' if number == 1 else 'are'} more than {counted(number, noun)}"


def counted(number: int | None, noun: str) -> str:
    return f"{number or 0:,} {noun}{'' if number == 1 else 's'}"
