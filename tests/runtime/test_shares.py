import inspect

import pytest

from sqlmine.runtime import shares

PHASES = [kind for _, kind in inspect.getmembers(shares, inspect.isclass) if kind != shares.Share]


@pytest.mark.parametrize("phase", PHASES, ids=lambda phase: phase.__name__)
def test_a_phase_gives_away_no_more_than_it_has(phase):
    assert 0 < sum(each for each in vars(phase).values() if isinstance(each, shares.Share)) <= 1
