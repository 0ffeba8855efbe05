"""Label Studio's CSV and JSON-MIN exports: a row an annotation, with input and answers in like columns."""

from __future__ import annotations

from collections.abc import Iterator

import polars as pl

from crowdstream.events.table import Table
from crowdstream.files import layout
from crowdstream.files.answers import Answers
from crowdstream.files.frames import as_text
from crowdstream.files.sheet import Sheet

TITLE = "a flat Label Studio export"
NAMES = ("id", "annotator", "annotation_id", "lead_time", "created_at", "updated_at", "agreement")


def recognises(sheet: Sheet) -> bool:
    return sheet.has(*NAMES[:4])


def read(sheet: Sheet) -> Iterator[Table]:
    known = {
        "task": sheet.find("id"),
        "worker": sheet.find("annotator"),
        "id": sheet.find("annotation_id"),
        "seconds": sheet.find("lead_time"),
        "time": sheet.find("updated_at", "created_at"),
    }
    ours = set(map(sheet.find, NAMES))
    questions = {
        sheet.title(key): {"label": key} for key in sheet.keys if key not in ours and sheet.title(key)
    }
    frames = sheet.select(*layout.readings(sheet, known, questions))
    return Answers(sheet.origin, sheet.separator).labels(map(_unwrapped, frames))


def _unwrapped(rows: pl.DataFrame) -> pl.DataFrame:
    """Several choices come as `{"choices": [...]}`, and a rating as `[{"rating": 4}]`."""
    if "label" not in rows.columns:
        return rows
    wrapped = r'^\[?\{\s*"(?:choices|rating|number)":\s*(\[.*\]|[-+.\deE]+)\s*\}\]?$'
    return rows.with_columns(as_text(rows["label"]).str.replace(wrapped, "$1"))
