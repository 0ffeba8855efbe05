"""The alerts that hold, and those lately cleared."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Annotated, Any, Literal, TypedDict, cast

from msgspec import Meta

from crowdstream.engine.project import Project
from crowdstream.views.labels import Time
from crowdstream.views.paging import Name, Order, Page, Paged

State = Literal["raised", "cleared"]


class Alert(TypedDict):
    id: str
    state: State
    project: str
    kind: str
    worker: str | None
    time: Time
    evidence: Annotated[dict[str, Any], Meta(description="Figures, and a `sentence` that a person can read.")]


class AlertQuery(Paged, kw_only=True, frozen=True):
    state: Annotated[State, Meta(description="Only the latest cleared alerts are remembered.")] = "raised"
    kind: Name | None = None
    worker: Name | None = None
    sort: Literal["time", "kind", "worker"] = "time"
    order: Order = "desc"


def alert_list(project: Project, query: AlertQuery) -> Page[Alert]:
    matching = [
        alert
        for alert in (raised(project) if query.state == "raised" else cleared(project))
        if query.kind in (None, alert["kind"]) and query.worker in (None, alert["worker"])
    ]
    # Alerts about no worker concern everyone, so they lead their ties.
    matching.sort(key=lambda alert: alert["worker"] is not None)
    blank = "" if query.sort == "worker" else 0
    matching.sort(key=lambda alert: alert[query.sort] or blank, reverse=query.order == "desc")
    return {"total": len(matching), "items": matching[query.span]}


def raised(project: Project) -> Iterable[Alert]:
    return cast(Iterable[Alert], project.alerts.open.values())


def cleared(project: Project) -> Iterable[Alert]:
    latest = {alert["id"]: alert for alert in project.alerts.recent}
    return cast(Iterable[Alert], [alert for alert in latest.values() if alert["state"] == "cleared"])


def about(project: Project, workers: Iterable[str]) -> dict[str, list[Alert]]:
    """The alerts that hold about each of these workers."""
    found: dict[str, list[Alert]] = {worker: [] for worker in workers}
    for alert in raised(project):
        if alert["worker"] in found:
            found[alert["worker"]].append(alert)
    return found
