"""Text that is safe to show: it cannot steer the terminal, and it holds no password."""

import re
import sys
import unicodedata
from contextlib import suppress

# Control characters, line separators, the marks that reorder text, and undecodable bytes.
_STEERING = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Up to the last @, since a password may hold any character.
_URL_PASSWORD = re.compile(r"(:/+[^:/\s]*):(?!\d+/[^\s@]*(?:\s|$)).*@", re.DOTALL)
_SETTING_PASSWORD = re.compile(r"(?i)((?:password|pwd)\s*=\s*)(?:'[^']*'|\S+)")


def escape_control_chars(text: str) -> str:
    """One line, with an escape in place of each character that a terminal would act on."""
    return _STEERING.sub(lambda found: ascii(found[0])[1:-1], text)


def width(text: str) -> int:
    """The number of terminal cells that `text` takes."""
    if text.isascii():
        return len(text)
    spacing = (letter for letter in text if unicodedata.category(letter) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in spacing)


def complain(message: str) -> None:
    """Write to stderr. Messages may quote what was typed, so passwords are masked here too."""
    message = _SETTING_PASSWORD.sub(r"\1***", _URL_PASSWORD.sub(r"\1:***@", message))
    with suppress(OSError):
        print(
            "sqlmine:",
            "\n".join(map(escape_control_chars, message.split("\n"))),
            file=sys.stderr,
            flush=True,
        )
