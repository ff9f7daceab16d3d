"""Where a database is: the path of a DuckDB file, or a URL."""

import re

_SCHEME = r"^[\w+:]+://"
_PASSWORD_AFTER_USER = re.compile(rf"({_SCHEME}[^:/]*):.*@", re.DOTALL)
_PASSWORD_SETTING = re.compile(r"(password|pwd)\s*=\s*('[^']*'|[^&]*)", re.IGNORECASE)


def is_url(location: str) -> bool:
    # A connection string such as "host=h password=p" is no URL, but must never become a file name.
    return bool(re.match(_SCHEME, location) or _PASSWORD_SETTING.search(location))


def redact_password(location: str) -> str:
    """The location without its password, even one that should have been percent-encoded."""
    return _PASSWORD_AFTER_USER.sub(r"\1@", _PASSWORD_SETTING.sub(r"\1=***", location))
