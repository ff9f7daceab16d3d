"""How a result displays in a notebook."""

from collections.abc import Iterable, Mapping
from html import escape

import pyarrow as pa

from sqlmine.runtime.text import unpadded


def summary_html(heading: str, tables: Mapping[str, pa.Table]) -> str:
    parts = [f"<p><strong>{escape(heading)}</strong></p>"]
    for title, table in tables.items():
        names = table.column_names
        columns = (unpadded(column.combine_chunks()).to_pylist() for column in table.columns)
        rows = [_row("td", map(_cell, names, row)) for row in zip(*columns, strict=True)]
        head = f"<caption>{escape(title)}</caption><thead>{_row('th', names)}</thead>"
        parts.append(f"<table>{head}<tbody>{''.join(rows)}</tbody></table>")
    # The classes keep MathJax from reading prices such as $5 as formulas.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def _cell(column: str, value: object) -> str:
    if isinstance(value, list):
        return "{" + ", ".join(map(str, value)) + "}"
    if isinstance(value, float):
        return (
            f"{value * 100:.3g}%" if column.endswith(("support", "confidence")) else f"{value:,.2f}"
        )
    return "NULL" if value is None else str(value)
