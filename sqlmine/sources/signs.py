"""General signs that a source is about to be misread. A sign may refuse, and never changes data."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyarrow as pa

from sqlmine.errors import InputError
from sqlmine.options import Options
from sqlmine.runtime.arrays import decoded, to_numpy
from sqlmine.sources.advice import Unclear

type Lines = list[list[str]]  # the items of the first baskets

SAMPLE_ROWS = 128  # of a frame or a table, that signs look at
LEAST_ROWS = 5  # fewer may differ or count up by chance
_FILLER = re.compile(r"(?i)0(\.0)?|false|no|na|nan|null|none|[-?]")
AS_IT_IS = "If every column is meant as it stands, pass --ignore-column 'none'."


def is_as_meant(options: Options) -> bool:
    """Whether the user has said that no column is an id, a count or a quantity."""
    return "none" in options.ignore_column


def strange_first_lines(lines: Lines) -> int:
    """How many lines at the start share no cell with any other, where most lines do."""
    holders = Counter(cell for line in lines for cell in set(line))
    alone = [all(holders[cell] == 1 for cell in line) for line in lines]
    leading = alone.index(False) if False in alone else 0
    return leading if 2 * sum(alone[leading:]) < len(alone) - leading else 0


def _leading_non_items(lines: Lines, least: int) -> int:
    """How many cells at the start of every line are ids, or the number of items after them."""
    if len(lines) < least or not all(lines) or max(map(len, lines)) < 2:
        return 0
    firsts, rests = [line[0] for line in lines], [line[1:] for line in lines]
    others = Counter(cell for rest in rests for cell in rest)
    numbers = [int(cell) for cell in firsts if cell.isdecimal() and len(cell) < 19]
    counts_items = numbers == list(map(len, rests)) and len(set(numbers)) > 1
    counts_up = len(numbers) == len(lines) and set(np.diff(numbers)) == {1}
    is_id = len(set(firsts)) == len(lines) >= LEAST_ROWS and others.keys().isdisjoint(firsts)
    if counts_items or (counts_up or (is_id and len(others) < others.total())):
        return 1 + _leading_non_items(rests, least)
    return 0


def _column_apart(rows: Lines) -> int | None:
    """The last column, if gaps come only before it, and only its cells keep to their column."""
    places = {(at, cell) for row in rows for at, cell in enumerate(row) if cell}
    last = max(places, default=(0, ""))[0]
    gaps = {at for row in rows for at in range(1, len(row)) if row[at] and not row[at - 1]}
    others = [cell for at, cell in places if at < last]
    is_own = {cell for at, cell in places if at == last}.isdisjoint(others)
    return last if gaps == {last} and is_own and len(set(others)) < len(others) else None


def refuse_misread_lines(
    rows: Lines,
    columns: Sequence[str],
    label: str,
    options: Options,
    strange_lines: Callable[[Lines], int] | None = None,
) -> None:
    """Refuses baskets that have a header, ids, counts or unsplit cells among their items.

    `rows` have the cells of `columns`. `strange_lines` is given if the first may be a header.
    """
    lines = [list(filter(None, row)) for row in rows]
    causes: list[str] = []
    cure: dict[str, object] = {"layout": "baskets"}
    is_open = not is_as_meant(options)
    if not (mark := options.item_separator) and is_open:
        ids = _leading_non_items(lines[1:], LEAST_ROWS)
        alone = [line[ids] for line in lines if len(line) == ids + 1]
        if len(alone) == sum(len(line) > ids for line in lines) and (
            mark := likely_separator(alone)
        ):
            causes.append(f"Every basket of {label} would have one item, which holds {mark!r}.")
            cure["item_separator"] = mark
    pieces = [[p.strip() for cell in line for p in cell.split(mark or "\0")] for line in lines]
    if strange := strange_lines(pieces) if strange_lines else 0:
        causes.append(
            f"The first line of {label} could be a header, a title or a basket, since none of its "
            "cells occurs again. If it is a basket, pass --header no."
        )
        cure["header"] = "yes"
        if strange > 1 and len(lines[0]) <= max(map(len, lines[1:strange])):
            causes.append("N is the number of lines above the header, or above the last title.")
            cure["skip_lines"] = "N"
    least = 2 if strange or options.header == "yes" else LEAST_ROWS
    if leading := is_open and _leading_non_items(pieces[strange:], least):
        causes.append(f"The lines of {label} start with an id or with their number of items.")
        cure["ignore_column"] = (*options.ignore_column, *columns[:leading])
    elif is_open and (last := _column_apart(rows[strange:])):
        causes.append(f"The last column of {label} stands apart, like remarks or an id.")
        cure["ignore_column"] = (*options.ignore_column, columns[last])
    if cure.keys() & {"ignore_column", "item_separator"}:
        causes.append(AS_IT_IS)
    if causes:
        raise Unclear(" ".join([*causes, "Otherwise pass:"]), **cure)
    if is_open and len(lines) >= LEAST_ROWS and all(lines):
        _refuse_table(lines, columns[0], label, options)


def _refuse_table(lines: Lines, first: str, label: str, options: Options) -> None:
    """Refuses lines that start with a key among words, or are filled up to one width."""
    others = [cell for line in lines for cell in line[1:]]
    has_words = 2 * sum(cell[0].isdecimal() for cell in others) < len(others)
    if has_words and all(line[0][0].isdecimal() for line in lines):
        raise InputError(
            f"The lines of {label} start with a number or a date, unlike their other cells. Pass "
            f"--layout baskets with --basket {first!r} if lines that share it form a basket, "
            f"or with --ignore-column {first!r} if each line is a basket. {AS_IT_IS}"
        )
    repeats = Counter(line[-1] for line in lines if line[-1] in line[:-1])
    for filler in filter(_FILLER.fullmatch, repeats if len(set(map(len, lines))) == 1 else ()):
        if 5 * repeats[filler] >= len(lines) and filler not in map(str, options.exclude_item):
            raise InputError(
                f"The lines of {label} are filled up with {filler!r}. If a column is an item, pass "
                f"--layout onehot. If it is padding, pass --exclude-item {filler!r}. {AS_IT_IS}"
            )


def likely_separator(cells: Iterable[str]) -> str | None:
    """The mark that cuts the cells into pieces that other cells hold too, if there is one."""
    distinct = set(cells)

    def evidence(mark: str) -> float:
        cut = [{piece.strip() for piece in cell.split(mark)} for cell in distinct]
        holders = Counter(piece for pieces in cut for piece in pieces)
        shared = [holders[piece] > 1 for pieces in cut if len(pieces) > 1 for piece in pieces]
        share = sum(shared) / max(len(shared), 1)
        if mark in " /":  # names share words too, but seldom with a name of one word
            alone = any(len(pieces) == 1 < holders[min(pieces)] for pieces in cut)
            return share - 0.25 if alone or all(map(str.isdecimal, holders)) else 0
        # Punctuation has a space after it, as in "salt, fine".
        tight = sum(mark in cell.replace(mark + " ", "") for cell in distinct)
        return max(share, 0.5 * (3 * tight > len(distinct)))

    best = max(("::", ",", ";", "|", "\t", " ", "/"), key=evidence)
    return best if evidence(best) >= 0.5 else None


def has_repeats(numbers: np.ndarray) -> bool:
    return not np.diff(np.sort(numbers)).all()


def key_numbers(columns: Sequence[pa.Array]) -> np.ndarray:
    """A number for each row, the same where all these columns agree."""
    numbers = np.zeros(len(columns[0]), np.int64)
    for column in map(decoded, columns):
        coded = getattr(column, "storage", column).dictionary_encode(null_encoding="encode")
        numbers = numbers * len(coded.dictionary) + to_numpy(coded.indices, np.int32)
    return numbers


def refuse_cut_baskets(batch: pa.RecordBatch, groups: Sequence[str], keys: Sequence[str]) -> None:
    """Some exports give an order's details only on its first row. `batch` has the fixed columns."""
    columns = [batch[f"basket_{position}"] for position in range(len(keys))]
    for position, group in enumerate(groups if keys else ()):
        if (values := batch[f"group_{position}"]).null_count:
            numbers, given = key_numbers(columns), to_numpy(values.is_valid(), np.bool_)
            keyed = np.all([to_numpy(key.is_valid(), np.bool_) for key in columns], axis=0)
            if np.isin(numbers[keyed & ~given], numbers[given]).any():
                # A key in two named groups shows that each group numbers its baskets anew.
                pairs = key_numbers([*columns, values])[keyed & given]
                if len(np.unique(pairs)) == len(np.unique(numbers[keyed & given])):
                    raise cut_baskets(group, keys)


def cut_baskets(group: str, keys: Sequence[str]) -> InputError:
    key = ", ".join(f'"{name}"' for name in keys)
    return InputError(
        f"One basket key has rows with a value in {group!r} and rows with none, so grouping "
        f'would cut it in two. Fill the column with a SELECT: SELECT * REPLACE (max("{group}") '
        f'OVER (PARTITION BY {key}) AS "{group}") FROM the source. If they are different baskets, '
        f"select coalesce(CAST(\"{group}\" AS text), 'none') in its place."
    )
