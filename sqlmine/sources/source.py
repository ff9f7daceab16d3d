"""What every kind of source looks like to the rest of sqlmine."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import SupportsInt

import pyarrow as pa

from sqlmine.engines.database import Database
from sqlmine.options import Options
from sqlmine.options.settings import ITEM_OPTIONS
from sqlmine.sources.batches import decode_dictionaries
from sqlmine.sources.items import typed_items

_COUNTING = threading.Lock()


@dataclass(frozen=True)
class Query:
    """A SELECT that gives a source's columns where they lie, for miners that run as SQL."""

    database: Database
    sql: str
    values: dict[str, object]


@dataclass
class Reading:
    """How a source was read, for the summary and the run log. It is complete after the last row."""

    description: str = ""  # one line that holds no data, such as "CSV, one item a row"
    example: list[str] | None = None  # the items of one basket; shown, and never stored
    skipped_rows: Counter[str] = field(default_factory=Counter)  # by reason, such as "blank"

    def skip(self, reason: str, rows: SupportsInt = 1) -> None:
        """Count rows that are left out. Any thread may call it."""
        with _COUNTING:
            self.skipped_rows[reason] += int(rows)
            if not self.skipped_rows[reason]:
                del self.skipped_rows[reason]


@dataclass
class Source:
    """Rows under fixed column names, whatever the format and layout were.

    Columns: `group_0`, ... for --group-by; `basket_0`, ... for the basket key; `item`; and with
    their options, `weight` (int64), `customer` (any scalar) and `value` (finite float64).
    With a key, `item` is a scalar or a list and a basket may be spread over any rows. Without one,
    `item` is a list and each row is a basket; a NULL list is empty.
    Nothing is dropped or checked here that depends on baskets: NULLs and repeats pass through.
    """

    name: str | None  # the default name of the result
    identity: str  # tells this source from others, and holds no password
    schema: pa.Schema  # has no dictionary types, though a batch may have them in its columns
    group_names: tuple[str, ...]  # the --group-by columns, as the source spells them
    basket_names: tuple[str, ...]  # one for each `basket_` column
    batches: Callable[[], Iterator[pa.RecordBatch]]  # call once; batches of a few megabytes
    query: Query | None = None
    from_text: bool = False  # items were trimmed and put in NFC, as --require-item must be too
    rows: int | None = None  # how many rows the batches hold, where that is known for free
    reading: Reading = field(default_factory=Reading)
    verify: Callable[[], object] = bool  # raises if a file changed; call it after using `query`
    version: str | None = None  # equal versions give equal rows; known for lake tables

    @property
    def group_columns(self) -> list[str]:
        return [f"group_{position}" for position in range(len(self.group_names))]

    @property
    def basket_columns(self) -> list[str]:
        return [f"basket_{position}" for position in range(len(self.basket_names))]

    @property
    def has_lists(self) -> bool:
        return pa.types.is_list(self.schema.field("item").type)

    @property
    def item_type(self) -> pa.DataType:
        column = self.schema.field("item").type
        return column.value_type if self.has_lists else column

    def reader(self) -> pa.RecordBatchReader:
        """The batches with exactly the schema's types."""
        return pa.RecordBatchReader.from_batches(
            self.schema, decode_dictionaries(self.batches(), self.schema)
        )

    def typed_items(self, values: Iterable[object], option: str = "require_item") -> pa.Array:
        """The values of an option as items of this source, in the same order."""
        return typed_items(values, self.item_type, from_text=self.from_text, option=option)

    def check_named_items(self, options: Options) -> None:
        """Refuse, before any work, an option's value that cannot be an item of this source."""
        for option in ITEM_OPTIONS:
            if named := getattr(options, option):
                self.typed_items(named, option)
