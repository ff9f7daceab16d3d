"""What goes with these items?"""

from typing import Any

import pyarrow as pa

from sqlmine.analysis.related import find_related
from sqlmine.analysis.session import result_session
from sqlmine.store import Result


def related(
    result: Result | str, items: Any, *, by: str = "lift", limit: int | None = None, **options: Any
) -> pa.Table:
    """The items that occur with all of `items` (one or a list), best first within each group.

    `result` is a Result or a stored one's name. The options are those of `sqlmine related`:
    `db`, `schema`, `group` (a dict), `memory_limit`, `threads` and `work_dir`.
    """
    with result_session(result, **options) as session:
        return find_related(session, items, by, limit)[0]
