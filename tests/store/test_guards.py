"""A source of a suspicious size replaces no result."""

import pytest

import sqlmine
from sqlmine import LimitError
from tests.jobs.support import write_jobs
from tests.store.helpers import publish, shown_runs, statuses


def test_a_run_past_a_limit_is_logged_and_publishes_nothing(location):
    with pytest.raises(LimitError, match="9 baskets, fewer than min_baskets=10, so nothing"):
        publish(location, 9, min_baskets=10)
    good = publish(location, 10, min_baskets=10, max_basket_change=0)
    for copies, change in [(6, "-40.0%"), (14, "[+]40.0%")]:
        with pytest.raises(LimitError, match=f"{change} from 10, so run 2 stays"):
            publish(location, copies, max_basket_change="30%")
    assert shown_runs(location) == {good.run.run_id}
    publish(location, 7, max_basket_change="30%")
    publish(location, 1)
    assert statuses(location) == ["failed", "done", "failed", "failed", "done", "done"]
    assert sqlmine.runs(db=location)["baskets"].to_pylist() == [1, 7, 14, 6, 10, 9]


def test_a_job_refuses_a_collapse_until_a_key_says_otherwise(tmp_path):
    def run(baskets, **keys):
        (tmp_path / "day.dat").write_text("1 2\n" * baskets)
        [outcome] = sqlmine.run(
            write_jobs(tmp_path, a={"source": "day.dat", "min_count": 1, **keys})
        )
        return outcome.result.run.baskets

    assert [run(4), run(40), run(20)] == [4, 40, 20]
    with pytest.raises(sqlmine.JobsFailed, match="under half") as failed:
        run(9)
    assert failed.value.exit_status == 3
    assert "min_baskets = 0" in failed.value.outcomes[0].error.message
    assert sqlmine.open("a", tmp_path / "results.duckdb").run.baskets == 20
    assert run(9, min_baskets=0) == 9
