"""Label Studio's JSON export. Each `from_name` is a question; predictions and drafts are not votes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import msgspec

from crowdstream.events.table import Table
from crowdstream.files.formats._nested import Response, rows_of, tables
from crowdstream.files.jsontext import UNREADABLE
from crowdstream.files.sheet import LINE, Sheet

TITLE = "a Label Studio export"
NAMES = ("id", "annotations")
KINDS = ("choices", "rating", "number", "taxonomy")
"""The controls whose results are read."""


class _Result(msgspec.Struct):
    from_name: str = ""
    value: dict[str, Any] | None = None


class Annotation(msgspec.Struct):
    id: Any = None
    task: Any = None
    completed_by: Any = None
    result: list[_Result] | None = None
    was_cancelled: bool | None = None
    ground_truth: bool | None = None
    created_at: Any = None
    updated_at: Any = None
    lead_time: Any = None

    def response(self, line: int, task: Any) -> Response:
        fields = {"task": task, "worker": id_of(self.completed_by), "id": self.id, "seconds": self.lead_time}
        response = Response(line, {**fields, "time": self.updated_at or self.created_at})
        response.expert = bool(self.ground_truth)
        if self.was_cancelled:
            response.no_vote = "the annotator skipped the task"
            return response
        for result in self.result or []:
            response.answer(result.from_name, _answer(result.value or {}))
        if not response.answers:
            response.no_vote = f"the annotation holds no {', '.join(KINDS[:-1])} or {KINDS[-1]}"
        return response


def id_of(thing: Any) -> Any:
    """Users and tasks come as an id, or as an object whose other fields are not ours to keep."""
    found = thing.get("id", thing.get("email")) if isinstance(thing, dict) else thing
    return found if isinstance(found, str | int | float) else None


def _answer(value: dict[str, Any]) -> Any:
    answer = next((value[kind] for kind in KINDS if kind in value), None)
    if isinstance(answer, list):
        return [" > ".join(map(str, choice)) if isinstance(choice, list) else choice for choice in answer]
    return None if isinstance(answer, dict) else answer


def recognises(sheet: Sheet) -> bool:
    return sheet.has(*NAMES) and not sheet.has("action") and not sheet.origin.options.columns()


def read(sheet: Sheet) -> Iterator[Table]:
    return tables(_responses(sheet), sheet.origin)


def _responses(sheet: Sheet) -> Iterator[Response]:
    for row in rows_of(sheet, NAMES):
        try:
            annotations = msgspec.json.decode(str(row["annotations"] or "[]"), type=list[Annotation])
        except UNREADABLE as error:
            sheet.origin.reject(
                row[LINE], f"the annotations of task {row['id']!s:.40} are unreadable: {error}"
            )
        else:
            yield from (annotation.response(row[LINE], row["id"]) for annotation in annotations)
