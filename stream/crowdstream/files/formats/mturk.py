"""Amazon Mechanical Turk's batch results. It has no standard place for gold: `--gold-column` names one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import msgspec
import polars as pl

from crowdstream.events.table import Table
from crowdstream.files import layout
from crowdstream.files.answers import Answers
from crowdstream.files.formats._nested import Response, tables
from crowdstream.files.jsontext import UNREADABLE
from crowdstream.files.sheet import LINE, Fields, Sheet

TITLE = "MTurk batch results"
NAMES = ("HITId", "WorkerId", "AssignmentId", "AssignmentStatus")
_PREFIX = "Answer."


def recognises(sheet: Sheet) -> bool:
    return sheet.has("HITId", "WorkerId")


def read(sheet: Sheet) -> Iterator[Table]:
    rejected = sheet.word("AssignmentStatus") == "rejected"
    known = {
        "task": sheet.find("HITId"),
        "worker": sheet.find("WorkerId"),
        "time": sheet.find("SubmitTime"),
        "seconds": sheet.find("WorkTimeInSeconds"),
        "no_vote": pl.when(rejected).then(pl.lit("the requester rejected the assignment")),
    }
    form = sheet.find(f"{_PREFIX}taskAnswers")
    if form and sheet.origin.options.label_column is None:
        return tables(_forms(sheet, layout.readings(sheet, {**known, "label": form})[0]), sheet.origin)
    questions = {name: {"label": key} for name, key in sheet.after(_PREFIX).items()}
    frames = sheet.select(*layout.readings(sheet, known, questions))
    return Answers(sheet.origin, sheet.separator, "month-first").labels(frames)


def _forms(sheet: Sheet, fields: Fields) -> Iterator[Response]:
    """A `crowd-form` puts all its answers in one cell, as JSON."""
    for block in sheet.select(fields):
        for row in block.iter_rows(named=True):
            line, form, no_vote = row.pop(LINE), row.pop("label"), row.pop("no_vote")
            try:
                pages = [] if no_vote else msgspec.json.decode(str(form), type=list[dict[str, Any]])
            except UNREADABLE:
                sheet.origin.reject(line, f"{_PREFIX}taskAnswers is not a valid JSON list of objects")
                continue
            response = Response(line, row, no_vote=no_vote)
            for name, value in (answer for page in pages for answer in page.items()):
                response.answer(name, _choice(value))
            yield response


def _choice(value: Any) -> Any:
    """A classifier gives `label` or `labels`; radio buttons and checkboxes give true or false for each."""
    if not isinstance(value, dict):
        return value
    return value.get("label", value.get("labels")) or [name for name, on in value.items() if on is True]
