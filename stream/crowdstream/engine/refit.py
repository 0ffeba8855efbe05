"""The slow speed: everything worked out afresh from a snapshot. A pure function, safe on any thread."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from crowdstream import detection, methods, reliability, routing
from crowdstream.crowd import Floats, Ints
from crowdstream.engine.snapshot import Snapshot, arrange
from crowdstream.engine.workers import WorkerTable
from crowdstream.findings import Finding, WorkerStatus
from crowdstream.methods.base import Fit, Options


@dataclass(frozen=True)
class Refit:
    fit: Fit
    classes: list[str]
    tasks: Ints
    """The store's code for each task of the fit."""
    worker_codes: Ints
    """The same for its workers."""
    workers: WorkerTable
    alerts: list[Finding]
    audit_priority: Floats
    difficulty: Floats
    rows_read: int
    rows_needed: Ints | None
    time: int


def refit(snapshot: Snapshot, method: str, options: Options) -> Refit:
    crowd, tasks, workers, excluded, mixed, needed = arrange(snapshot)
    figures = reliability.worker_figures(crowd)
    if len(excluded):
        counts = np.ones(crowd.n_workers, bool)
        counts[excluded] = False
        crowd = crowd.where(counts[crowd.labels.worker])
    findings = detection.detect(crowd)
    fit = methods.load(method)(crowd, findings, options)
    status = findings.status.copy()
    status[excluded] = WorkerStatus.EXCLUDED
    return Refit(
        *(fit, list(crowd.classes), tasks, workers),
        WorkerTable(list(crowd.workers), status, {**figures, "agreement": findings.agreement}),
        findings.alerts + ([_mixed_classes(mixed)] if mixed else []),
        routing.audit_priority(crowd, findings, fit.scores),
        reliability.difficulty(crowd.labels, crowd.answer, figures["expertise"]).astype(np.float32),
        *(len(snapshot.rows), needed, snapshot.time),
    )


def _mixed_classes(others: list[str]) -> Finding:
    sentence = (
        'Some labels give a belief with no class, which means class "1" against "0", but the project also '
        f"has other classes, such as {others[0]!r}. Add `label` to those beliefs, or rename the classes."
    )
    return Finding("mixed_classes", sentence, {"other_classes": others[:20]})
