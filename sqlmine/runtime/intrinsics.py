"""Processor instructions and unchecked views that Numba lacks. Only kernels can call them.

These are their declarations. `compiler/intrinsics.py` generates their code.
"""

# mypy: disable-error-code="empty-body"

import numpy as np

BLOCK = 16


def popcount(word: int) -> int:
    """The number of bits that are set."""


def lowest_bit(word: int) -> int:
    """The position of the lowest bit that is set, in a word that is not 0."""


def prefetch(array: np.ndarray, index: int) -> None:
    """Ask for an element to be brought into the cache. The index may lie anywhere."""


def load_word(array: np.ndarray, index: int) -> int:
    """The eight bytes at any position of a byte array."""


def copy_block(array: np.ndarray, source: int, target: int) -> None:
    """Copy BLOCK int32 values at once."""


def widen_block(array: np.ndarray, source: int, added: int, out: np.ndarray, target: int) -> None:
    """Write BLOCK int32 values, plus `added`, as int64."""


def span(array: np.ndarray, start: int, length: int) -> np.ndarray:
    """A slice without bounds checks."""


def span32(array: np.ndarray, start: int, length: int) -> np.ndarray:
    """As `span`, read as int32."""


def indexes(array: np.ndarray, start: int, length: int) -> np.ndarray:
    """As `span`, read as uint32, which indexes without Numba's test for negative positions."""
