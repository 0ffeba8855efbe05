"""Finds the separator and the header of delimited text, below any title lines."""

from __future__ import annotations

import csv
from bisect import bisect
from collections import Counter
from collections.abc import Set
from contextlib import suppress
from itertools import accumulate, chain
from typing import NamedTuple

from crowdstream.files.options import ReadOptions
from crowdstream.files.sheet import fold

SEPARATORS = ",\t;|"
_LINES = 60
_CHARACTERS = 1 << 20


class Header(NamedTuple):
    separator: str
    names: list[str]
    first_line: int
    last_line: int
    """Both count from 1. A name can hold a line break."""


def find_header(text: str, known: Set[str], options: ReadOptions) -> Header | None:
    """The row with the most `known` names, or else the first that is as wide as most rows."""
    lines = [f"{line}\n" for line in text.lstrip("\n").split("\n", _LINES)[:_LINES]]
    above = len(text) - len(text.lstrip("\n"))
    lines = lines[: max(2, bisect(list(accumulate(map(len, lines))), _CHARACTERS))]
    marks = options.separator or SEPARATORS
    tables = [_rows(lines, above, mark) for mark in marks]
    if not any(tables):
        return None
    if options.header is not False:
        # Each line is also tried alone, in case a title opens a quote that it never closes.
        alone = (_rows([line], above + n, mark) for n, line in enumerate(lines) for mark in marks)
        best = max(
            (row for rows in chain(tables, alone) for row in rows), key=lambda row: _familiar(row, known)
        )
        if _familiar(best, known) > 1:
            return best
    rows = max(filter(None, tables), key=_regularity)
    width = _usual_width(rows)
    wide = [row for row in rows if len(row.names) >= width]
    # A spreadsheet pads a title with separators, so it is told by having one cell filled.
    filled = (row for row in wide if options.header is False or sum(map(bool, row.names)) > 1)
    return next(filled, wide[0])


def _rows(lines: list[str], above: int, separator: str) -> list[Header]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, done = [], above
    with suppress(csv.Error):
        for cells in reader:
            if any(names := list(map(str.strip, cells))):
                rows.append(Header(separator, names, done + 1, above + reader.line_num))
            done = above + reader.line_num
    return rows


def _familiar(row: Header, known: Set[str]) -> int:
    return len({fold(name) for name in set(row.names)} & known)


def _usual_width(rows: list[Header]) -> int:
    counts = Counter(len(row.names) for row in rows)
    return max(counts, key=lambda width: (width > 1, counts[width], width))


def _regularity(rows: list[Header]) -> tuple[int, int]:
    width = _usual_width(rows)
    return (sum(len(row.names) == width for row in rows) if width > 1 else 0), width
