"""What is wrong with a source's baskets, in the same words whichever miner finds it."""

from sqlmine.errors import InputError
from sqlmine.mined import Catalog
from sqlmine.options import Options

_MOST_WEIGHT = 2**62


def check_baskets(catalog: Catalog) -> None:
    intake = catalog.intake
    if intake.large_baskets and not catalog.baskets.any():
        raise InputError("Every basket has more items than --max-basket-size. Raise it.")
    if len(catalog.baskets):
        return
    if intake.null_baskets:
        raise InputError(
            "The source holds no baskets: the basket key is NULL in every row. Check --basket."
        )
    raise InputError(
        "The source holds no baskets: it is empty. Check the path, the query and --where."
    )


def bad_weight(weight: int | None, options: Options) -> InputError:
    return InputError(
        f"The --weight column {options.weight!r} holds {'NULL' if weight is None else weight}. "
        "A weight is a whole number of at least 0: correct or filter out such rows."
    )


def mixed_weights(lower: int, higher: int) -> InputError:
    return InputError(
        f"One basket has the weights {lower} and {higher}. --weight says how many "
        "times a whole basket counts, so it must be the same on all of a basket's rows."
    )


def mixed_customers() -> InputError:
    return InputError(
        "One basket has two customers. --customer must be the same on all of a basket's rows. If "
        "customers share basket numbers, name the customer column with --basket too."
    )


def check_total_weight(total: float) -> None:
    if total > _MOST_WEIGHT:
        raise InputError("The weights add up to more than 2^62. Scale --weight down.")
