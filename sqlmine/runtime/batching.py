"""Putting small neighbours together, so that each piece of work is worth its overhead."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import pyarrow as pa


def joined_to[Piece: (pa.Array, pa.RecordBatch)](
    size: int, pieces: Iterable[Piece], join: Callable[[list[Piece]], Piece]
) -> Iterator[Piece]:
    """Neighbouring pieces, joined until they have `size` bytes."""

    def taken() -> Piece:
        joined = join(waiting) if len(waiting) > 1 else waiting[0]
        waiting.clear()
        return joined

    waiting: list[Piece] = []
    room = size
    for piece in pieces:
        waiting.append(piece)
        room -= piece.nbytes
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
