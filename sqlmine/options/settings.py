"""The options of a run. The command line is generated from the fields of `Options`."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from datetime import timedelta
from fractions import Fraction
from typing import Any, Self

from sqlmine.errors import InputError, did_you_mean
from sqlmine.options import values
from sqlmine.options.values import MIB, duration, one_of, several, share, text, whole

# Their values are items.
ITEM_OPTIONS = ("require_item", "exclude_item", "antecedent", "consequent")
LEAST_MEMORY = 512 * MIB
_RULE_FILTERS = {
    "min_lift",
    "max_p_value",
    "antecedent",
    "consequent",
    "max_consequent_size",
    "non_redundant",
}
# The tests allow for every possible itemset, so a threshold only bounds the work.
_THRESHOLD_FOR_TESTS = {"min_count": 5, "top_k": 1_000_000}
T_NORMS = ("product", "minimum", "lukasiewicz", "nilpotent", "hamacher")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _column(value: Any) -> str:
    """A column's name. Without a header, columns are named 1, 2, and so on."""
    return str(value) if type(value) is int else text(value)


def _columns(value: Any) -> tuple[str, ...]:
    return tuple(map(_column, several(value)))


def _yes_or_no(value: Any) -> str:
    return one_of("yes", "no")({"True": "yes", "False": "no"}.get(str(value), value))


def _section(title: str) -> Callable[..., Any]:
    def option(parse: Callable[[Any], Any], metavar: str, help: str, default: Any = None) -> Any:
        about = {"section": title, "parse": parse, "metavar": metavar, "help": help}
        # A URL may hold a password.
        return field(default=default, metadata=about, repr="URL" not in metavar)

    return option


_source = _section("source")
_search = _section("what to find")
_approximate = _section("approximate mining")
_rules = _section("rules")
_associations = _section("associations")
_results = _section("results")
_resources = _section("resources")


@dataclass(frozen=True, kw_only=True)
class Options:
    """Build with `Options.parse`. An option whose default is () may be repeated."""

    db: str | None = _source(text, "FILE|URL", "the database that holds SOURCE")
    basket: tuple[str, ...] = _source(_columns, "COL", "the basket key", ())
    item: str | None = _source(_column, "COL", "the item column; alone, a list column")
    layout: str | None = _source(
        one_of("long", "baskets", "onehot", "wide"),
        "NAME",
        "long, baskets, onehot or wide",
    )
    ignore_column: tuple[str, ...] = _source(_columns, "COL", "a column that holds no items", ())
    item_separator: str | None = _source(text, "TEXT", "what separates the items inside one cell")
    where: str | None = _source(text, "SQL", "keep the rows for which this is true")
    max_basket_size: int | None = _source(whole(1), "N", "leave out baskets with more items")
    weight: str | None = _source(_column, "COL", "how many times a basket counts")
    time: str | None = _source(_column, "COL", "event time; baskets become sliding windows")
    window: timedelta | None = _source(duration, "TIME", "length of a window, such as 60s")
    step: timedelta | None = _source(duration, "TIME", "distance between windows (default: window)")
    header: str | None = _source(_yes_or_no, "yes|no", "whether column names come first")
    skip_lines: int = _source(whole(0), "N", "lines to pass over first", 0)
    delimiter: str | None = _source(text, "TEXT", "what separates the cells of a text file")
    encoding: str | None = _source(text, "NAME", "encoding of a text file, such as cp1252")

    min_support: Fraction | None = _search(share, "0.01|1%", "least share of the baskets")
    min_count: int | None = _search(whole(1), "N", "least number of baskets")
    top_k: int | None = _search(whole(1), "K", "keep the K highest counts, and ties")
    target: str = _search(
        one_of("all", "closed", "maximal"), "all|closed|maximal", "which itemsets", "all"
    )
    min_size: int = _search(whole(1), "N", "fewest items in an itemset", 1)
    max_size: int | None = _search(whole(1), "N", "most items in an itemset")
    require_item: tuple[Any, ...] = _search(several, "X", "only itemsets with this item", ())
    exclude_item: tuple[Any, ...] = _search(several, "X", "remove this item from the data", ())
    group_by: tuple[str, ...] = _search(_columns, "COL", "mine each group by itself", ())
    min_group_size: int = _search(whole(0), "N", "skip groups with fewer baskets", 0)
    algorithm: str = _search(
        one_of("lcm", "sam"), "lcm|sam", "the miner; sam with penalties", "lcm"
    )
    merge: str | None = _search(one_of("sort", "hash"), "sort|hash", "the join of SaM's merge")

    penalty: Fraction | None = _approximate(share, "F", "factor for inserting a missing item")
    penalties: Any = _approximate(values.anything, "FILE|TABLE", "columns item and penalty")
    min_weight: Fraction = _approximate(share, "F", "drop baskets below this weight", Fraction(0))
    t_norm: str = _approximate(one_of(*T_NORMS), "NAME", "one of " + ", ".join(T_NORMS), "product")
    min_exact_count: int = _approximate(whole(0), "N", "least count without insertions", 0)

    min_confidence: Fraction | None = _rules(share, "F", "also derive rules this confident")
    min_lift: Fraction | None = _rules(values.ratio, "F", "least lift of a rule")
    max_p_value: Fraction | None = _rules(share, "F", "highest p-value of a rule")
    antecedent: tuple[Any, ...] = _rules(several, "X", "an item that antecedents may hold", ())
    consequent: tuple[Any, ...] = _rules(several, "X", "an item that rules may conclude", ())
    max_consequent_size: int = _rules(whole(1), "N", "most items in a consequent", 1)
    non_redundant: bool = _rules(values.switch, "", "drop rules that a simpler one implies", False)

    associations: bool = _associations(
        values.switch, "", "tell real associations from chance", False
    )
    contrast: bool = _associations(values.switch, "", "find what sets each group apart", False)
    customer: str | None = _associations(
        _column, "COL", "who bought, so that one's habit is no finding"
    )
    value: str | None = _associations(_column, "COL", "a number to add up, such as the price")

    out: str | None = _results(text, "FILE|URL", "the database that gets the results")
    out_parquet: str | None = _results(text, "DIR|URL", "a new folder for Parquet results")
    name: str | None = _results(text, "NAME", "prefix of the result relations")
    schema: str | None = _results(text, "NAME", "schema of the result relations")
    keep: int = _results(whole(0), "N", "earlier runs to keep for diff", 1)
    min_baskets: int | None = _results(whole(0), "N", "publish nothing from fewer baskets")
    max_basket_change: Fraction | None = _results(
        values.change, "30%", "publish nothing if the number of baskets moved more"
    )
    wait: timedelta | None = _results(duration, "TIME", "how long to wait for a held result")

    memory_limit: int | None = _resources(values.size, "SIZE", "peak memory, at least 512MB")
    threads: int | None = _resources(whole(1), "N", "most cores to use")
    work_dir: str | None = _resources(text, "DIR", "where scratch files go")
    max_itemsets: int = _resources(whole(1), "N", "fail past this many itemsets", 100_000_000)
    max_rules: int = _resources(whole(1), "N", "fail past this many rules", 100_000_000)
    spark: str | None = _resources(text, "MASTER", "run LCM on Spark")

    @classmethod
    def parse(cls, given: Mapping[str, Any], *, needs_threshold: bool = True) -> Self:
        """Validate settings by name. None means that an option is not given."""
        parsers = {option.name: option.metadata["parse"] for option in fields(cls)}
        parsed = {}
        for name, value in given.items():
            if name not in parsers:
                raise InputError(f"There is no option {name!r}.{did_you_mean(name, parsers)}")
            try:
                if value is not None:
                    parsed[name] = parsers[name](value)
            except ValueError as expected:
                shown = "" if name in ("db", "out", "out_parquet") else f", not {value!r}"
                raise InputError(f"{flag(name)} must be {expected}{shown}.") from None
        if "penalty" in parsed or "penalties" in parsed:
            parsed.setdefault("algorithm", "sam")
        if _RULE_FILTERS & cls(**parsed).changed().keys():
            parsed.setdefault("min_confidence", Fraction(0))
        has_threshold = {"min_support", "min_count", "top_k"} & parsed.keys()
        if not has_threshold and (parsed.get("associations") or parsed.get("contrast")):
            parsed |= _THRESHOLD_FOR_TESTS
        elif needs_threshold and not has_threshold:
            raise InputError(
                "A threshold is missing: pass --min-support (such as 1%), --min-count or --top-k."
            )
        options = cls(**parsed)
        options._refuse_conflicts()
        return options

    @property
    def approximate(self) -> bool:
        return self.penalty is not None or self.penalties is not None

    def exact_threshold(self, baskets: int) -> Fraction:
        """The least count, not rounded, among so many baskets."""
        return max((self.min_support or Fraction(0)) * baskets, Fraction(self.min_count or 0))

    def threshold(self, baskets: int) -> int:
        """The least count of a frequent itemset among so many baskets: the only rounding."""
        return max(1, math.ceil(self.exact_threshold(baskets)))

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults. `db` and `out` may hold a password."""
        return {
            option.name: value
            for option in fields(self)
            if (value := getattr(self, option.name)) is not None
            and (option.default is None or value != option.default)
        }

    def _refuse_conflicts(self) -> None:
        changed = self.changed()
        for names, needed, present in [
            ("contrast", "--group-by", self.group_by),
            ("customer", "--associations or --contrast", self.associations or self.contrast),
            ("value", "--associations", self.associations),
            ("min_weight t_norm min_exact_count", "--penalty or --penalties", self.approximate),
            ("penalty penalties merge", "--algorithm sam", self.algorithm == "sam"),
            ("spark", "--algorithm lcm", self.algorithm == "lcm"),
            ("window step", "--time", self.time),
            ("time", "--window", self.window),
            ("min_group_size", "--group-by", self.group_by),
        ]:
            for name in names.split():
                if name in changed and not present:
                    raise InputError(f"{flag(name)} needs {needed}.")
        for conflict, message in [
            (
                self.min_support == 0,
                "--min-support must be above 0. For every itemset that occurs, pass --min-count 1.",
            ),
            (
                self.memory_limit is not None and self.memory_limit < LEAST_MEMORY,
                "--memory-limit must be at least 512MB, written with its unit.",
            ),
            (
                self.max_size is not None and self.max_size < self.min_size,
                "--max-size is below --min-size, so nothing could be found. Change one of them.",
            ),
            (
                set(self.require_item) & set(self.exclude_item),
                "An item is named by both --require-item and --exclude-item. Drop one of them.",
            ),
            (
                self.target == "maximal" and self.top_k and not self.exact_threshold(1),
                "Maximality depends on the threshold, so --top-k with --target maximal also needs "
                "--min-support or --min-count.",
            ),
            (
                self.approximate and self.target == "closed",
                "Closed itemsets are not defined with penalties, since nearly every added item "
                "changes the weighted count. Use --target all or maximal.",
            ),
            (
                self.approximate and (self.associations or self.contrast),
                "--associations and --contrast test exact counts. Mine without penalties.",
            ),
            (
                self.approximate and self.min_confidence is not None,
                "Rules need exact counts: a ratio of weighted counts is no confidence. "
                "Drop --min-confidence and the other rule options, or mine without penalties.",
            ),
        ]:
            if conflict:
                raise InputError(message)
