"""Finds the workers, and the gold, that cannot be trusted."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from crowdstream.crowd import Crowd
from crowdstream.detection import consensus, hypotheses
from crowdstream.detection.votes import Votes
from crowdstream.findings import Findings, WorkerStatus


def detect(crowd: Crowd) -> Findings:
    findings = Findings.nothing(crowd.n_workers)
    if not len(crowd.labels) or crowd.labels.n_classes < 2:
        return findings
    blocks = list(Votes.blocks(crowd))
    agreed = consensus.Consensus(np.ones(crowd.n_workers), consensus.answer_chance(crowd))
    for _ in range(3):
        regular, gold = consensus.measure(blocks, agreed)
        agreed = replace(agreed, weight=consensus.weights(regular, gold.shrunk(1, 0.4)))
    chances = hypotheses.posterior(hypotheses.bayes_factors(gold, regular))
    statuses = np.array([WorkerStatus.OK, WorkerStatus.SPAMMER, WorkerStatus.INVERTED, 1, 1, 1], np.int8)
    sure = (chances.max(axis=1) > 0.98) & ~crowd.trusted
    status = np.where(sure, statuses[chances.argmax(axis=1)], findings.status)
    return replace(findings, status=status, two_faced=status == WorkerStatus.SUSPECT)
