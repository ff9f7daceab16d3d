"""Keys of any scalar type, in one column or several, as one or two 64-bit words a row.

A single column of up to 64 bits is its own fingerprint. Anything wider is hashed to 128 bits
under a random seed: a billion distinct keys collide with a chance below 1 in 10**20.
"""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sqlmine.runtime.arrays import to_numpy
from sqlmine.runtime.intrinsics import load_word
from sqlmine.runtime.jit import Int64s, ReadBytes, ReadInt64s, inline, kernel

Seeds = tuple[int, int]  # processes that must agree on fingerprints pass the same ones
_SEEDS = secrets.randbits(63), secrets.randbits(63)
NO_WORDS = np.empty(0, np.int64)


class Fingerprints(NamedTuple):
    low: np.ndarray
    high: np.ndarray  # empty where `low` is the key itself

    def take(self, rows: np.ndarray) -> Fingerprints:
        return Fingerprints(self.low[rows], self.high[rows] if len(self.high) else NO_WORDS)


def fingerprint(column: pa.Array, seeds: Seeds = _SEEDS) -> Fingerprints:
    """What a NULL gets is undefined."""
    if isinstance(column, pa.DictionaryArray):
        if 0 < len(column.dictionary) < len(column):
            indices = column.indices.cast(pa.int64())
            rows = _zero_at_nulls(indices, _words(indices))
            return fingerprint(column.dictionary, seeds).take(rows)
        return fingerprint(column.dictionary_decode(), seeds)
    if isinstance(column, pa.ExtensionArray):
        return fingerprint(column.storage, seeds)
    if pa.types.is_null(column.type):
        return Fingerprints(np.zeros(len(column), np.int64), NO_WORDS)
    if column.type in (pa.string(), pa.binary(), pa.large_string(), pa.large_binary()):
        width = np.int32 if column.type in (pa.string(), pa.binary()) else np.int64
        offsets = np.frombuffer(column.buffers()[1] or bytes(8), width)[column.offset :]
        data = np.frombuffer(column.buffers()[2] or b"", np.uint8)
        return _of_bytes(offsets[: len(column) + 1].astype(np.int64, copy=False), data, seeds)
    if column.type.bit_width in (1, 8, 16, 32, 64):
        return Fingerprints(_words(column), NO_WORDS)
    offsets = np.arange(len(column) + 1) * column.type.byte_width
    return _of_bytes(offsets, to_numpy(column, np.uint8), seeds)


def nullable_fingerprint(column: pa.Array, seeds: Seeds = _SEEDS) -> Fingerprints:
    """A fingerprint in which NULL is one more value."""
    words = [_zero_at_nulls(column, lane) for lane in fingerprint(column, seeds)]
    return combine([*words, nulls(column)], seeds)


def row_fingerprint(columns: Sequence[pa.Array], seeds: Seeds = _SEEDS) -> Fingerprints:
    """One fingerprint of several columns, which may hold NULLs."""
    lanes = [lane for column in columns for lane in nullable_fingerprint(column, seeds)]
    return combine(lanes, seeds)


def combine(lanes: Sequence[np.ndarray], seeds: Seeds = _SEEDS) -> Fingerprints:
    """One fingerprint of several arrays of integers. Empty ones, but for the first, are skipped."""
    combined = _seeded(len(lanes[0]), seeds)
    for lane in lanes:
        _absorb_words(np.ascontiguousarray(lane, np.int64), *combined)
    return combined


def nulls(column: pa.Array) -> np.ndarray:
    if isinstance(column, pa.DictionaryArray) and column.dictionary.null_count:
        column = column.dictionary_decode()
    if not column.null_count:
        return np.zeros(len(column), np.bool_)
    return to_numpy(column.is_null(), np.bool_)


def _zero_at_nulls(column: pa.Array, words: np.ndarray) -> np.ndarray:
    return np.where(nulls(column), 0, words) if len(words) else words


def _words(column: pa.Array) -> np.ndarray:
    if pa.types.is_floating(column.type):
        # As in SQL, the two zeros are equal, and so are all NaNs.
        numbers = to_numpy(column.cast(pa.float64()), np.float64) + 0.0
        return np.where(np.isnan(numbers), np.nan, numbers).view(np.int64)
    integers = np.dtype(f"i{max(column.type.bit_width // 8, 1)}").type
    return to_numpy(column, integers).astype(np.int64, copy=False)


def _seeded(rows: int, seeds: Seeds) -> Fingerprints:
    return Fingerprints(np.full(rows, seeds[0]), np.full(rows, seeds[1]))


def _of_bytes(offsets: np.ndarray, data: np.ndarray, seeds: Seeds) -> Fingerprints:
    fingerprints = _seeded(len(offsets) - 1, seeds)
    _absorb_bytes(offsets, data, *fingerprints)
    return fingerprints


@inline
def scramble(word: int) -> int:
    """A one-to-one mix in which every bit depends on every other."""
    word = (word ^ ((word >> 32) & 0xFFFFFFFF)) * 0x2545F4914F6CDD1D
    word = (word ^ ((word >> 29) & 0x7FFFFFFFF)) * 0x3C79AC492BA7B653
    return word ^ ((word >> 32) & 0xFFFFFFFF)


@inline
def _absorb(low: int, high: int, word: int) -> tuple[int, int]:
    return scramble(low ^ word), scramble(high + word)


@kernel
def _absorb_words(words: ReadInt64s, low: Int64s, high: Int64s) -> None:
    for row in range(len(words)):
        low[row], high[row] = _absorb(low[row], high[row], words[row])


@kernel
def _absorb_bytes(offsets: ReadInt64s, data: ReadBytes, lows: Int64s, highs: Int64s) -> None:
    for row in range(len(lows)):
        position, end = offsets[row], offsets[row + 1]
        low, high = lows[row], highs[row]
        while end - position >= 8:
            low, high = _absorb(low, high, load_word(data, position))
            position += 8
        rest = end - position
        word = 0
        if position + 8 <= len(data):
            word = load_word(data, position) & ((1 << (8 * rest)) - 1)
        else:
            for byte in range(rest):
                word |= data[position + byte] * (1 << (8 * byte))
        # The last word has a byte to spare, which tells trailing zeros from padding.
        lows[row], highs[row] = _absorb(low, high, word | (rest << 56))
