"""Label Studio's webhooks: one body as it is posted, or a file of them.

A body's `project` holds a token and a password. Only the names of its questions are read from it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from crowdstream.events.table import Stream, Table
from crowdstream.files.formats._nested import Response, rows_of, tables
from crowdstream.files.formats.label_studio import KINDS, Annotation, id_of
from crowdstream.files.jsontext import UNREADABLE
from crowdstream.files.options import ALL_QUESTIONS, ReadOptions
from crowdstream.files.origin import Origin
from crowdstream.files.sheet import LINE, Sheet

TITLE = "Label Studio webhooks"
NAMES: tuple[str, ...] = ()
_PARTS = ("annotation", "annotations", "task", "project")
_ACTIONS = ("ANNOTATION_CREATED", "ANNOTATIONS_CREATED", "ANNOTATION_UPDATED", "ANNOTATIONS_DELETED")

Event = dict[str, Any]


class _Hook(msgspec.Struct):
    action: str
    annotation: Annotation | list[Annotation] | None = None
    annotations: list[Annotation] | None = None
    task: Any = None
    project: Any = None

    def responses(self, line: int) -> Iterator[Response]:
        given = self.annotation or self.annotations or []
        for annotation in given if isinstance(given, list) else [given]:
            if self.action == "ANNOTATIONS_DELETED":
                yield Response(line, {"id": annotation.id}, replaces=True)
            else:
                response = annotation.response(
                    line, id_of(self.task if annotation.task is None else annotation.task)
                )
                response.replaces = self.action == "ANNOTATION_UPDATED" and annotation.id is not None
                yield response

    def questions(self) -> list[str]:
        controls = self.project.get("parsed_label_config") if isinstance(self.project, dict) else None
        if not isinstance(controls, dict):
            return []
        kinds = {name: control.get("type") for name, control in controls.items() if isinstance(control, dict)}
        return [name for name, kind in kinds.items() if str(kind).lower() in KINDS]


def label_studio_events(
    body: bytes, question: str | None = None, project: str | None = None
) -> tuple[list[Event], list[Event]]:
    """The label events and the gold events of one webhook. Other actions than on annotations give none.

    The events are still to be checked, as any others are. No error quotes the body.
    """
    origin = Origin("the webhook", "labels", ReadOptions(question=question, project=project), is_file=False)
    try:
        hook = msgspec.json.decode(body, type=_Hook)
    except UNREADABLE as error:
        raise origin.error(f"this is not a Label Studio webhook ({error})") from None
    events: dict[Stream, list[Event]] = {"labels": [], "gold": []}
    home = {} if project is None else {"project": project}
    for table in _tables([(0, hook)], origin):
        events[table.stream] += (_as_json(home | table.row(row)) for row in range(table.size))
    return events["labels"], events["gold"]


def _as_json(event: Event) -> Event:
    """With the types that a producer would send, where a table has text and floats."""
    if isinstance(event.get("time"), float):
        event["time"] = int(event["time"])
    return {**event, "deleted": True} if "deleted" in event else event


def recognises(sheet: Sheet) -> bool:
    return sheet.has("action") and any(map(sheet.has, _PARTS[:2])) and not sheet.origin.options.columns()


def read(sheet: Sheet) -> Iterator[Table]:
    return _tables(_hooks(sheet), sheet.origin)


def _hooks(sheet: Sheet) -> Iterator[tuple[int, _Hook]]:
    for row in rows_of(sheet, ["action"], _PARTS):
        try:
            parts = {name: msgspec.json.decode(str(row[name])) for name in _PARTS if row.get(name)}
            hook = msgspec.convert({"action": row["action"], **parts}, _Hook)
        except UNREADABLE as error:
            sheet.origin.reject(row[LINE], f"not a Label Studio webhook ({error})")
            continue
        if hook.action not in _ACTIONS:
            sheet.origin.reject(row[LINE], "the webhook is not about an annotation", "no_vote")
        yield row[LINE], hook


def _tables(hooks: Iterable[tuple[int, _Hook]], origin: Origin) -> Iterator[Table]:
    responses: list[Response] = []
    offered: set[str] = set()
    latest = ""
    for line, hook in hooks:
        if hook.action in _ACTIONS:
            offered.update(hook.questions())
            for response in hook.responses(line):
                # A deletion has no time, and must follow every annotation before it. All are ISO 8601 in UTC.
                latest = max(latest, str(response.fields.setdefault("time", latest) or ""))
                responses.append(response)
    unnamed = not offered and not any(response.answers for response in responses)
    if unnamed and origin.options.question == ALL_QUESTIONS and any(r.replaces for r in responses):
        raise origin.error("a deletion does not say which questions it is for; name one question")
    return tables(responses, origin, offered)
