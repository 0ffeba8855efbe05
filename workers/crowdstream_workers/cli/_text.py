"""Figures, lists and tables as lines for a terminal."""

from __future__ import annotations

import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator


def share(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def count(size: int, noun: str) -> str:
    return f"{size:,} {noun}{'s' * (size != 1)}"


def at_most(lines: list[str], most: int, what: str) -> Iterator[str]:
    yield from lines[:most]
    if len(lines) > most:
        yield f"  ... and {len(lines) - most:,} more {what}"


class _Row(str):
    """A line of a table, which wrapping would spoil."""


def table(rows: list[list[str]]) -> Iterator[str]:
    cells = [[cell if len(cell) <= 24 else f"...{cell[-21:]}" for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *rest in cells:
        yield _Row("  ".join(["", first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]))


def show(paragraphs: Iterable[Iterable[str]]) -> None:
    blocks = ["\n".join(map(_fitted, lines)) for lines in paragraphs]
    encoding = sys.stdout.encoding or "utf-8"
    print("\n\n".join(filter(None, blocks)).encode(encoding, "backslashreplace").decode(encoding))


def _fitted(line: str) -> str:
    """Wrapped to the terminal. Ids are users' text, so control characters are shown rather than sent."""
    text = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)
    if isinstance(line, _Row) or not sys.stdout.isatty():
        return text
    width = max(40, shutil.get_terminal_size().columns - 1)
    return textwrap.fill(
        text, width, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
