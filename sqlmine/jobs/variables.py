"""`${NAME}` in a job file: a value from the environment, which may be a secret."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

from sqlmine.errors import InputError, SqlmineError

VARIABLE = re.compile(r"\$\{(\w+)\}")


def expanded(value: Any) -> Any:
    """Text with each ${NAME} taken from the environment. Any other value stays."""

    def lookup(found: re.Match[str]) -> str:
        if not (secret := os.environ.get(found[1])):
            raise InputError(f"The environment variable {found[1]} is not set, or empty. Set it.")
        is_credential = "://" in value[: found.start()] and "@" in value[found.end() :]
        return quote(secret, safe="") if is_credential else secret

    return VARIABLE.sub(lookup, value) if isinstance(value, str) else value


def refuse_variables(sql: str) -> None:
    if found := VARIABLE.search(sql):
        raise InputError(
            f"Nothing is pasted into a query, so {found[0]} cannot stand there. Write $value "
            f'without quotes, and set params = {{ value = "{found[0]}" }}.'
        )


@contextmanager
def hiding(names: Iterable[str]) -> Iterator[None]:
    """Puts ${NAME} back where an error quotes the value of one of these variables."""
    try:
        yield
    except SqlmineError as error:
        for name in names:
            value = rf"(?<!\w){re.escape(os.environ[name])}(?!\w)"
            error.args = (re.sub(value, f"${{{name}}}", error.message),)
        raise
