"""Files as people save or type them give the clean file's baskets, or a message with the cause."""

import bz2
import gzip
import io
import os
import sys
import unicodedata

import openpyxl
import pytest

from sqlmine.errors import InputError, LimitError
from sqlmine.sources import limits
from tests.sources.reading import LONG, bag, baskets, opened, rows

WIDE = {"layout": "wide"}
AS_MEANT = {**WIDE, "ignore_column": "none"}
ONEHOT = {"layout": "onehot"}
LINES = {"layout": "baskets"}
WANTED = bag(["café", "whole milk"], ["café"], ["tea", "jam", "whole milk"])
SAMPLES = {
    "long": (
        "order_id,sku,n\n1,café,1\n1,whole milk,2\n2,café,1\n3,tea,1\n3,jam,1\n3,whole milk,1\n",
        LONG,
    ),
    "wide": ("café,whole milk,tea,jam\n1,1,0,0\n1,0,0,0\n0,1,1,1\n", WIDE),
    "onehot": (
        "id,café,whole milk,tea,jam\n7,2,yes,0,\n8,café,no,,0\n9,-1,0.5,x,TRUE\n",
        {**ONEHOT, "basket": "id"},
    ),
    "ids": (
        "id,a,b,c\n7,café,whole milk\n8,café\n9,tea,jam,whole milk\n",
        {**LINES, "basket": "id"},
    ),
    "ragged": ("café,whole milk\ncafé\ntea,jam,whole milk\n", {}),
    "padded": ("café,whole milk,\ncafé,,\ntea,jam,whole milk\n", {}),
}
SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "semicolons": lambda text: text.replace(",", ";"),
    "double colons": lambda text: text.replace(",", "::"),
    "tabs": lambda text: text.replace(",", "\t"),
    "sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n  \n,,\n"),
    "stray spaces": lambda text: text.replace(",", " , ").replace("\n", "\xa0\n "),
    "spaces before quotes": lambda text: text.replace("whole milk", ' "whole milk" '),
    "trailing delimiters": lambda text: text.replace("\n", ",\n"),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode(), compresslevel=1),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="a.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("sample", SAMPLES)
def test_ways_of_saving(saved, sample, saving):
    text, options = SAMPLES[sample]
    assert baskets(saved(SAVINGS[saving](text)), **options) == WANTED


@pytest.mark.parametrize(
    "title", ["Sales, by order\n\n", "# from: shop\n# by: me\n", "sku,,\n,,\n"]
)
@pytest.mark.parametrize("sample", ["long", "wide", "onehot", "ids"])
def test_titles(saved, sample, title):
    text, options = SAMPLES[sample]
    assert baskets(saved(title + text), **options) == WANTED


@pytest.mark.parametrize("sample", ["long", "wide", "onehot", "ids"])
def test_files_joined_end_to_end(saved, sample):
    text, options = SAMPLES[sample]
    assert rows(saved(("\ufeff" + text) * 2), **options) == rows(saved(text), **options) * 2


@pytest.mark.parametrize("name", ["A.CSV", "a [1].csv", "продажи (2)/a*.csv", "sku=x/a.csv", "a"])
def test_paths(saved, name):
    saved("order_id,sku\n9,other\n", "a 1.csv")
    assert baskets(saved(SAMPLES["long"][0], name), **LONG) == WANTED


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems allow no such names.")
def test_a_name_that_is_not_utf8(saved):
    with opened(saved("1 2\n", os.fsdecode(b"caf\xe9.dat"))) as source:
        assert source.identity.encode().endswith(b"caf\\xe9.dat")
        assert [batch["item"].to_pylist() for batch in source.batches()] == [[[1, 2]]]


def test_a_folder_never_overwrites_a_column(saved, tmp_path):
    saved("order_id,sku\n1,tea\n", "all/sku=x/store=north/a.csv")
    saved("SKU;Order ID\njam;1\n", "all/sku=y/store=south/a.csv")
    assert rows(tmp_path / "all", group_by="store", **LONG) == [
        {"group_0": "north", "basket_0": "1", "item": "tea"},
        {"group_0": "south", "basket_0": "1", "item": "jam"},
    ]


@pytest.mark.parametrize(
    ("suffix", "text", "options"),
    [
        ("csv", "tea,jam\ntea\n", LINES),
        ("csv", "tea,jam\n1,1\n1,0\n", ONEHOT),
        ("jsonl", '["tea", "jam"]\n["tea"]\n', {}),
        ("arff", "@relation r\n@attribute tea {t}\n@attribute jam {t}\n@data\nt,t\nt,?\n", {}),
    ],
)
def test_folders_name_groups(saved, tmp_path, suffix, text, options):
    for store in ("north", "south"):
        saved(text, f"all/store={store}/a.{suffix}")
    assert rows(tmp_path / "all", group_by="store", **options) == [
        {"group_0": store, "item": items}
        for store in ("north", "south")
        for items in (["tea", "jam"], ["tea"])
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman"])
def test_code_pages_need_naming(saved, encoding):
    path = saved(SAMPLES["long"][0].encode(encoding))
    assert baskets(path, encoding=encoding, **LONG) == WANTED
    with pytest.raises(InputError, match="--encoding"):
        baskets(path, **LONG)


@pytest.mark.parametrize("sample", SAMPLES)
def test_standard_input(monkeypatch, sample):
    text, options = SAMPLES[sample]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert baskets("-", **options) == WANTED


@pytest.mark.parametrize("late", ["007", "1.10", "+7", "-0", "0x10", "9" * 19, "word"])
def test_one_late_item_makes_all_text(saved, late):
    assert baskets(saved("7 1\n" * 50_000 + f"{late} 7\n", "a.dat")) == bag(
        *[["7", "1"]] * 50_000, [late, "7"]
    )
    table = "order_id,sku\n" + "1,7\n" * 50_000 + f"01,{late}\n"
    assert baskets(saved(table), **LONG) == bag(["7"], [late])


@pytest.mark.parametrize(
    ("text", "options", "wanted"),
    [
        ("order_id,sku\n#1,a\n2,#b\n", LONG, [["a"], ["#b"]]),
        ("order_id,sku\n1,'til\n2,boys'\n", LONG, [["'til"], ["boys'"]]),
        ('order_id,sku\n1,12" pie\n2,9" pie\n', LONG, [['12" pie'], ['9" pie']]),
        ("order_id,sku\n1,1.10\n1,1.1\n1,NA\n2,\n", LONG, [["1.10", "1.1", "NA"], []]),
        ("order_id,sku,note\n1,a\n2,b,x,,\n", LONG, [["a"], ["b"]]),
        ("order_id sku\n1  a\n1 b\n", LONG, [["a", "b"]]),
        ("sku,order_id\nTotal,1\n", LONG, [["Total"]]),
        ("order_id,sku\nTotal,1\nTotal,2\n", LONG, [["1", "2"]]),
        ("salt, fine;tea\ntea;salt, fine\n", LINES, [["salt, fine", "tea"]] * 2),
        ("Item 1,Item 2\na,b\nb,\n", LINES, [["a", "b"], ["b"]]),
        ("i1,i2\ni3\ni4,i5\n", LINES, [["i1", "i2"], ["i3"], ["i4", "i5"]]),
        ("1 2\n2\n", {}, [[1, 2], [2]]),
        ('id,sku\n1,"a, b"\n2,"c,d"\n3,\n', {"item": "sku"}, [["a", "b"], ["c", "d"], []]),
        ("sku\n\"{a,NULL}\"\n['b' 'c']\n[]\n", {"item": "sku"}, [["a"], ["b", "c"], []]),
        (",a,b\n0,1.0E+00,0\n1,0,0\n", WIDE, [["a"], []]),
        ("a,b\n2,0\n0,3\n", AS_MEANT, [["a=2", "b=0"], ["a=0", "b=3"]]),
        (
            "a,b\n2,0\n0,3\n1,1\n2,2\n",
            WIDE,
            [["a=2", "b=0"], ["a=0", "b=3"], ["a=1", "b=1"], ["a=2", "b=2"]],
        ),
        ("a,b\nyes,x\nNo,\n", WIDE, [["a", "b"], []]),
        ("a,b\nt,red\nf,?\n", WIDE, [["a=t", "b=red"], ["a=f"]]),
        ("a,b\nt,red\n?,blue\n", WIDE, [["a", "b=red"], ["b=blue"]]),
        ("order_id,sku,n\n1,a,2.0\n", {**LONG, "weight": "N"}, [["a"], ["a"]]),
    ],
)
def test_cells_keep_their_meaning(saved, text, options, wanted):
    assert baskets(saved(text), **options) == bag(*wanted)


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("a.csv", "order_id,sku\n1,a\n2,salt, fine\n", LONG, "Line 3 .* 3 cell"),
        ("a.csv", "order_id,sku\n1,a\nprinted today\n", LONG, "Line 3 .* 1 cell"),
        ("a.csv", 'order_id,sku\n1,"a\n2,b\n', LONG, "Line 2 .* never closed"),
        ("a.csv", 'order_id,sku\n1,a\n1,"a\n2,"b"\n', LONG, "Line 3 .* quote"),
        ("a.csv", "order_id,skus\n1,a\n", LONG, "Did you mean 'skus'"),
        ("a.csv", "order_id,sku,sku\n1,a,b\n", LONG, "2 columns"),
        ("a.csv", "order_id,sku\n1,a\n", {}, "--basket COL --item COL"),
        ("a.csv", "Title\n\norder_id,sku\n1,a\n", {}, "--layout baskets"),
        ("a.csv", "order_id,sku\n1,a\n", {"item": "sku"}, "--basket"),
        ("a.csv", "order_id,sku,n\n1,a,1.5\n", {**LONG, "weight": "n"}, "whole number"),
        ("a.csv", "order_id,sku,n\n1,a,1.000\n", {**LONG, "weight": "n"}, "whole number"),
        ("a.csv", "a;b,c\nd,e;f\n", LINES, "--delimiter"),
        ("a.csv", "My baskets\n\na,b\nc\n", LINES, "title or a basket"),
        ("a.csv", ",0,1\n0,a,b\n1,c,\n", LINES, "--header yes --ignore-column 1"),
        ("a.csv", "a,b\n1,0\n0,3\n", WIDE, "'b' holds '3'"),
        ("a.csv", "a,b\n2,0\n0,3\n0,0\n", WIDE, "'a' holds '2'"),
        ("a.txt", "a b\nc d\n1,5 e\n", LINES, "--delimiter"),
        ("a.csv", "a,b\npcs,pcs\n1,0\n0,1\n", WIDE, "'a' holds 'pcs'"),
        ("a.csv", "red,big\nred,small\nblue,big\n", WIDE, "--header no"),
        ("a.csv", "a,b,\n1,0,1\n", WIDE, "no name"),
        ("a.csv", ",a,b\n0,1,0\n1,1,1\nTotal,2,1\n", ONEHOT, "total.*remove it"),
        ("a.csv", " \n", LONG, "is empty"),
        ("a.csv", "a,b\n", {"delimiter": '"'}, "--delimiter"),
        ("a.csv", "a,b\n", {"encoding": "klingon"}, "--encoding"),
        ("a.csv.gz", gzip.compress(b"a,b\n" * 99)[:-9], LINES, "Cannot read"),
        ("a.dat", "1 2 -1 3 -1 -2\n", {}, "sequences"),
        ("a.json", '[\n{"sku": 1}\n]\n', LONG, "Line 1"),
        ("a.jsonl", '{"sku": [1]}\n{"sku": ["a"]}\n', {"item": "sku"}, "one type"),
        ("a.arff", "@relation r\n@attribute a {t}\n@data\nt,t\n", {}, "Line 4"),
        ("a.xlsx", "text", LONG, "no xlsx"),
        ("a.parquet", "text", LONG, "Parquet"),
    ],
)
def test_what_is_unclear_is_refused(saved, name, text, options, message):
    with pytest.raises(InputError, match=message):
        baskets(saved(text, name), **options)


def test_a_missing_file_names_the_nearest(saved, tmp_path):
    saved("1\n", "sales.dat")
    with pytest.raises(InputError, match=r"Did you mean 'sales\.dat'"):
        baskets(tmp_path / "sale.dat")


def test_limits(saved):
    with pytest.raises(LimitError, match="line of more than"):
        baskets(saved("1\n" + "x" * (limits.LONGEST_LINE + 1), "a.dat"))
    with pytest.raises(LimitError, match="basket has"):
        baskets(saved("1 " * (limits.LONGEST_BASKET + 1), "a.dat"))


def test_one_long_line_does_not_pad_the_others(saved):
    path = saved("a\n" * 100_000 + ",".join(["b"] * 100_000))
    with opened(path, **LINES) as source:
        assert sum(len(batch["item"].flatten()) for batch in source.batches()) == 200_000


def test_json_lines_keep_types_and_take_nan(saved):
    text = '{"order_id": 1, "sku": 7, "x": NaN}\n{"order_id": 2, "sku": NaN, "x": "NaN"}\n'
    assert baskets(saved(text, "a.ndjson"), **LONG) == bag([7], [])


def test_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Some notes"])
    for title in ("May", "June"):
        sheet = book.create_sheet(title)
        for row in (["Sales"], [], [None, "order_id", "sku"], [None, 1.0, 7], [None, 1, title]):
            sheet.append(row)
        sheet["C4"].number_format = "000"
        book.save(tmp_path / f"{title}.xlsx")
    assert baskets(tmp_path / "May.xlsx", **LONG) == bag(["007", "May"])
    assert baskets(tmp_path / "June.xlsx#June", **LONG) == bag(["007", "June"])
    with pytest.raises(InputError, match="several sheets"):
        baskets(tmp_path / "June.xlsx", **LONG)
