"""The limits on the number of baskets, which keep a broken input from replacing a good result."""

from sqlmine.errors import LimitError, counted
from sqlmine.options import Options
from sqlmine.store.run import Run


def check_basket_count(
    baskets: int, current: Run | None, options: Options, unattended: bool
) -> None:
    """An `unattended` run that sets neither limit must have half the baskets of the current one."""
    least, most_change = options.min_baskets, options.max_basket_change
    before = current.baskets or 0 if current else 0

    def refusal(fault: str, cure: str) -> LimitError:
        kept = (
            f"run {current.run_id} stays the current result" if current else "nothing is published"
        )
        return LimitError(
            f"The source has {counted(baskets, 'basket')}, {fault}, so {kept}. "
            f"Check the input; if it is right, {cure}."
        )

    if least is not None and baskets < least:
        raise refusal(f"fewer than --min-baskets {least}", "lower --min-baskets")
    if most_change is not None and before and abs(baskets - before) > most_change * before:
        raise refusal(
            f"a change of {baskets / before - 1:+.1%} from {before:,}",
            "raise --max-basket-change",
        )
    # An empty source is bad input, with a message of its own.
    if unattended and least is None and most_change is None and 0 < 2 * baskets < before:
        raise refusal(f"under half of the {before:,} before", "set --min-baskets 0 for this job")
