"""Bytes to text, once for all text formats: blocks of whole lines in UTF-8, ending in `\\n`."""

import io
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.errors import InputError, LimitError
from sqlmine.options.values import MIB
from sqlmine.sources.limits import LONGEST_LINE

BLOCK_SIZE = MIB
FIRST_BLOCK_SIZE = MIB // 8  # readers look at it in Python, to find a header
STAND_IN = "\x1f"  # for a delimiter of several bytes, which no CSV parser takes
_COMPRESSIONS = {
    b"\x1f\x8b\x08": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    **{b"BZh%d%s" % (n, start): "bz2" for n in range(1, 10) for start in (b"1AY", b"\x17rE")},
}


class Block(NamedTuple):
    data: bytes
    start: int  # how many bytes came before it


@dataclass(frozen=True, eq=False)
class TextFile:
    path: Path
    label: str
    encoding: str | None = None
    partitions: Mapping[str, str | None] = field(default_factory=dict)
    skip_lines: int = 0
    long_delimiter: str | None = None  # is replaced by STAND_IN

    def blocks(self, scale: int = 1) -> Iterator[Block]:
        try:
            with self._bytes() as raw:
                # The standard library's reading of byte-order marks; UTF-8 without one.
                encoding = self.encoding or json.detect_encoding(raw.read(4))
            with io.TextIOWrapper(self._bytes(), encoding) as stream:
                for _ in range(self.skip_lines):
                    if not stream.readline():
                        break
                yield from self._cut(stream, scale * BLOCK_SIZE)
        except LookupError:
            raise InputError(
                f"--encoding {self.encoding!r} is not known. Try utf-8, utf-16 or cp1252."
            ) from None
        except UnicodeError:
            raise self._not_text(f"is not {self.encoding or 'UTF-8'} text") from None
        except OSError as error:
            raise self._damaged(error) from None

    def after(self, lines: int) -> TextFile:
        return replace(self, skip_lines=self.skip_lines + lines)

    def refuse_if_cut(self) -> None:
        """Unpacks a compressed file to its end, for readers that would take a part for all."""
        try:
            with self._bytes() as stream:
                while isinstance(stream, pa.CompressedInputStream) and stream.read(BLOCK_SIZE):
                    pass
        except OSError as error:
            raise self._damaged(error) from None

    @property
    def head(self) -> str:
        """The text up to the end of the first block that is not blank."""
        seen = []
        for block in self.blocks():
            seen.append(block.data.decode())
            if not seen[-1].isspace():
                break
        return "".join(seen)

    def place(self, position: int, further: int = 0) -> str:
        """The name of the line at a position, or so many further. No reader counts lines."""
        line = 1 + self.skip_lines + further
        for data, start in self.blocks():
            if start >= position:
                break
            line += data.count(b"\n", 0, position - start)
        return f"Line {line:,} of {self.label}"

    def _bytes(self) -> pa.NativeFile:
        with self.path.open("rb") as file:
            start = file.read(8)
        found = (name for magic, name in _COMPRESSIONS.items() if start.startswith(magic))
        return pa.input_stream(pa.OSFile(bytes(self.path)), compression=next(found, None))

    def _cut(self, stream: io.TextIOWrapper, size: int) -> Iterator[Block]:
        start = 0
        while text := stream.read(size if start else FIRST_BLOCK_SIZE):
            text += stream.readline(LONGEST_LINE + 1)
            if "\0" in text:
                raise self._not_text("holds NUL characters, so it is binary or UTF-16")
            if len(text) - text.rfind("\n", 0, -1) - 1 > LONGEST_LINE:
                raise LimitError(
                    f"{self.label} has a line of more than {LONGEST_LINE:,} characters, which is "
                    "the limit. Check that it has one basket or row a line."
                )
            if "\ufeff" in text:  # also where files were joined end to end
                text = re.sub("(?m)^\ufeff", "", text)
            if self.long_delimiter:
                if STAND_IN in text:
                    raise InputError(f"{self.label} holds U+001F. Pass a --delimiter of one byte.")
                text = text.replace(self.long_delimiter, STAND_IN)
            data = (text if text.endswith("\n") else text.removesuffix("\x1a") + "\n").encode()
            yield Block(data, start)
            start += len(data)

    def _damaged(self, error: OSError) -> InputError:
        return InputError(f"Cannot read {self.label}: {error}. Check that the file is whole.")

    def _not_text(self, reason: str) -> InputError:
        return InputError(
            f"{self.label} {reason}. If it is text, pass its --encoding, such as cp1252 for "
            "Western Windows, mac-roman or utf-16-le."
        )


def _as_array(data: bytes) -> pa.Array:
    """One value without a copy, for Arrow's regular expressions, which run in linear time."""
    offsets = pa.py_buffer(bytes(4) + len(data).to_bytes(4, "little"))
    return pa.Array.from_buffers(pa.binary(), 1, [None, offsets, pa.py_buffer(data)])


def matches(data: bytes, pattern: str) -> bool:
    return bool(pc.match_substring_regex(_as_array(data), pattern)[0].as_py())


def replaced(data: bytes, pattern: str, replacement: str) -> bytes:
    return bytes(pc.replace_substring_regex(_as_array(data), pattern, replacement)[0].as_py())
