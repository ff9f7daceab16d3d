"""Kinds of files that people publish: a first try is right or is refused, and its cure is right."""

import shlex
from pathlib import Path

import pytest

from sqlmine.errors import InputError
from tests.sources.reading import bag, baskets, options_of, skipped, suggested

FILES = Path(__file__).parent / "files"
SIX = ["tea jam", "tea", "tea jam bun", "egg bun", "tea bun", "jam"]
NUMBERS = ["1 2", "1", "1 2 3", "4 3", "1 3", "2"]
KEYED = "--basket order --item items"
LONG = "--basket order --item item"
LINES, WIDE, ONEHOT = "--layout baskets", "--layout wide", "--layout onehot"
WORKS = None
AUTHORS = [["Smith, J"], ["Doe, A"], ["Lee, K"], ["Smith, J", "Doe, A"]]
VOUCHERS = [["£5 voucher", "cap"], ["£5 voucher"]]
# The file, a first try, its cure, and the baskets.
CASES = [
    ("list_with_key.csv", KEYED, WORKS, SIX),
    ("tuple_cells.csv", KEYED, WORKS, SIX),
    ("joined_with_key.csv", KEYED, f"{KEYED} --item-separator '|'", SIX),
    (
        "mostly_single.csv",
        "--item items",
        "--item items --item-separator ,",
        ["tea", "jam", "tea jam", "tea", "bun", "egg", "bun tea"],
    ),
    ("two_separators.csv", "--item authors", "--item authors --item-separator '|'", AUTHORS),
    ("quoted_lines.csv", LINES, f"{LINES} --item-separator ,", SIX),
    ("list_lines.txt", "", WORKS, SIX),
    ("count_first.csv", LINES, f"{LINES} --header yes --ignore-column 1", SIX),
    ("count_first.csv", "", f"{LINES} --ignore-column Size", SIX),
    ("count_first.csv", f"{LINES} --header yes", f"{LINES} --header yes --ignore-column 1", SIX),
    ("id_first.csv", LINES, f"{LINES} --header yes --ignore-column 1", SIX),
    ("id_first.csv", f"{LINES} --basket Receipt", WORKS, SIX),
    ("id_first_numeric.csv", "", f"{LINES} --header no --ignore-column 1", NUMBERS),
    ("id_first_numeric.csv", f"{LINES} --basket 1", WORKS, NUMBERS),
    ("r_row_names.csv", "", f"{LINES} --header yes --ignore-column 1", SIX),
    ("one_word_header.csv", "", f"{LINES} --header yes", SIX),
    ("long_no_header.csv", "--basket 2 --item 3", "--basket 2 --item 3 --header no", SIX),
    (
        "long_no_header_first_row.csv",
        "--basket 1 --item tea",
        "--header no --basket 1 --item 2",
        SIX,
    ),
    ("double_colon.dat", "", "--delimiter :: --header no --basket 1 --item 2", NUMBERS),
    ("quantities_blank.csv", f"{WIDE} --basket order", f"{ONEHOT} --basket order", SIX),
    ("quantities_zero.csv", f"{WIDE} --basket order", f"{ONEHOT} --basket order", SIX),
    ("quantities_zero.csv", ONEHOT, f"{ONEHOT} --ignore-column order", SIX),
    ("quantities_zero.csv", WIDE, f"{ONEHOT} --ignore-column 1", SIX),
    ("yes_no_and_id.csv", WIDE, f"{ONEHOT} --basket id", SIX),
    ("yes_no_and_store.csv", ONEHOT, f"{ONEHOT} --ignore-column store", SIX),
    ("name_or_zero.csv", WIDE, ONEHOT, SIX),
    ("cells_repeat_header.csv", WIDE, ONEHOT, ["milk bread", "milk", "milk bread", "bread"]),
    ("hashtags.txt", LINES, WORKS, ["#python #data"] * 2 + ["news #python", "@bob #data"]),
    ("last_row_sum.csv", "--basket user --item sku", WORKS, ["42"] * 3),
    ("empty_list_cell.csv", "--item items", WORKS, ["tea jam", "", "tea bun", ""]),
    ("blank_onehot_row.csv", WIDE, WORKS, ["tea jam", "tea"]),
    (
        "key_with_comma.csv",
        "--basket member,day --item item",
        "--basket member --basket day --item item",
        SIX,
    ),
    ("nbsp.csv", LONG, WORKS, [["green tea"]] * 2),
    (
        "select_untrimmed.csv",
        "--basket invoice --item item --where 'qty > 0'",
        WORKS,
        ["mug cap"] * 2,
    ),
    (
        "select_cp1252.csv",
        "--basket invoice --item item --where 'qty > 0' --encoding cp1252",
        WORKS,
        VOUCHERS,
    ),
]


@pytest.mark.parametrize(("name", "first", "cure", "wanted"), CASES, ids=[c[0] for c in CASES])
def test_first_tries_and_cures(name, first, cure, wanted):
    def read(flags):
        return baskets(FILES / name, **options_of(shlex.split(flags)))

    wanted = bag(*(each.split() if isinstance(each, str) else each for each in wanted))
    assert read(first if cure is WORKS else cure) == wanted
    if cure is not WORKS:
        with pytest.raises(InputError, match="Its first lines") as refusal:
            read(first)
        if advice := suggested(refusal.value):
            assert baskets(FILES / name, **advice) == wanted
        else:
            assert name in ("double_colon.dat", "yes_no_and_store.csv")


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("orange_header.tab", WIDE, "Orange"),
        ("orange_attributes.tab", WIDE, "Orange"),
        ("utility_decimal.txt", "", "SPMF utilities"),
        ("utility_timed.txt", "", "SPMF utilities"),
        ("timestamped.txt", "", "SPMF utilities, times"),
        ("group_on_first_line.csv", f"{LONG} --group-by country", "SELECT"),
        ("select_untrimmed.csv", LINES, "table with a header"),
    ],
)
def test_kinds_that_are_refused(name, flags, message):
    with pytest.raises(InputError, match=message):
        baskets(FILES / name, **options_of(shlex.split(flags)))


def test_the_select_that_fills_a_group_works():
    path, options = FILES / "group_on_first_line.csv", options_of(LONG.split())
    with pytest.raises(InputError) as refusal:
        baskets(path, group_by="country", **options)
    select = "SELECT *" + str(refusal.value).split("SELECT *")[1].split(" the source")[0]
    found = baskets(f"{select} '{path}'", group_by="country", **options)
    assert found == bag(["tea", "jam"], ["tea", "jam"], ["bun"])


def test_a_select_reads_text_as_the_file_itself_does():
    def read(name, **options):
        select = f"SELECT * FROM '{FILES / name}' WHERE qty > 0"
        return baskets(select, basket="invoice", item="item", **options)

    assert read("select_untrimmed.csv") == bag(["mug", "cap"], ["mug", "cap"])
    for options in ({}, {"encoding": "cp1252"}):
        with pytest.raises(InputError, match=r"file itself .*--where") as refusal:
            read("select_cp1252.csv", **options)
        assert "\n" not in str(refusal.value)


def test_blank_rows_are_counted():
    assert skipped(FILES / "blank_onehot_row.csv", layout="wide") == {"blank": 2}


def written(path, line, head=""):
    path.write_text(head + "".join(line(n, each.split()) + "\n" for n, each in enumerate(SIX, 1)))
    return path


@pytest.mark.parametrize(
    ("name", "head", "line", "flags"),
    [
        (
            "a.csv",
            "TID,Items\n",
            lambda n, items: f'{n},"{", ".join(items)}"',
            f"{LINES} --header yes",
        ),
        (
            "a.csv",
            "TID,Items\n",
            lambda n, items: f"{n},{' '.join(items)}",
            "--basket TID --item Items",
        ),
        (
            "a.csv",
            "TID,Items\n",
            lambda n, items: f"{n},{'/'.join(items)}",
            "--basket TID --item Items",
        ),
        ("a.csv", "items\n", lambda n, items: f'"{{{",".join(items)}}}"', f"{LINES} --header yes"),
        ("a.csv", "", lambda n, items: f'"{",".join(items)}"', ""),
        ("a.txt", "", lambda n, items: " ".join([f"T{n}00", *items]), ""),
        ("a.dat", "", lambda n, items: f"{n}   {n}  {len(items)} {' '.join(items)}", ""),
    ],
)
def test_the_advice_for_other_kinds_is_right(tmp_path, name, head, line, flags):
    path = written(tmp_path / name, line, head)
    with pytest.raises(InputError) as refusal:
        baskets(path, **options_of(flags.split()))
    assert baskets(path, **suggested(refusal.value)) == bag(*map(str.split, SIX))


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        (lambda n, items: ",".join([f"2024-01-0{n // 2 + 1}", *items]), "--ignore-column '1'"),
        (lambda n, items: "\n".join(f"{n},{item}" for item in items), "--basket '1'"),
        (lambda n, items: ",".join([*items, "NaN", "NaN"][:3]), "--exclude-item 'NaN'"),
        (lambda n, items: ",".join(str(int(x in items)) for x in ("tea", "jam", "egg")), ONEHOT),
    ],
)
def test_tables_are_not_taken_for_baskets(tmp_path, line, cure):
    path = written(tmp_path / "a.csv", line)
    with pytest.raises(InputError, match=cure):
        baskets(path, layout="baskets", header="no")
    assert baskets(path, layout="baskets", header="no", ignore_column="none")


def test_an_item_separator_keeps_the_spaces_in_names(tmp_path):
    (tmp_path / "a.txt").write_text("green tea / jam\ngreen tea\n")
    assert baskets(tmp_path / "a.txt", item_separator="/") == bag(
        ["green tea", "jam"], ["green tea"]
    )
