"""Amazon Mechanical Turk's batch results. It has no standard place for gold: `--gold-column` names one."""

from __future__ import annotations

from collections.abc import Iterator

import polars as pl

from crowdstream.events.table import Table
from crowdstream.files import layout
from crowdstream.files.answers import Answers
from crowdstream.files.sheet import Sheet

TITLE = "MTurk batch results"
NAMES = ("HITId", "WorkerId", "AssignmentId", "AssignmentStatus")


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
    questions = {name: {"label": key} for name, key in sheet.after("Answer.").items()}
    frames = sheet.select(*layout.readings(sheet, known, questions))
    return Answers(sheet.origin, sheet.separator, "month-first").labels(frames)
