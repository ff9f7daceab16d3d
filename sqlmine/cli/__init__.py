"""The command line. Nothing here imports a large library before a command runs.

A command is a module of this package with a line in `COMMANDS`. It has `EXAMPLES`,
`configure(parser)` and `run(args)`, which may return an exit status.
"""

import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

import sqlmine
from sqlmine.cli.arguments import Parser
from sqlmine.cli.process import Process
from sqlmine.cli.terminal import complain
from sqlmine.errors import InputError, RunError, SqlmineError, did_you_mean

COMMANDS = {
    "mine": "find frequent itemsets and rules, and store them as tables",
    "count": "count given itemsets exactly, or list the baskets that hold them",
    "estimate": "tell roughly how many itemsets a few thresholds would give",
    "related": "rank the items that go with some items, from a stored result",
    "export": "write a stored result as Parquet, CSV or FIMI text",
    "report": "write a stored result as one HTML page that works offline",
    "run": "run the jobs of a job file, resuming or skipping where it can",
    "diff": "show what is new, gone, rising or falling since an earlier run",
    "runs": "list the recorded runs, also the failed ones",
    "drop": "remove a stored result",
    "publish": "publish a result that found its DuckDB file busy",
}

EXAMPLES = """
sqlmine mine baskets.dat --min-count 100
sqlmine mine sales.parquet --basket order_id --item sku --min-support 1%
sqlmine mine --help
"""

_BROKEN_PIPE = 141  # what a shell reports for a process that SIGPIPE ended


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status. With no `argv`, be the whole process."""
    if argv is not None:
        return _reporting_errors(argv)
    process = Process()
    process.run(lambda: _reporting_errors(sys.argv[1:], process))


def _reporting_errors(argv: Sequence[str], process: Process | None = None) -> int:
    try:
        status = _dispatch(argv)
        sys.stdout.flush()
        return status
    except Exception as error:
        if process and process.stopped_by:
            raise KeyboardInterrupt from None  # libraries turn it into errors of their own
        if isinstance(error, BrokenPipeError):
            return _BROKEN_PIPE
        if os.environ.get("SQLMINE_DEBUG"):
            complain(traceback.format_exc())
        explained = explain(error)
        complain(f"error: {explained}")
        return explained.exit_status


def explain(error: Exception) -> SqlmineError:
    if isinstance(error, SqlmineError):
        return error
    if isinstance(error, MemoryError):
        return RunError("The machine ran out of memory. Pass a lower --memory-limit.")
    if isinstance(error, OSError) and error.strerror:
        return RunError(f"{error.strerror}: {error.filename}" if error.filename else error.strerror)
    return RunError(
        f"Unexpected {type(error).__name__}: {error}\n"
        "This is a fault in sqlmine. Set SQLMINE_DEBUG=1 to see where it happened."
    )


def _dispatch(argv: Sequence[str]) -> int:
    try:
        if not argv or argv[0] not in COMMANDS:
            return _without_command(argv)
        name, *arguments = argv
        command = import_module(f"sqlmine.cli.{name}")
        about = COMMANDS[name][0].upper() + COMMANDS[name][1:] + "."
        parser = Parser(f"sqlmine {name}", about, command.EXAMPLES)
        command.configure(parser)
        return command.run(parser.read(arguments)) or 0
    except SystemExit as leaving:  # --help and --version
        return int(leaving.code or 0)


def _without_command(argv: Sequence[str]) -> int:
    if argv and not argv[0].startswith("-"):
        raise InputError(
            f"There is no command {argv[0]!r}.{did_you_mean(argv[0], COMMANDS)} "
            f"The commands are {', '.join(COMMANDS)}."
        )
    listing = "\n".join(f"  {name:<10}{about}" for name, about in COMMANDS.items())
    parser = Parser("sqlmine", f"{sqlmine.__doc__}\n\ncommands:\n{listing}", EXAMPLES)
    parser.usage = "sqlmine COMMAND [options]"
    parser.add_argument("--version", action="version", version=f"sqlmine {sqlmine.__version__}")
    parser.parse_known_args(argv)
    if argv:
        raise InputError(f"The command comes first: one of {', '.join(COMMANDS)}.")
    parser.print_help(sys.stderr)
    return InputError.exit_status
