"""Putting small neighbours together, so that each piece of work is worth its overhead."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import cast

import pyarrow as pa


def joined_to[Piece, Joined](
    size: int,
    pieces: Iterable[Piece],
    join: Callable[[list[Piece]], Joined],
    size_of: Callable[[Piece], int] = attrgetter("nbytes"),
) -> Iterator[Joined]:
    """Runs of neighbouring pieces, each joined as soon as it has `size` bytes."""

    def taken() -> Joined:
        # Arrow would copy even a single piece.
        alone = len(waiting) == 1 and join in (pa.concat_arrays, pa.concat_batches)
        joined = cast(Joined, waiting[0]) if alone else join(waiting.copy())
        waiting.clear()
        return joined

    waiting: list[Piece] = []
    room = size
    for piece in pieces:
        waiting.append(piece)
        room -= size_of(piece)
        if room <= 0:
            yield taken()
            room = size
    if waiting:
        yield taken()


def ranges_within(most: int, sizes: Sequence[int]) -> Iterator[range]:
    """Runs of positions whose sizes add up to at most `most`, unless one size alone is more."""
    first = total = 0
    for position, size in enumerate(sizes):
        if total and total + size > most:
            yield range(first, position)
            first, total = position, 0
        total += size
    if total:
        yield range(first, len(sizes))
