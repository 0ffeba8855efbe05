"""The default method: a vote weighted by each worker's accuracy, learned from gold and from peers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from crowdstream.crowd import NO_CLASS, SCALE, Crowd, Floats, Labels
from crowdstream.findings import Findings
from crowdstream.methods.base import Fit, Options, Scores


@dataclass(frozen=True)
class _Vote:
    weight: Floats

    def weights(self, labels: Labels) -> Floats:
        floor = SCALE // labels.n_classes
        strength = ((labels.lo + labels.hi) / 2 - floor) / max(SCALE - floor, 1)
        return np.round(self.weight[labels.worker] * np.sqrt(np.maximum(strength, 0)) * 1024) / 1024

    def shares(self, labels: Labels) -> Floats:
        k = labels.n_classes
        sums = np.bincount(labels.task * k + labels.choice, self.weights(labels), labels.n_tasks * k)
        sums = sums.reshape(-1, k)
        odds = np.exp(sums - sums.max(axis=1, keepdims=True))
        shares: Floats = odds / odds.sum(axis=1, keepdims=True)
        return shares

    def score(self, labels: Labels) -> Scores:
        shares = self.shares(labels)
        top = shares.max(axis=1)
        tied = (shares == top[:, None]).sum(axis=1) > 1
        return Scores(np.where(tied, NO_CLASS, shares.argmax(axis=1)), top, labels.counts)


def fit(crowd: Crowd, findings: Findings, options: Options) -> Fit:
    labels, size = crowd.labels, crowd.n_workers + 1
    rivals = max(labels.n_classes - 1, 1)
    model = _Vote(np.ones(size))
    for _ in range(2):
        truth = np.where(crowd.answer == NO_CLASS, model.score(labels).choice, crowd.answer)
        right = np.bincount(labels.worker, np.repeat(truth, labels.counts) == labels.choice, size)
        accuracy = (right + 3) / (np.bincount(labels.worker, minlength=size) + 4)
        model = _Vote(np.log(rivals * accuracy / (1 - accuracy)))
    return Fit(model, model.score(labels))
