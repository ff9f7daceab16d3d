"""What the processes of the fault tests are forked from."""

import os

import sqlmine.cli.output
import sqlmine.cli.progress
import sqlmine.cli.run
import sqlmine.derive.recount
import sqlmine.derive.rules
import sqlmine.engines.duckdb.opening
import sqlmine.engines.postgres.database
import sqlmine.miners.lcm
import sqlmine.miners.sam  # noqa: F401
from sqlmine.cli import main
from sqlmine.jobs import checkpoints
from sqlmine.runtime.jit import prepare_kernels
from sqlmine.runtime.progress import Progress

prepare_kernels(Progress())
# So that even a small job is struck between checkpoints and while it writes one.
checkpoints.LEAST_SECONDS_APART, checkpoints._MOST_TIME_SAVING = 0, float("inf")


def command(arguments, log):
    with log.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    os._exit(main(arguments))
