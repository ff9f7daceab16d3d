import os

import pytest


@pytest.fixture
def slow():
    return bool(os.environ.get("SQLMINE_TEST_SLOW"))
