"""What every suite shares: fresh processes, inputs, answers, peers and the table."""

from benchmarks.harness.bench import GENERATED, ROOT, Bench, MissingData, describe_machine
from benchmarks.harness.child import Clock
from benchmarks.harness.table import Measure, Table, fastest

__all__ = [
    "GENERATED",
    "ROOT",
    "Bench",
    "Clock",
    "Measure",
    "MissingData",
    "Table",
    "describe_machine",
    "fastest",
]
