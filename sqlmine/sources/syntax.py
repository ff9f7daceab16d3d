"""DuckDB's syntax tree of a SELECT, as nested dictionaries.

Its form follows the storage version that the database writes, so both forms are read here.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from sqlmine.engines import Database, literal

type Node = dict[str, Any]


def parse(sql: str, database: Database) -> Node:
    """The tree, which is empty if the database is no DuckDB."""
    [(tree,)] = database.fetch(database.sql("sources/syntax_tree", query=literal(sql)))
    return dict(json.loads(tree))


def nodes(tree: Any) -> Iterator[Node]:
    """All nodes, each after those below it."""
    if isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from nodes(branch)
    if isinstance(tree, dict):
        yield tree


def operands(node: Node) -> list[Node]:
    """The arguments of a function, or the operands of an operator."""
    sides = [node[side] for side in ("left", "right", "input", "lower", "upper") if side in node]
    return sides or node.get("children") or [a["expression"] for a in node.get("arguments", [])]


def text_of(node: Node, values: Mapping[str, object]) -> object:
    """The value of a parameter or of a text constant, and None for any other node."""
    if node.get("class") == "PARAMETER":
        return values.get(node["identifier"])
    if node.get("class") != "CONSTANT":
        return None
    if literal := node.get("literal"):
        return literal["text"] if literal["kind"] == "STRING" else None
    return node["value"].get("value") if node["value"]["type"]["id"] == "VARCHAR" else None
