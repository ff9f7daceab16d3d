"""The function that applies a result to a source."""

import re
from contextlib import ExitStack
from typing import Any, Unpack

from sqlmine.api.public import open_workspace, outliving, public
from sqlmine.errors import InputError
from sqlmine.options.keywords import DEFAULT_DATABASE, Location, RecommendOptions
from sqlmine.runtime.progress import Progress
from sqlmine.store import Result, open_result
lazy from sqlmine.analysis.recommend import Recommender
lazy from sqlmine.sources.formats.paths import names_files
lazy from sqlmine.sources.relations import as_select


@public
def recommend(
    result: Result | str,
    source: Any,
    *,
    top: int = 10,
    fill: bool = False,
    out: Location | None = None,
    into: str | None = None,
    format: str | None = None,
    stream: bool = False,
    db: Location | None = None,
    schema: str | None = None,
    source_db: Location | None = None,
    progress: Progress | None = None,
    **options: Unpack[RecommendOptions],
) -> Any:
    """The best items for each basket of a source, and the rule behind each, as a `pyarrow.Table`.

    With `out` or `into`, the rows go there and their number is returned.

    >>> result = sqlmine.mine([["tea", "milk"], ["tea"]], min_count=1, min_confidence=0.5)
    >>> recommend(result, [["tea", "jam"]])["item"].to_pylist()
    ['milk']

    Args:
        result: a `Result` with rules, or the name of a stored one
        source, progress: as for `mine`; a table or a SELECT is read in the result's database
        top: most items for a basket
        fill: top a short list up with the most frequent items
        out: a Parquet or CSV file to replace
        into: a table to write beside the result
        format: parquet or csv, if the name of `out` does not tell
        stream: answer with a `pyarrow.RecordBatchReader`, which needs little memory
        db, schema: as for `open`
        source_db: the database that holds the source, if it is another one
    """
    if out is not None and into is not None:
        raise InputError("The rows go to one place. Pass either --out or --into.")
    if not isinstance(result, Result):
        result = open_result(result, db or DEFAULT_DATABASE, schema)
    place = source_db or ((db or result.address) if _is_in_database(source) else None)
    with ExitStack() as stack:
        workspace = stack.enter_context(open_workspace({**options, "db": place}, progress))
        recommender = Recommender(result, source, workspace, top, fill)
        if out is not None:
            return recommender.to_file(out, format)
        if into is not None:
            return recommender.to_table(into)
        rows = stack.enter_context(recommender.rows())
        return outliving(rows, stack) if stream else rows.read_all()


def _is_in_database(source: Any) -> bool:
    """Whether a source is a SELECT or a table's name, rather than files."""
    if not isinstance(source, str) or names_files(source):
        return False
    return bool(as_select(source) or not re.search(r"[/*?#]|^-$", source))
