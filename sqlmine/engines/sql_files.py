"""Renders the statements in sql/.

`{name}` stands for a fragment of SQL. A line that ends in `-- if a and not b or c` is kept only
where those flags say so. A fragment or flag that was not given is an error.
"""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel has the folder inside the package, and a checkout beside it.
_FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"
_COMMENT_LINE = re.compile(r"^[ \t]*--.*\n", re.MULTILINE)
_CONDITIONAL_LINE = re.compile(r"^(.*?) +-- if (.*)\n?", re.MULTILINE)
_FRAGMENT = re.compile(r"\{([a-z_]\w*)\}")


def render(step: str, dialect: str, given: Mapping[str, object]) -> str:
    """The text of sql/STEP.DIALECT.sql, or else of sql/STEP.sql.

    A step that has a file only for another dialect is empty: this one has nothing to do there.
    """

    def value(name: str) -> object:
        if given.get(name) is None:
            raise LookupError(f"sql/{step}.sql needs {name!r}.")
        return given[name]

    def holds(term: str) -> bool:
        return bool(value(term.removeprefix("not "))) != term.startswith("not ")

    def chosen(line: re.Match[str]) -> str:
        # Lists, so that every flag is looked up, also where an earlier one decides.
        cases = [list(map(holds, case.split(" and "))) for case in line[2].split(" or ")]
        return line[1] + "\n" if any(map(all, cases)) else ""

    # Fragments come last and in one pass, so that users' text is never taken for a template.
    lines = _CONDITIONAL_LINE.sub(chosen, _template(step, dialect)).strip().removesuffix(";")
    return _FRAGMENT.sub(lambda name: str(value(name[1])), lines)


@cache
def _template(step: str, dialect: str) -> str:
    path = _FOLDER / f"{step}.{dialect}.sql"
    if not path.exists():
        path = _FOLDER / f"{step}.sql"
    if not path.exists() and any(_FOLDER.glob(f"{step}.*.sql")):
        return ""
    return _COMMENT_LINE.sub("", path.read_text(encoding="utf-8"))
