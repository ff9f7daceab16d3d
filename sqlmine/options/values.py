"""Parsers for option values, as typed in a shell or passed from Python.

Each raises ValueError with the end of the sentence "--option must be ...".
"""

import math
import os
import re
from collections.abc import Callable, Iterable
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

from sqlmine.errors import InputError

MIB = 2**20
LARGEST_COUNT = 2**63 - 1
_BYTES = {"": 1, "k": 2**10, "m": MIB, "g": 2**30, "t": 2**40}
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 604800}


def checked(name: str, value: Any, parse: Callable[[Any], Any]) -> Any:
    """The parsed value of an option that is not one of `Options`, refused in the same words."""
    try:
        return parse(value)
    except ValueError as expected:
        raise InputError(f"--{name} must be {expected}, not {value!r}.") from None


def _exact(value: Any, expected: str) -> Fraction:
    # Through text, so that the float 0.07 means seven hundredths and not its binary neighbour.
    try:
        if isinstance(value, Fraction):
            return value
        decimal = Decimal(str(value).strip())
        if abs(decimal.adjusted()) < 400:
            return Fraction(decimal)
    except ArithmeticError, ValueError:
        pass
    raise ValueError(expected)


def _bound(value: Any, expected: str) -> Fraction:
    """A number that ratios of counts are compared with.

    A float with many digits, such as 5/6, stands for all numbers that round to it. So it is taken
    at their lower end, where 5 of 6 pass. A float with few digits is nearest to no other ratio.
    """
    number = _exact(value, expected)
    if isinstance(value, Fraction) or not 0 < number < LARGEST_COUNT:
        return number
    rounded = float(number)
    if number != Fraction(repr(rounded)) or number == Fraction(f"{rounded:.4g}"):
        return number
    gap = Fraction(rounded) - Fraction(math.nextafter(rounded, 0))
    return Fraction(rounded) - gap / 2 + gap / 2**66  # just inside, so that it rounds back


def share(value: Any) -> Fraction:
    expected = "a fraction from 0 to 1, such as 0.01, or a percentage, such as 1%"
    if isinstance(value, str) and value.strip().endswith("%"):
        number = _bound(value.strip()[:-1], expected) / 100
    else:
        number = _bound(value, expected)
    if not 0 <= number <= 1:
        raise ValueError(expected)
    return number


def change(value: Any) -> Fraction:
    """A share that may be above 1."""
    percent = isinstance(value, str) and value.strip().endswith("%")
    try:
        return ratio(value.strip()[:-1]) / 100 if percent else ratio(value)
    except ValueError:
        raise ValueError("a fraction, such as 0.3, or a percentage, such as 30%") from None


def ratio(value: Any) -> Fraction:
    expected = "a number of at least 0"
    if (number := _bound(value, expected)) < 0:
        raise ValueError(expected)
    return number


def whole(least: int) -> Callable[[Any], int]:
    def parse(value: Any) -> int:
        expected = f"a whole number of at least {least}"
        number = _exact(value, expected)
        if number.denominator != 1 or number < least:
            raise ValueError(expected)
        if number > LARGEST_COUNT:
            raise ValueError(f"at most {LARGEST_COUNT}")
        return int(number)

    return parse


def one_of(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError("one of " + ", ".join(choices))
        return str(value).lower()

    return parse


def size(value: Any) -> int:
    match = re.fullmatch(r"(\d+\.?\d*)\s*([kmgt]?)(?:i?b)?", str(value).strip().lower())
    if not match:
        raise ValueError("a size such as 512MB or 2GB")
    return int(Fraction(match[1]) * _BYTES[match[2]])


def duration(value: Any) -> timedelta:
    if not isinstance(value, timedelta):
        match = re.fullmatch(r"(\d{1,7}(?:\.\d+)?)\s*([a-z]+)", str(value).strip().lower())
        known = match and match[2] in _SECONDS
        value = timedelta(seconds=float(match[1]) * _SECONDS[match[2]] if match and known else 0)
    if value <= timedelta(0):
        raise ValueError("a length of time such as 500ms, 60s, 5m, 2h or 7d")
    return value


def text(value: Any) -> str:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise ValueError("text that is not empty")
    return os.fspath(value)


def switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def anything(value: Any) -> Any:
    return value


def several(value: Any) -> tuple[Any, ...]:
    """One value or many, without repeats."""
    many = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return tuple(dict.fromkeys(value)) if many else (value,)
