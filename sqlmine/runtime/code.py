"""A digest of sqlmine's own code, which tells two copies apart where their version does not."""

import hashlib
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel has the folder inside the package, and a checkout beside it.
SQL_FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"


@cache
def code_digest() -> str:
    files = [*sorted(_PACKAGE.rglob("*.py")), *sorted(SQL_FOLDER.rglob("*.sql"))]
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()
