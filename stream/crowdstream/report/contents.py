"""What a report holds: the answers that the dashboard would get from the API, within a fixed budget."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from crowdstream.engine.project import Project
from crowdstream.engine.verdicts import standing_tasks
from crowdstream.views import alerts, changes, explain, history, projects, queues, workers
from crowdstream.views.paging import InProject, Page, Paged, window
from crowdstream.views.tasks import Task

MOST_PROJECTS = 20
QUEUE_TASKS = 50
# The projects share each of the rest.
MOST_TASKS = 5_000
MOST_VOTES = 40_000
SAMPLE_TASKS, SAMPLE_VOTES = 1_000, 8_000
"""When not all tasks fit. A larger part would still lack the task that a reader looks for."""
MOST_WORKERS = 300
MOST_ALERTS = 500
HISTORY_LABELS = 90_000
"""About how many labels of each kind are read for the workers' histories."""


def collect(every: Sequence[Project]) -> dict[str, Any]:
    largest = projects.ranked(every, projects.ProjectQuery(sort="label_events", order="desc"))[:MOST_PROJECTS]
    return {"total": len(every), "projects": [_project(each, len(largest)) for each in largest]}


def _project(project: Project, sharers: int) -> dict[str, Any]:
    size = min(QUEUE_TASKS, SAMPLE_TASKS // sharers // 5)
    waiting = {
        "labels": queues.label_queue(project, queues.LabelQueueQuery(limit=size)),
        "experts": queues.expert_queue(project, Paged(limit=size)),
        "audits": queues.audit_queue(project, queues.AuditQueueQuery(limit=size)),
        "random": queues.audit_queue(project, queues.AuditQueueQuery(limit=size, by="random")),
    }
    rows = workers.sample_by_status(project.workers.status, MOST_WORKERS // sharers)
    raised = alerts.alert_list(project, alerts.AlertQuery(limit=MOST_ALERTS // sharers))["items"]
    return {
        "summary": projects.summary(project, InProject()),
        "changes": changes.changes(project, InProject()),
        "plot": workers.plot(project, workers.MOST_DOTS // sharers),
        "alerts": [*raised, *islice(alerts.cleared(project), MOST_ALERTS // sharers)],
        "queues": waiting,
        "workers": history.worker_details(project, rows, HISTORY_LABELS // sharers // max(len(rows), 1)),
        "tasks": _tasks(project, list(waiting.values()), sharers),
    }


def _tasks(project: Project, waiting: list[Page[Task]], sharers: int) -> list[explain.TaskDetail]:
    """All of them; or else those in the queues, then a fair sample of the rest while the budgets last."""
    tasks, most_votes, log = standing_tasks(project), SAMPLE_VOTES // sharers, project.store.log
    if len(tasks) <= MOST_TASKS // sharers and len(log) <= MOST_VOTES // sharers:
        return explain.task_details(project, tasks, slice(0, len(log)))
    ids = project.store.tasks
    queued = dict.fromkeys(ids.find([task["task"] for page in waiting for task in page["items"]]).tolist())
    sample = tasks[window(ids.hashes[tasks], slice(0, SAMPLE_TASKS // sharers))]
    tasks = np.array(list(queued | dict.fromkeys(sample.tolist()))[: SAMPLE_TASKS // sharers], np.int64)
    each = most_votes // max(len(queued), 20)
    affordable = np.minimum(log.by_task().count(tasks), each).cumsum().searchsorted(most_votes, "right")
    return explain.task_details(project, np.sort(tasks[:affordable]), slice(0, each))
