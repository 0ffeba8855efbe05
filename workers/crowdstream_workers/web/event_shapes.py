"""Events as the OpenAPI description shows them. `crowdstream.events` decides what is valid."""

from __future__ import annotations

from typing import Annotated, Literal, Required, TypedDict

import msgspec
from msgspec import Meta

from crowdstream.views.tasks import Share

ClassName = str | int | float | bool | list[str]
Id = str | int


class _Event(TypedDict, total=False):
    project: Annotated[Id, Meta(description="By default, the one in the query.")]
    time: Annotated[
        int | str, Meta(description="Epoch milliseconds or ISO 8601. By default, Kafka's timestamp.")
    ]


class LabelEvent(_Event, total=False):
    """A task, a worker, and `label`, `p`, or `lo` and `hi`. A deletion may give an `id` alone."""

    task: Id
    worker: Id
    label: ClassName
    lo: Annotated[Share, Meta(description="The least belief in `label`; without one, in class 1 against 0.")]
    hi: Share
    p: Annotated[Share, Meta(description="Stands for `lo` and `hi` at once.")]
    confidence: Annotated[Share, Meta(description="The belief in `label`.")]
    id: Id
    seconds: Annotated[float, Meta(description="Work time.")]
    deleted: bool


class AnswerEvent(_Event, total=False):
    task: Required[Id]
    label: ClassName
    also: list[ClassName]
    kind: Literal["gold", "audit"]
    deleted: bool


class RulingEvent(_Event):
    worker: Id
    ruling: Literal["exclude", "trust", "none"]


class NewSettings(msgspec.Struct, forbid_unknown_fields=True):
    """One that is left out returns to its default."""

    target: float | None = None
    min_labels: int | None = None
    max_labels: int | None = None


class SettingsEvent(_Event):
    settings: NewSettings


LABEL_EVENTS = (LabelEvent,)
GOLD_EVENTS = (AnswerEvent, RulingEvent, SettingsEvent)
