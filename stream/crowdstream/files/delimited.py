"""CSV and TSV. Polars parses a block with a row on each line; the csv module takes any other block."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

import polars as pl

from crowdstream.files.header import find_header
from crowdstream.files.origin import Origin
from crowdstream.files.sheet import LINE, SAMPLE_ROWS, Sheet, fold
from crowdstream.files.source import Text, wrong_encoding

if TYPE_CHECKING:
    from _csv import Reader

LINE_CHARACTERS = 16 << 20
COLUMNS = 100_000
_BLOCK_CELLS = 4_000_000
_BLANK = re.compile(r'[\s,;|"]*')


def read_delimited(text: Text, origin: Origin, known: Set[str]) -> Sheet | None:
    """None if there are only blank rows."""
    first = text.block(LINE_CHARACTERS)
    csv.field_size_limit(max(csv.field_size_limit(), LINE_CHARACTERS))
    _encoded(first, 1, origin)
    if _BLANK.fullmatch(first) and not text.line(LINE_CHARACTERS):
        return None
    header = find_header(first, known, origin.options)
    if header is None:
        raise origin.error("found no table at the start of this file")
    width = len(header.names)
    if width > COLUMNS:
        raise origin.error(f"{width:,} columns is over the limit of {COLUMNS:,}", header.first_line)
    headed = origin.options.header is not False
    above = header.last_line if headed else header.first_line - 1
    names = header.names if headed else [str(position + 1) for position in range(width)]
    parser = _Parser(origin, text, header.separator, names, bool(known & set(map(fold, names))), above + 1)
    blocks = parser.blocks("".join(first.split("\n", above)[above:]))
    head = [next(blocks)]
    sample = head[0].head(SAMPLE_ROWS)
    return Sheet(
        origin, names, lambda _: chain(_drain(head), blocks), lambda: sample, header.separator, above
    )


def _drain(blocks: list[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    yield blocks.pop()


def _encoded(block: str, line: int, origin: Origin) -> bytes:
    try:
        return block.encode()
    except UnicodeEncodeError as error:
        raise origin.error(wrong_encoding(origin), line + block.count("\n", 0, error.start)) from None


@dataclass
class _Parser:
    origin: Origin
    text: Text
    separator: str
    names: list[str]
    surely_headed: bool
    """If not, `names` may be a row of answers, which later rows can equal."""
    line: int
    """The next to be parsed."""

    def __post_init__(self) -> None:
        self._schema = {str(position): pl.String for position in range(len(self.names))}

    def blocks(self, block: str) -> Iterator[pl.DataFrame]:
        """At least one."""
        while True:
            regular = self._regular(block)
            for frame in self._irregular(block) if regular is None else [regular]:
                yield self._without_filler(frame)
            if not (block := self.text.block(LINE_CHARACTERS)):
                return

    def _regular(self, block: str) -> pl.DataFrame | None:
        data = _encoded(block, self.line, self.origin)
        count = data.count(b"\n") + (not data.endswith(b"\n"))
        quoted = b'"' in data
        if count * len(self.names) > 2 * len(data) or (quoted and not self._well_quoted(block)):
            return None
        try:
            # With a first row of the full width, polars pads short rows wherever they are.
            frame = pl.read_csv(
                self.separator.join(self._schema).encode() + b"\n" + data,
                schema=self._schema,
                separator=self.separator,
                quote_char='"' if quoted else None,
            )
        except pl.exceptions.PolarsError:
            return None
        if frame.height != count:
            return None
        self.line += count
        return frame.with_columns(pl.int_range(self.line - count, self.line).alias(LINE))

    def _well_quoted(self, block: str) -> bool:
        """Whether quotes only enclose whole cells on one line. Parsers differ over any other use."""
        separator = f"\\x{ord(self.separator):02x}"
        cell = f'(?:"(?:[^"\\n]|"")*"|[^"\\n{separator}]*)'
        return bool(pl.Series([block]).str.contains(f"\\A{cell}(?:[\\n{separator}]{cell})*\\z").item())

    def _irregular(self, block: str) -> Iterator[pl.DataFrame]:
        width = len(self.names)
        rows: list[list[str]] = []
        numbers: list[int] = []
        for number, cells in self._records(io.StringIO(block).readlines()):
            if any(cell.strip() for cell in cells[width:]):
                problem = f"the row has {len(cells)} cells and the header {width}"
                self.origin.reject(number, f"{problem}; quote any cell that holds {self.separator!r}")
            elif any(cells):
                rows.append(cells[:width] + [""] * (width - len(cells)))
                numbers.append(number)
            if len(rows) * width >= _BLOCK_CELLS:
                yield self._frame(rows, numbers)
                rows, numbers = [], []
        yield self._frame(rows, numbers)

    def _frame(self, rows: list[list[str]], numbers: list[int]) -> pl.DataFrame:
        frame = pl.DataFrame(rows, schema=self._schema, orient="row")
        return frame.with_columns(pl.all().replace("", None), pl.Series(LINE, numbers, pl.Int64))

    def _records(self, lines: list[str]) -> Iterator[tuple[int, list[str]]]:
        """Each record that starts in `lines`, with its line. The last may run on past them."""
        count, done = len(lines), 0
        while done < count:
            start, reader = done, self._reader(self._lines(lines, done))
            try:
                while done < count:
                    yield self.line + done, next(reader)
                    done = start + reader.line_num
            except csv.Error:
                # A stray quote must not swallow the rows after it: take those that it reached one by one.
                reached = max(start + reader.line_num - 1, done + 1)
                for index in range(done, reached):
                    yield self.line + index, self._alone(lines[index], self.line + index)
                done, count = reached, max(count, reached + (reached < len(lines)))
        self.line += done

    def _lines(self, lines: list[str], start: int) -> Iterator[str]:
        yield from map(lines.__getitem__, range(start, len(lines)))
        while line := self.text.line(LINE_CHARACTERS):
            _encoded(line, self.line + len(lines), self.origin)
            lines.append(line)
            yield line

    def _reader(self, lines: Iterator[str]) -> Reader:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)

    def _alone(self, line: str, number: int) -> list[str]:
        try:
            return next(self._reader(iter([line])))
        except csv.Error as error:
            if "field limit" in str(error):
                self.origin.reject(
                    number, f"a cell is over the limit of {LINE_CHARACTERS:,} characters", "too_large"
                )
            elif self.separator == "\t":  # Many programs write TSV with no quoting at all.
                return line.removesuffix("\n").split("\t")
            else:
                self.origin.reject(number, "a quote is not closed, or text follows the closing quote")
            return []

    def _without_filler(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Drops blank rows, and the header where joined files repeat it."""
        padding = " \t\u00a0\ufeff"
        # Few rows pass this test of the first cell, which spares the others a look at every cell.
        first = frame["0"].str.strip_chars(padding).fill_null("")
        doubtful = frame.filter((first == "") | (first == self.names[0]))
        if doubtful.is_empty():
            return frame
        cells = pl.concat_str(pl.exclude(LINE).fill_null("").str.strip_chars(padding), separator="\n")
        fillers = ["\n" * (len(self.names) - 1)]
        if self.surely_headed:
            fillers.append("\n".join(self.names))
        return frame.filter(~pl.col(LINE).is_in(doubtful.filter(cells.is_in(fillers))[LINE].implode()))
