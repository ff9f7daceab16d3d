"""Every feature on a generated input and on ten times as much, beside a peer or a floor.

CLI times are whole processes under --memory-limit (`--set limit=MB`, default 512), and MB is the
higher of their peaks. API times, under the same limit, are the best of three calls in a warm
process. Growth is the API's large time over its small one. The peer has the large input and no
limit, and is timed like the API; the ratio is its time over the API's. The API delivers Arrow,
except from a database or to one, where it also stores the result.
"""

from contextlib import ExitStack

from benchmarks.harness import Bench, fastest
from benchmarks.harness.table import Sheet, quotient
from benchmarks.matrix.features import FEATURES
from benchmarks.matrix.inputs import Inputs, Job
from benchmarks.matrix.ours import by_api, by_command
from benchmarks.matrix.peers import PEERS

TITLE = "The matrix"
_TIMES = ("CLI small", "CLI large", "API small", "API large")


def run(bench: Bench) -> None:
    limit = int(bench.settings.get("limit", 512))
    columns = [*(f"{name} s" for name in _TIMES), "growth", "MB", "beside", "s", "ratio"]
    sheet = bench.sheet(f"{TITLE}, under {limit}MB", *columns)
    with ExitStack() as stack:
        inputs = Inputs(bench, stack)
        for feature in FEATURES:
            if bench.wants(feature.name):
                _add_row(bench, sheet, [inputs.job(feature, times) for times in (1, 10)], limit)


def _add_row(bench: Bench, sheet: Sheet, jobs: list[Job], limit: int) -> None:
    feature = jobs[0].feature
    # The API goes first: its warming call compiles any kernel that is not cached yet.
    small, large = calls = bench.series(2, by_api, jobs, f"{limit}MB")
    commands = [by_command(bench, job, f"{limit}MB") for job in jobs]
    job, steps = PEERS[feature.peer]
    peer = large if large.failure else fastest(*bench.series(steps, job, jobs[1], large.answer))

    verdicts = [
        sheet.check(f"{feature.name}, small", [small, commands[0]]),
        sheet.check(f"{feature.name}, large", [large, commands[1]], peer),
    ]
    peak = max(command.peak for command in commands) / 2**20
    if peak > limit:
        bench.faults.append(f"{TITLE}, {feature.name}: {peak:.0f} MB is over the limit")
    note = ""
    if small.answer and large.answer and feature.command in ("mine", "export", "diff"):
        note = f"{small.answer[0]:,} and {large.answer[0]:,} rows"

    times = dict(zip(_TIMES, commands + calls, strict=True))
    cells = [*(time.cells()[0] for time in times.values()), quotient(large, small), f"{peak:.0f}"]
    cells += [feature.peer, peer.cells()[0], quotient(peer, large)]
    sheet.show(feature.name, cells, "DIFFER" if "DIFFER" in verdicts else verdicts[1], note)
    sheet.save(feature.name, {**times, feature.peer: peer})
