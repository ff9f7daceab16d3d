"""The command line, which calls only the public API. Its help imports no large library."""

import os
import sys
from collections.abc import Sequence
lazy import traceback

from sqlmine.cli import compiling, diff, mining, recommend, results, run
from sqlmine.cli.arguments import parse
from sqlmine.cli.process import Process
from sqlmine.cli.terminal import complain, explain

COMMANDS = {
    command.name: command
    for command in (
        *(mining.mine, mining.count, mining.estimate),
        *(results.related, recommend.recommend, results.export, results.report, run.run),
        *(diff.diff, results.runs, results.drop, results.publish, compiling.compile),
    )
}

_BROKEN_PIPE = 141  # what a shell reports for a process that SIGPIPE ended


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status. With no `argv`, be the whole process."""
    if argv is not None:
        return _run(argv)
    process = Process()
    process.run(lambda: _run(sys.argv[1:], process))


def _run(argv: Sequence[str], process: Process | None = None) -> int:
    try:
        command, given = parse(COMMANDS, argv)
        status = command.run(given)
        sys.stdout.flush()
        return status
    except SystemExit as leaving:  # after --help or --version
        return int(leaving.code or 0)
    except Exception as error:
        if process and process.stopped_by:
            raise KeyboardInterrupt from None  # libraries turn it into errors of their own
        if isinstance(error, BrokenPipeError):
            return _BROKEN_PIPE
        if os.environ.get("SQLMINE_DEBUG"):
            complain(traceback.format_exc())
        complain(f"error: {explain(error)}")
        return getattr(error, "exit_status", 1)
