"""The code blocks of the README and of docs/."""

import re

from tests.commands import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, *languages):
    """(language, text) of each fenced block in one of these languages, in order."""
    found = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return [(language, text) for language, text in found if language in languages]


def commands(block):
    """(command, the output shown for it) of each `$ command` in a console block."""
    for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, *shown = re.split(r"(?<!\\)\n", entry)
        # A quotation or a here-document goes on until it is closed.
        while shown and _is_open(command):
            command += "\n" + shown.pop(0)
        yield command, [line for line in shown if line.strip()]


def _is_open(command):
    if document := re.search(r"<<-? ?'?(\w+)", command):
        return not command.endswith("\n" + document[1])
    outside_quotes = re.sub(r"""'[^']*'|"[^"]*"| #.*""", "", command)
    return "'" in outside_quotes or '"' in outside_quotes
