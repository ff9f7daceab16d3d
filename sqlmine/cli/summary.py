"""What `sqlmine mine` tells a person when it is done."""

import shlex
from collections.abc import Iterator

import sqlmine
from sqlmine.cli.output import print_table, set_text
from sqlmine.cli.terminal import say
from sqlmine.errors import counted
from sqlmine.options.keywords import DEFAULT_DATABASE

_LIST_WIDTH = 48
_EXPLANATIONS = {
    "Top associations": ", together more often than basket sizes and their own parts explain",
    "Top contrasts": ", more common in their group than in other baskets of the same size",
}
_PLAIN_WORDS = {
    "count": "baskets",
    "expected": "by chance",
    "strength": "times as often",
    "support": "share here",
    "other_support": "elsewhere",
}


def print_summary(result: sqlmine.Result) -> None:
    for line in [_found(result), *_reading(result), *_advice(result)]:
        say(line)
    if result.run.itemsets and "out_parquet" not in result.run.options:
        for title, rows in sqlmine.preview(result).items():
            words = _PLAIN_WORDS | {"excess_value": f"extra {result.run.options.get('value')}"}
            print(f"\n{title}{_EXPLANATIONS.get(title, '')}:")
            print_table(rows, "  ", _LIST_WIDTH, words if title in _EXPLANATIONS else {})
    for line in ["", *_next_steps(result)]:
        say(line)


def _found(result: sqlmine.Result) -> str:
    run = result.run
    line = counted(run.itemsets, run.options.get("target", "frequent") + " itemset")
    tested = {"association": run.associations, "contrast": run.contrasts}
    if found := [counted(number, noun) for noun, number in tested.items() if number is not None]:
        line = f"{' and '.join(found)} among {line}"
    if "rules" in result.relations:
        line += f" and {counted(run.rules, 'rule')}"
    line = f"Found {line} in {counted(run.baskets, 'basket')}"
    if result.group_names:
        return f"{line} of {counted(run.groups, 'group')}."
    return f"{line}, at a minimum count of {run.min_count:,}."


def _reading(result: sqlmine.Result) -> Iterator[str]:
    run = result.run
    if run.read_as:
        yield f"Read as {run.read_as}."
    if run.example_basket is not None:
        yield f"One basket: {set_text(run.example_basket, 2 * _LIST_WIDTH)}"
    if skipped := run.skipped_rows:
        reasons = (
            f"{n:,} {'by ' * reason.startswith('--')}{reason}" for reason, n in skipped.items()
        )
        yield f"Skipped {counted(sum(skipped.values()), 'row')}: {', '.join(reasons)}."
    for number, noun, remark in [
        (run.large_baskets, "basket", "Left out {} above --max-basket-size."),
        (run.null_baskets, "row", "Left out {} with a NULL basket key."),
        (run.null_items, "NULL item", "Ignored {}."),
        (run.repeated_items, "repeat", "Merged {} of an item within its basket."),
        (run.skipped_groups, "group", "Skipped {} below --min-group-size."),
    ]:
        if number:
            yield remark.format(counted(number, noun))


def _advice(result: sqlmine.Result) -> Iterator[str]:
    run = result.run
    if not run.itemsets:
        yield "To find some, lower the threshold, or let --top-k 100 choose one."
        return
    if run.associations == 0:
        yield "No items are together clearly more often than basket sizes explain."
    if run.contrasts == 0:
        yield "No itemset clearly sets a group apart."
    if "rules" in result.relations:
        if target := run.options.get("target"):
            yield f"Rules split {target} itemsets only, so there are fewer than with --target all."
        if not run.rules:
            yield "To find rules, lower --min-confidence or the threshold."


def _next_steps(result: sqlmine.Result) -> list[str]:
    run, options = result.run, result.run.options
    if "out_parquet" in options:
        return [f"Written to {result.location}: {', '.join(result.relations)}."]
    kind, order = "itemsets", "order by size desc, count desc"
    if run.contrasts:
        kind, order = "contrasts", "order by evidence desc"
    elif run.associations:
        kind, order = "associations", "where part_of is null order by evidence desc"
    elif run.rules:
        kind, order = "rules", "order by confidence desc, count desc"
    stored = [result.name]
    if result.location != DEFAULT_DATABASE:
        stored += ["--db", str(result.location)]
    if "schema" in options:
        stored += ["--schema", options["schema"]]
    lines = [
        f"Stored as {result.name} in {result.location}. Try next:",
        f"  select * from {result.relation(kind)} {order} limit 10",
        f"  sqlmine report {shlex.join(stored)}",
    ]
    if run.itemsets and not options.keys() & {"associations", "contrast", "penalty", "penalties"}:
        lines.append("To tell real associations from chance, mine with --associations.")
    return lines
