"""The function that compares two runs of a result."""

from typing import Unpack

from sqlmine.analysis.diff import Diff, open_diff
from sqlmine.api.public import open_workspace, public
from sqlmine.options.keywords import DEFAULT_DATABASE, Location, Resources, Share


@public
def diff(
    name: str,
    db: Location = DEFAULT_DATABASE,
    schema: str | None = None,
    *,
    old: int | None = None,
    new: int | None = None,
    min_change: Share | None = None,
    **options: Unpack[Resources],
) -> Diff:
    """Compare two stored runs of a result.

    Args:
        name, db, schema: as for `open`
        old: a run's id; by default the run before `new`
        new: a run's id; by default the current run
        min_change: leave out what moved by less than this share of its old value, such as "10%"
    """
    with open_workspace({"name": name, "db": db, "schema": schema, **options}) as workspace:
        return open_diff(workspace, old, new, min_change)
