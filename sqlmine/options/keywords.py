"""Which options each function and command takes, with their types for editors and mypy.

The options themselves are the fields of `Options`. A new one needs a line there and a line here.
"""

import os
from collections.abc import Iterable
from dataclasses import Field, fields
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypedDict

from sqlmine.options.settings import Options

DEFAULT_DATABASE = "results.duckdb"

Location = str | os.PathLike[str]
Share = float | Fraction | Decimal | str
Columns = str | int | Iterable[str | int]
Duration = str | timedelta


class Resources(TypedDict, total=False):
    memory_limit: int | str | None
    threads: int | None
    work_dir: Location | None


class Waiting(TypedDict, total=False):
    wait: Duration | None


class RunOptions(Resources, Waiting, total=False):
    pass


class ReadingOptions(Resources, total=False):
    basket: Columns | None
    item: str | int | None
    layout: str | None
    ignore_column: Columns | None
    item_separator: str | None
    where: str | None
    max_basket_size: int | None
    weight: str | int | None
    time: str | int | None
    window: Duration | None
    step: Duration | None
    header: bool | str | None
    skip_lines: int | None
    delimiter: str | None
    encoding: str | None
    group_by: Columns | None


class RecommendOptions(ReadingOptions, Waiting, total=False):
    pass


class CountOptions(ReadingOptions, total=False):
    db: Location | None


class EstimateOptions(CountOptions, total=False):
    min_support: Share | None
    min_count: int | None
    target: str | None
    min_size: int | None
    max_size: int | None
    require_item: object
    exclude_item: object
    min_group_size: int | None
    max_itemsets: int | None


class MineOptions(EstimateOptions, Waiting, total=False):
    top_k: int | None
    algorithm: str | None
    merge: str | None
    penalty: Share | None
    penalties: object
    min_weight: Share | None
    t_norm: str | None
    min_exact_count: int | None
    min_confidence: Share | None
    min_lift: Share | None
    max_p_value: Share | None
    antecedent: object
    consequent: object
    max_consequent_size: int | None
    non_redundant: bool | None
    associations: bool | None
    contrast: bool | None
    customer: str | int | None
    value: str | int | None
    out: Location | None
    out_parquet: Location | None
    name: str | None
    schema: str | None
    keep: int | None
    min_baskets: int | None
    max_basket_change: Share | None
    max_rules: int | None
    spark: str | None


def options_in(keywords: type) -> list[Field[Any]]:
    """The fields of `Options` that one of the classes above names, in their own order."""
    return [option for option in fields(Options) if option.name in keywords.__annotations__]


def describe(option: Field[Any]) -> str:
    """An option's line of help."""
    if option.default == ():
        return f"{option.metadata['help']} (repeatable)"
    if option.default is None or option.default is False:
        return option.metadata["help"]
    default = f"{option.default:,}" if isinstance(option.default, int) else option.default
    return f"{option.metadata['help']} (default: {default})"
