"""One way in for all data: a format gives a `Table`, and a layout makes a `Source` of it."""

from sqlmine.sources.opening import open_source, read_columns
from sqlmine.sources.source import Query, Source

__all__ = ["Query", "Source", "open_source", "read_columns"]
