"""The report: one HTML file that needs no network, made of page/ and a part of a result."""

import os
import re
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

from sqlmine.analysis.files import replacing
from sqlmine.analysis.report.contents import Contents
from sqlmine.analysis.report.page_data import PageData
from sqlmine.analysis.session import ResultSession
from sqlmine.errors import InputError
from sqlmine.options.values import checked, whole

_MOST_ROWS = 100_000  # a browser gets slow past this
_SCRIPTS = "text result state table picker families findings items groups lists about main"


def write_report(session: ResultSession, out: str | os.PathLike[str] | None, limit: Any) -> Path:
    """`limit` bounds the itemsets, rules, associations and contrasts that the page lists."""
    limit = checked("limit", limit, whole(1))
    if not 3 <= limit <= _MOST_ROWS:
        raise InputError(f"--limit must be from 3 to {_MOST_ROWS:,}. For more, use sqlmine export.")
    path = Path(out or re.sub(r"[^\w.-]", "_", session.result.name) + ".html")
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report's name must end in .html. To read from {path}, pass --db.")
    parts = {
        "title": escape(session.result.name),
        "style": _page_file("report.css"),
        "script": "\n".join(_page_file(f"{name}.js") for name in _SCRIPTS.split()),
    }
    head, tail = (
        re.sub(r"\{\{(\w+)\}\}", lambda name: parts[name[1]], half).encode()
        for half in _page_file("report.html").split("{{data}}")
    )
    with replacing(path, session) as file:
        session.workspace.phase("summarising")
        file.write(head)
        Contents(session, PageData(file, session)).write(limit)
        file.write(tail)
    return path


def _page_file(name: str) -> str:
    return (files(__name__) / "page" / name).read_text("utf-8")
