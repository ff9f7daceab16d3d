"""The command that runs a job file."""

from collections.abc import Sequence
from typing import Any

import sqlmine
from sqlmine.cli.arguments import JSON, QUIET, Argument, assignments, command, option_arguments
from sqlmine.cli.progress import Display
from sqlmine.cli.terminal import complain, explain, say
from sqlmine.options.keywords import RunOptions
lazy from sqlmine.cli.output import print_json


@command(
    "run the jobs of a job file, resuming or skipping where it can",
    """
    sqlmine run jobs.toml --check
    sqlmine run jobs.toml weekly --param day=2024-03-01

    # jobs.toml has the options of `sqlmine mine`; paths start at its folder
    [defaults]
    db = "${WAREHOUSE_URL}"
    basket = "order_id"
    item = "sku"

    [jobs.weekly]
    source = "SELECT * FROM order_lines WHERE day >= $day"
    min_support = "0.1%"
    min_confidence = 0.5
    exports = [{ out = "rules.parquet", what = "rules" }]
    """,
    Argument("file", "JOBS.toml", "the job file"),
    Argument("names", "NAME", "the jobs to run (default: all, in order)", nargs="*"),
    Argument("--param", "NAME=VALUE", "the value of a query's $NAME (repeatable)", action="append"),
    Argument("--check", None, "test files, connections and columns; mine nothing"),
    Argument("--fresh", None, "mine from the start, even an unchanged input"),
    *(*option_arguments(RunOptions), JSON, QUIET),
)
def run(param: Sequence[str] = (), json: bool = False, quiet: bool = False, **given: Any) -> int:
    summaries = []

    def tell(outcome: sqlmine.Outcome) -> None:
        error = outcome.error and explain(outcome.error)
        summaries.append(outcome.summary() | {"error": error})
        with progress.paused():
            if error:
                complain(f"error in job {outcome.job}: {error}")
            if not json:
                say(str(outcome))

    params, status = assignments("--param", param), 0
    try:
        with Display(quiet) as progress:
            sqlmine.run(params=params, progress=progress, on_outcome=tell, **given)
    except sqlmine.JobsFailed as failure:
        status = failure.exit_status
    if json:
        print_json(summaries)
    return status
