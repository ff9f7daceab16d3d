"""`sqlmine run`"""

import argparse

from sqlmine.cli import explain
from sqlmine.cli.arguments import Parser, add_json, add_options, add_quiet, given_options
from sqlmine.cli.terminal import complain, escape_control_chars
from sqlmine.errors import InputError
lazy from sqlmine.cli.output import print_json
lazy from sqlmine.cli.progress import show_progress
lazy from sqlmine.jobs import Outcome, Request, exit_status, run_jobs

EXAMPLES = """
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
"""


def configure(parser: Parser) -> None:
    add = parser.add_argument
    add("file", metavar="JOBS.toml", help="the job file")
    add("names", metavar="NAME", nargs="*", help="the jobs to run (default: all, in order)")
    add(
        "--param",
        metavar="NAME=VALUE",
        action="append",
        default=[],
        help="the value of $NAME in a source query (repeatable)",
    )
    add("--check", action="store_true", help="test files, connections and columns; mine nothing")
    add("--fresh", action="store_true", help="mine from the start, even an unchanged input")
    add_options(parser, "wait", "memory_limit", "threads", "work_dir")
    add_json(parser)
    add_quiet(parser)


def run(args: argparse.Namespace) -> int:
    params = dict(map(_parameter, args.param))
    if len(params) < len(args.param):
        raise InputError("--param sets one name twice. Keep one.")

    request = Request(params, given_options(args), args.check, args.fresh, whole_process=True)
    outcomes = []
    for outcome in run_jobs(args.file, args.names, request, lambda: show_progress(args.quiet)):
        outcomes.append(outcome)
        _tell(outcome, args.json)
    if args.json:
        print_json([outcome.summary() for outcome in outcomes])
    return exit_status(outcomes)


def _parameter(typed: str) -> tuple[str, str]:
    name, equals, value = typed.partition("=")
    if not (name and equals):
        raise InputError("--param takes NAME=VALUE, such as --param day=2024-03-01.")
    return name, value


def _tell(outcome: Outcome, as_json: bool) -> None:
    if outcome.error:
        outcome.error = explain(outcome.error)
        complain(f"error in job {outcome.job}: {outcome.error}")
    if not as_json:
        print(escape_control_chars(str(outcome)), flush=True)
