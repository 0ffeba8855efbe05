"""Columns of cells as the event checks take them: text coded, numbers as arrays, bad cells as typed."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
import polars as pl

from crowdstream.crowd import Floats
from crowdstream.events.coded import Coded
from crowdstream.events.table import Column
from crowdstream.files.frames import as_text

NOT_A_NUMBER = ["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "\\n"]
"""What programs write for a missing number or time. As ids or classes, these are ordinary text."""


def coded(column: pl.Series, strip: bool) -> Coded:
    if column.dtype.is_float():
        column = as_text(column)
    distinct = column.unique(maintain_order=True)
    if len(distinct) == len(column):
        codes = np.arange(len(column), dtype=np.int32)
    else:
        codes = column.replace_strict(
            distinct, pl.int_range(len(distinct), dtype=pl.Int32, eager=True)
        ).to_numpy()
    text = as_text(distinct)
    return Coded((text.str.strip_chars() if strip else text).to_list(), codes)


def class_cell(cell: str | None, missing: str | None) -> Any:
    """A JSON list in a cell is a multi-select answer."""
    if cell and cell[0] == "[":
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(cell, type=list[str | int | float | bool]) or None
    return None if cell == missing else cell


def numbers(column: pl.Series, decimal: str | None) -> Floats:
    """NaN where missing or unreadable. `1,234` is unreadable unless `decimal` says what the comma is."""
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).to_numpy()
    text = column.cast(pl.String)
    parsed = text.cast(pl.Float64, strict=False)
    if parsed.null_count() > text.null_count() or decimal == ",":
        parsed = pl.select(_respelled(pl.lit(text), decimal)).to_series()
    return parsed.to_numpy()


def _respelled(cells: pl.Expr, decimal: str | None) -> pl.Expr:
    text = cells.str.strip_chars().str.replace("\u2212", "-").str.replace_all(r"[\s'\u2019](\d{3})", "$1")
    by_commas = text.str.contains(r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$")
    by_points = text.str.contains(r"^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$")
    one_mark = text.str.count_matches("[.,]") == 1
    return (
        pl.when(by_commas & (~one_mark | (decimal == ".")))
        .then(text.str.replace_all(",", ""))
        .when(by_commas & (decimal is None))
        .then(None)
        .when(by_points & (~one_mark | (decimal == ",")))
        .then(text.str.replace_all(r"\.", "").str.replace(",", "."))
        .otherwise(text.str.replace(",", "."))
        .cast(pl.Float64, strict=False)
    )


def beliefs(column: pl.Series, ends: tuple[float, float]) -> Floats:
    """On the scale from 0 to 1. A cell such as `60%` names its own scale."""
    low, high = ends
    parsed = numbers(column, None)
    scaled = parsed if ends == (0, 1) else (parsed - low) / (high - low)
    if column.dtype != pl.String or np.isnan(parsed).sum() == column.null_count():
        return scaled
    # No scale reaches a thousand in practice, so here the comma of `1,000` is a decimal one.
    marked = column.str.replace(",", ".").str.strip_chars()
    percent = numbers(marked.str.extract(r"^(.*)%$"), None) / 100
    rest = (numbers(marked, None) - low) / (high - low) if abs(high) < 1000 else np.nan
    return np.where(np.isnan(parsed), np.where(np.isnan(percent), rest, percent), scaled)


def with_bad_cells(parsed: Floats, column: pl.Series) -> Column:
    """The numbers, with the original text where it made none, so that the rejection can quote it."""
    unread = ~np.isfinite(parsed)
    if unread.sum() == column.null_count():
        return parsed
    text = column.cast(pl.String)
    bad = unread & ~text.str.strip_chars().str.to_lowercase().is_in(NOT_A_NUMBER).fill_null(True).to_numpy()
    if not bad.any():
        return parsed
    cells: list[Any] = parsed.tolist()
    for row, cell in zip(bad.nonzero()[0].tolist(), text.filter(bad).to_list(), strict=True):
        cells[row] = cell
    return cells
