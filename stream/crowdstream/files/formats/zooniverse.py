"""Zooniverse's classification export. Where it mixes workflows, a question is named `WORKFLOW/TASK`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from crowdstream.events.table import Table
from crowdstream.files.formats._nested import Response, rows_of, tables
from crowdstream.files.jsontext import UNREADABLE
from crowdstream.files.sheet import LINE, Sheet

TITLE = "a Zooniverse export"
NAMES = ("subject_ids", "user_name", "annotations")
_OPTIONAL = ("workflow_id", "created_at", "gold_standard", "metadata")


class _Metadata(msgspec.Struct):
    started_at: str | None = None
    finished_at: str | None = None


def recognises(sheet: Sheet) -> bool:
    return sheet.has(*NAMES)


def read(sheet: Sheet) -> Iterator[Table]:
    found: list[tuple[Any, Response]] = []
    for row in rows_of(sheet, NAMES, _OPTIONAL):
        try:
            found.append((row.get("workflow_id"), _response(row)))
        except UNREADABLE:
            sheet.origin.reject(row[LINE], "annotations is not a valid JSON list of objects")
    if len({workflow for workflow, _ in found}) > 1:
        for workflow, response in found:
            response.answers = {f"{workflow}/{name}": value for name, value in response.answers.items()}
    return tables((response for _, response in found), sheet.origin)


def _response(row: dict[str, Any]) -> Response:
    # Anonymous users have no user_id, but each has a name of their own.
    fields = {"task": row["subject_ids"], "worker": row["user_name"], "time": row.get("created_at")}
    with suppress(*UNREADABLE):
        metadata = msgspec.json.decode(str(row.get("metadata")), type=_Metadata)
        fields |= {"started": metadata.started_at, "finished": metadata.finished_at}
    response = Response(row[LINE], fields, expert=str(row.get("gold_standard")).lower() in ("true", "t", "1"))
    for annotation in msgspec.json.decode(str(row["annotations"]), type=list[dict[str, Any]]):
        _add(response, annotation)
    return response


def _add(response: Response, annotation: dict[str, Any]) -> None:
    """Takes questions, combinations of them, drop-downs and surveys. Drawings hold no class."""
    name, value = str(annotation.get("task")), annotation.get("value")
    if not isinstance(value, list):
        response.answer(name, None if isinstance(value, dict) else value)
        return
    choices = []
    for part in value:
        if isinstance(part, dict) and "task" in part:
            _add(response, part)
        else:
            choices.append(part.get("choice", part.get("label")) if isinstance(part, dict) else part)
    response.answer(name, [choice for choice in choices if isinstance(choice, str | int | float)])
