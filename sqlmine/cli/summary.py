"""What `sqlmine mine` tells a person when it is done."""

import shlex
from collections.abc import Sequence
from typing import Any

from sqlmine.cli.arguments import DEFAULT_DATABASE
from sqlmine.cli.output import print_table
from sqlmine.cli.terminal import escape_control_chars
from sqlmine.engines import quote
from sqlmine.errors import counted
from sqlmine.options import Options
from sqlmine.store import Result

_TOP = 5
_LIST_WIDTH = 48


def print_summary(result: Result, options: Options) -> None:
    for line in [_found(result, options), *_remarks(result, options)]:
        print(escape_control_chars(line))
    if result.run.itemsets and not options.out_parquet:
        _print_top(result, options)
    print()
    for line in _next_steps(result, options):
        print(escape_control_chars(line))


def _found(result: Result, options: Options) -> str:
    run = result.run
    kind = "frequent" if options.target == "all" else options.target
    line = f"Found {counted(run.itemsets, kind + ' itemset')}"
    if "rules" in result.relations:
        line += f" and {counted(run.rules, 'rule')}"
    line += f" in {counted(run.baskets, 'basket')}"
    if result.group_names:
        return f"{line} of {counted(run.groups, 'group')}."
    return f"{line}, at a minimum count of {run.min_count:,}."


def _remarks(result: Result, options: Options) -> list[str]:
    run = result.run
    remarks = [
        remark.format(counted(number, noun))
        for number, noun, remark in [
            (run.null_baskets, "row", "Left out {} with a NULL basket key."),
            (run.null_items, "NULL item", "Ignored {}."),
            (run.repeated_items, "repeat", "Merged {} of an item within its basket."),
            (run.skipped_groups, "group", "Skipped {} below --min-group-size."),
        ]
        if number
    ]
    if not run.itemsets:
        remarks += _spelling("--require-item", options.require_item)
        remarks.append("To find some, lower the threshold, or let --top-k 100 choose one.")
    elif "rules" in result.relations:
        if options.target != "all":
            remarks.append(
                f"Rules split {options.target} itemsets only, so there are fewer than with "
                "--target all."
            )
        if not run.rules:
            remarks += _spelling("--consequent", options.consequent)
            remarks.append("To find rules, lower --min-confidence or the threshold.")
    return remarks


def _spelling(option: str, items: Sequence[object]) -> list[str]:
    named = ", ".join(repr(str(item)) for item in items)
    return [f"Check that {option} {named} is spelled as in the data, case too."] if items else []


def _print_top(result: Result, options: Options) -> None:
    groups = "".join(f"{quote(name)}, " for name in result.group_names)
    counts = "weighted_count, count" if options.approximate else "count"
    rank = "weighted_count" if options.approximate else "count"
    with result.session() as database:

        def top(step: str, **fragments: object) -> Any:
            return database.stream(database.sql(step, groups=groups, top=_TOP, **fragments))

        title = "Most frequent itemsets of two or more items"
        itemsets = top("cli/top_itemsets", counts=counts, rank=rank, size=2).read_all()
        if not itemsets.num_rows:
            title = "Most frequent items"
            itemsets = top("cli/top_itemsets", counts=counts, rank=rank, size=1).read_all()
        print(f"\n{title}:")
        print_table(itemsets, "  ", _LIST_WIDTH)
        if result.run.rules:
            print("\nRules with the highest lift:")
            print_table(top("cli/top_rules"), "  ", _LIST_WIDTH)


def _next_steps(result: Result, options: Options) -> list[str]:
    if options.out_parquet:
        return [f"Written to {result.location}: {', '.join(result.relations)}."]
    itemsets = result.relation("itemsets")
    query = f"select * from {itemsets} order by size desc, count desc limit 10"
    if result.run.rules:
        query = f"select * from {result.relation('rules')} order by lift desc limit 10"
    stored = [result.name]
    if result.location != DEFAULT_DATABASE:
        stored += ["--db", str(result.location)]
    if options.schema:
        stored += ["--schema", options.schema]
    return [
        f"Stored as {result.name} in {result.location}. Try next:",
        f"  {query}",
        f"  sqlmine report {shlex.join(stored)}",
    ]
