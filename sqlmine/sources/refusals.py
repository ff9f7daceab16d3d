"""What is wrong with a source's baskets, in the same words whichever miner finds it."""

from sqlmine.errors import InputError
from sqlmine.mined import Intake
from sqlmine.options import Options
from sqlmine.sources.limits import MOST_WEIGHT


def no_baskets(intake: Intake) -> InputError:
    if intake.null_baskets:
        return InputError(
            "The source holds no baskets: the basket key is NULL in every row. Check --basket."
        )
    return InputError("The source holds no baskets: it is empty. Check the path or the query.")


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


def check_total_weight(total: float) -> None:
    if total > MOST_WEIGHT:
        raise InputError("The weights add up to more than 2^62. Scale --weight down.")
