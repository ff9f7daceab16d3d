"""Keeps passwords and other secrets out of all that is shown or stored."""

import re

_SCHEME = r"^(?:[\w+:]+://|adbc:[^:]*:)"
_LOCATION_USER = re.compile(rf"({_SCHEME}[^:/]*):(.*)@", re.DOTALL)
_LOCATION_SETTING = re.compile(r"(password|pwd)\s*=\s*('[^']*'|[^&]*)", re.IGNORECASE)

_NAME = r"""(?:pass(?:word|wd|phrase)|pwd|secret|credential
    |(?:api|access|account|encryption|private)_?key
    | (?:access|api|auth|bearer|motherduck|sas|session)_?token)\w*"""
_INNER_QUOTE = r"(?<![\s(])'(?![\s,);]|$)"  # one that neither opens nor ends a constant
_CONSTANT = r"(?:E'(?:[^'\\]|\\.|'')*'|'(?:[^']|'')*'|\$\$.*?\$\$)"
# Each has two groups: what leads up to a secret, and the secret.
_SECRETS = [
    re.compile(pattern, re.IGNORECASE | re.VERBOSE | re.DOTALL)
    for pattern in (
        # In a URL, up to the last @, since a password may hold any character. A port is none.
        rf"""(\w:/+[^:/\s]*:)(?!\s|\d+(?:[/,?:'][^\s@]*)?(?:\s|$))
            ((?:[^'\n]|{_INNER_QUOTE})*)(?=@)""",
        r"([?&](?:token|key|sig|[\w-]*signature|[\w-]*-token)=)([^\s&']+)",
        # A setting of a connection string, which may stand in a constant, or a comparison.
        rf"""({_NAME}["']?\s*(?::=|=>|[=!]?=|<>)\s*)
            (\*{{3}}(?!\w)|''[^\s',)].*?''|{_CONSTANT}|"[^"]*"|\{{[^}}]*\}}|\w+\(.*?\)
            |(?:\\.|[^\s']|{_INNER_QUOTE})+)""",
        rf"""({_NAME}(?:["']:\s*|"?\s+(?:I?LIKE\s+|IN\s*(?=\())?))
            ({_CONSTANT}|(?<=:\s)"[^"]*"|\(\s*'.*?'\s*\))""",
        rf"((?:crypt\w*|hmac)\s*\((?:[^()']|\([^()]*\))*)({_CONSTANT})",
    )
]


def is_url(location: str) -> bool:
    """Whether a location names a server, and not a DuckDB file."""
    # A connection string such as "host=h password=p" is no URL, but must never become a file name.
    return bool(re.match(_SCHEME, location) or _LOCATION_SETTING.search(location))


def redact_password(location: str) -> str:
    """A URL or connection string without its password, even one that is not percent-encoded."""
    return redact_secrets(_LOCATION_USER.sub(r"\1@", _LOCATION_SETTING.sub(r"\1=***", location)))


def redact_secrets(text: str, about: str = "") -> str:
    """Any text, such as a SELECT or an error message, with *** in place of each secret.

    A message may quote a secret with nothing to tell it by. So pass the SELECT or the URL that it
    is `about`, whose secrets are then masked wherever they stand.
    """
    for pattern in _SECRETS:
        text = pattern.sub(r"\1***", text)
    for pattern in _SECRETS:
        for _, found in pattern.findall(about):
            if secret := found.strip("'\"{}$()"):
                text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
    return text
