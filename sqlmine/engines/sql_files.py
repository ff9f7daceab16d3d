"""Loads the statements in sql/."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel has the folder inside the package, and a checkout beside it.
_FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"
_COMMENT_LINE = re.compile(r"^[ \t]*--.*\n", re.MULTILINE)
_FRAGMENT = re.compile(r"\{([a-z_]\w*)\}")


def render(step: str, dialect: str, fragments: Mapping[str, object]) -> str:
    """Fill each `{fragment}` in one pass, so that braces in users' names stay as they are."""
    return _FRAGMENT.sub(lambda match: str(fragments[match[1]]), _template(step, dialect))


@cache
def _template(step: str, dialect: str) -> str:
    path = _FOLDER / f"{step}.{dialect}.sql"
    if not path.exists():
        path = _FOLDER / f"{step}.sql"
    return _COMMENT_LINE.sub("", path.read_text(encoding="utf-8")).strip().removesuffix(";")
