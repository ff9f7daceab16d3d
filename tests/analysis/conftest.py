import pyarrow as pa
import pytest

import sqlmine

AWKWARD = [
    "=cmd|' /C calc'!A0",
    "salt, fine",
    'say "hi"\\',
    "</script><script>window.hacked = 1</script>",
    "<img src=x onerror=window.hacked=1>",
    "<b>&amp;</b> {{data}} %{x}",
    "line\nbreak é 日本",
]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def mine_groups(groups, **options):
    """Mines {store: baskets}."""
    rows = [{"store": store, "items": basket} for store in groups for basket in groups[store]]
    return sqlmine.mine(pa.Table.from_pylist(rows), item="items", group_by="store", **options)
