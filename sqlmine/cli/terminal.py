"""Text that is safe to show: it cannot steer the terminal, and it holds no password."""

import re
import sys
from contextlib import suppress

from sqlmine.errors import SqlmineError
lazy from sqlmine.runtime.passwords import redact_secrets

ERASE_LINE = "\r\x1b[K"

# Control characters, line separators, the marks that reorder text, and undecodable bytes.
_STEERING = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_control_chars(text: str) -> str:
    """One line, with an escape in place of each character that a terminal would act on."""
    return _STEERING.sub(lambda found: ascii(found[0])[1:-1], text)


def say(line: str) -> None:
    print(escape_control_chars(line), flush=True)


def complain(message: str) -> None:
    """Write to stderr. Messages may quote what was typed, so passwords are masked here too."""
    lines = map(escape_control_chars, redact_secrets(message).split("\n"))
    write_stderr("sqlmine: " + "\n".join(lines) + "\n")


def write_stderr(text: str) -> None:
    with suppress(OSError):  # a closed terminal is no reason to lose the run
        print(text, end="", file=sys.stderr, flush=True)


def explain(error: Exception) -> str:
    """The message for any error."""
    if isinstance(error, SqlmineError):
        return error.message
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Pass a lower --memory-limit."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return (
        f"Unexpected {type(error).__name__}: {error}\n"
        "This is a fault in sqlmine. Set SQLMINE_DEBUG=1 to see where it happened."
    )
