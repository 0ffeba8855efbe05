"""Cuts JSON text into its records: the lines of JSON Lines, or the items of an array."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import polars as pl

from crowdstream.events.table import Place
from crowdstream.files import origin as sizes
from crowdstream.files.frames import as_text, text_series
from crowdstream.files.origin import Origin
from crowdstream.files.sheet import LINE, SAMPLE_ROWS, Sheet
from crowdstream.files.source import Text

UNREADABLE = (ValueError, RecursionError)
OPENING = re.compile(r'\s*(\[\s*)?\{\s*["}]|\s*\[\s*\]\s*$')
"""How JSON that holds objects begins."""
CHARACTERS = 1 << 30
"""The most in one line or document, which is held whole."""
KEYS = 10_000
_BLANK_CELLS = 20_000_000

_ITEMS = msgspec.json.Decoder(list[msgspec.Raw]).decode
_OBJECT = msgspec.json.Decoder(dict[str, Any]).decode


class Records(NamedTuple):
    bodies: list[bytes]
    lines: Sequence[int]
    indexes: Sequence[int | None] | None = None
    """Each record's position in its array, if any came from one."""

    def place(self, origin: Origin, record: int) -> Place:
        place, index = origin.place(self.lines[record]), self.indexes and self.indexes[record]
        return {**place, "index": index} if isinstance(index, int) else place

    def take(self, rows: Sequence[int]) -> Records:
        indexes = self.indexes and [self.indexes[row] for row in rows]
        return Records([self.bodies[row] for row in rows], [self.lines[row] for row in rows], indexes)

    def objects(self) -> Iterator[dict[str, Any]]:
        """The first few records that are objects."""
        for body in self.bodies[:SAMPLE_ROWS]:
            with suppress(*UNREADABLE):
                yield _OBJECT(body)


def read_records(text: Text, origin: Origin) -> Iterator[Records]:
    first = text.block(CHARACTERS)
    blocks = (
        _document(_bytes(first + text.rest(CHARACTERS)), origin)
        if _is_document(first)
        else _lines(first, text)
    )
    for records in blocks:
        size, step = len(records.bodies), sizes.TABLE_ROWS
        if size > step:
            yield from (records.take(range(start, min(start + step, size))) for start in range(0, size, step))
        elif size:
            yield records


def _bytes(text: str) -> bytes:
    """Bytes that were not text come back as they were, to be rejected with their record."""
    return text.encode(errors="surrogateescape")


def _is_document(text: str) -> bool:
    """Whether the first value runs over several lines, as against being a damaged line among whole ones."""
    opening, _, rest = text.lstrip().partition("\n")
    if not opening.startswith(("[", "{")):
        return False
    if opening[0] == "[" and opening.rstrip().endswith(("[", "{", ",")):
        return True
    try:
        msgspec.json.decode(_bytes(opening), type=msgspec.Raw)
    except UNREADABLE:
        return rest.strip("\n")[:1] not in ("{", "[", "")
    return False


def _lines(block: str, text: Text) -> Iterator[Records]:
    line = 1
    while block:
        data = _bytes(block)
        bodies = data.removesuffix(b"\n").split(b"\n")
        records = Records(bodies, range(line, line + len(bodies)))
        line += len(bodies)
        if not data.startswith(b"{") or data.count(b"\n{") < len(bodies) - 1:
            records = _unpacked(records)
        yield records
        block = text.block(CHARACTERS)


def _unpacked(records: Records) -> Records:
    """Without blank lines, and with the items of any arrays in their place."""
    bodies: list[bytes] = []
    lines: list[int] = []
    indexes: list[int | None] = []
    for body, line in zip(records.bodies, records.lines, strict=True):
        body = body.removeprefix(b"\xef\xbb\xbf").strip()
        items = None
        if body.startswith(b"["):
            with suppress(*UNREADABLE):
                items = list(map(bytes, _ITEMS(body)))
        found = [body] * bool(body) if items is None else items
        bodies += found
        lines += [line] * len(found)
        indexes += [None] * len(found) if items is None else range(len(found))
    return Records(bodies, lines, indexes)


def _document(data: bytes, origin: Origin) -> Iterator[Records]:
    is_array = data.lstrip().startswith(b"[")
    if not is_array:  # Indented objects one after another, as jq prints them.
        data = b"[" + re.sub(rb"(?m)^\}(?=\s*\{)", b"},", data) + b"]"
    try:
        bodies = list(map(bytes, _ITEMS(data)))
    except UNREADABLE as error:
        at = re.search(r" \(byte (\d+)\)", str(error))
        why = "nested too deeply" if isinstance(error, RecursionError) else str(error).partition(" (byte")[0]
        line = data.count(b"\n", 0, int(at[1]) if at else len(data.rstrip())) + 1
        raise origin.error(f"not valid JSON: {why.removeprefix('JSON is malformed: ')}", line) from None
    lines, line, start, end = [], 1, 0, data.index(b"[") + 1
    for body in bodies:
        found = data.index(body, end)
        line += data.count(b"\n", start, found)
        lines.append(line)
        start, end = found, found + len(body)
    yield Records(bodies, lines, range(len(bodies)) if is_array else None)


def as_sheet(blocks: Iterator[Records], origin: Origin) -> Sheet:
    """A column for each key of the objects. Every record is read first, since any may bring a new key."""
    keys: dict[str, str] = {}
    frames, height, filled = [], 0, 0
    for records in blocks:
        rows, lines = _objects(records, origin)
        names = dict.fromkeys(chain.from_iterable(rows))
        for name in names:
            keys.setdefault(name, str(len(keys)))
        height, filled = height + len(rows), filled + sum(map(len, rows))
        if len(keys) > KEYS or height * len(keys) > _BLANK_CELLS + 10 * filled:
            raise origin.error(
                f"the objects have {len(keys):,} different keys, too many for a table of {height:,} rows"
            )
        columns = [_column([row.get(name) for row in rows]).alias(keys[name]) for name in names]
        frames.append(pl.DataFrame([*columns, pl.Series(LINE, lines, pl.Int64)]))
    whole = pl.concat(frames, how="diagonal")
    return Sheet(origin, list(keys), lambda _: iter([whole]), lambda: whole.head(SAMPLE_ROWS))


def _objects(records: Records, origin: Origin) -> tuple[list[dict[str, Any]], list[int]]:
    """With their lines. A rejection never quotes its record, which can hold secrets."""
    rows, lines = [], []
    for body, line in zip(records.bodies, records.lines, strict=True):
        try:
            rows.append(_OBJECT(body))
            lines.append(line)
        except UNREADABLE:
            origin.reject(line, "not a valid JSON object")
    return rows, lines


def _column(cells: list[Any]) -> pl.Series:
    if set(map(type, cells)) <= {float, type(None)}:
        return as_text(pl.Series(cells, dtype=pl.Float64))
    return text_series(cells)
