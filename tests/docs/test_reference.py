import re
import runpy
from dataclasses import fields

import pytest

from sqlmine.cli import COMMANDS
from sqlmine.options import Options, flag
from sqlmine.options.keywords import describe
from tests.commands import EXAMPLES, ROOT
from tests.docs.pages import PAGES


def option_row(option):
    usage = f"{flag(option.name)} {option.metadata['metavar']}".strip().replace("|", "\\|")
    return f"| `{usage}` | {describe(option)}"


def test_options_page_follows_the_options():
    """A row starts with the option's help, and may go on to say more."""
    page = (ROOT / "docs" / "options.md").read_text("utf-8")
    assert [row for row in map(option_row, fields(Options)) if row not in page] == []
    documented = set(re.findall(r"^\| `(--[\w-]+)", page, re.MULTILINE))
    assert documented == {flag(option.name) for option in fields(Options)} | {"--json", "--quiet"}


def test_usage_page_lists_every_command():
    page = (ROOT / "docs" / "usage.md").read_text("utf-8")
    assert [name for name in COMMANDS if f"| `sqlmine {name}" not in page] == []


def test_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)[^)\s]*\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_example_data_is_what_its_script_writes(tmp_path):
    runpy.run_path(str(EXAMPLES / "generate.py"))["write"](tmp_path)
    for name in ["sales.csv", "products.csv", "baskets.dat"]:
        assert (tmp_path / name).read_bytes() == (EXAMPLES / name).read_bytes()
