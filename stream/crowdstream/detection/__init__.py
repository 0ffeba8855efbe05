"""Finds the workers, and the gold, that cannot be trusted.

`detect` is a pure function of a crowd, and the same under every method:

1. On a sample, learn whom to count as peers (`consensus`), minding that there may be rival `camps`.
2. In one pass over all labels, `survey` each worker's skill, `style`, `drift` and `speed`.
3. Weigh that evidence (`hypotheses`, `verdicts`), look for `collusion`, and write the `alerts`.
4. Check the `gold` itself against the workers who are left.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from crowdstream.crowd import Crowd, Floats
from crowdstream.detection import camps, collusion, gold, verdicts
from crowdstream.detection.alerts import Writer
from crowdstream.detection.consensus import Consensus, answer_chance, measure, settle, weight_of
from crowdstream.detection.hypotheses import Kind
from crowdstream.detection.survey import Survey, survey
from crowdstream.detection.votes import Votes, sample_of
from crowdstream.findings import NEVER, NO_GROUP, Finding, Findings, WorkerStatus

LEAST_LABELS_FOR_GROUPS = 60


def detect(crowd: Crowd) -> Findings:
    if not len(crowd.labels):
        return Findings.nothing(crowd.n_workers)
    sample, chance = sample_of(crowd), answer_chance(crowd)
    field = camps.Field(sample)
    skill, dispute = _peers(field, chance)
    undecided = dispute is not None and dispute.undecided
    seen = survey(crowd, Votes.blocks(crowd, sample), Consensus(weight_of(skill), chance))
    charges = verdicts.weigh(seen, undecided)
    rings = _rings(field, seen, charges, skill, undecided)
    status = np.where(crowd.trusted, WorkerStatus.OK, charges.status(rings)).astype(np.int8)
    alerts = list(Writer(crowd, seen, charges, rings).alerts())
    camp = np.zeros(crowd.n_workers, np.int8)
    if dispute and undecided:
        camp[:] = dispute.side
        status[(status == WorkerStatus.OK) & ~crowd.trusted] = WorkerStatus.UNPROVEN
        alerts.append(dispute.alert())
    alerts += _gold_alerts(sample, weight_of(skill) * (status >= WorkerStatus.UNPROVEN))
    return Findings(
        status=status,
        two_faced=(charges.likely_two_faced | (camp < 0)) & ~crowd.trusted,
        turned_at=np.where(charges.turned & ~crowd.trusted, seen.turns.order, NEVER).astype(np.int32),
        group=np.where(crowd.trusted, NO_GROUP, rings.group).astype(np.int32),
        agreement=seen.agreement.astype(np.float32),
        camp=camp,
        alerts=alerts,
    )


def _peers(field: camps.Field, chance: Floats) -> tuple[Floats, camps.Dispute | None]:
    """Each worker's skill on the sample, against the camp that the evidence favours."""
    sample = field.sample
    regular, on_gold = measure(sample, Consensus(np.ones(field.n_workers), chance))
    prior = on_gold.shrunk(1.0, 0.6**2)
    side = field.rivals(field.deepest_split(regular.shrunk(0.0, 0.5**2)))
    if side is None:
        skill = settle(sample, chance, prior, 2)
        side = field.rivals(np.where(skill < 0.3, -1, 1))
        if side is None:
            return skill, None
    dispute = camps.judge(sample, side, on_gold)
    return settle(sample, chance, prior * np.array([0.3, 1, 0])[dispute.side], 2), dispute


def _rings(
    field: camps.Field, seen: Survey, charges: verdicts.Charges, skill: Floats, undecided: bool
) -> collusion.Rings:
    asked, guess = seen.labels[:, 1], 1 / max(field.sample[0].n_classes, 2)
    gold_kappa = (asked * (seen.right - guess) / (1 - guess) + 3 * 0.85) / (asked + 3)
    standing = collusion.Standing(gold_kappa, charges.chances[:, Kind.TRAITOR] > 0.5)
    seeds = [1.0 * (skill < 0.35), weight_of(skill) ** 4]
    return collusion.find(field, standing, [] if undecided else seeds)


def _gold_alerts(sample: list[Votes], weight: Floats) -> Iterator[Finding]:
    yield from gold.unrepresentative(sample, weight)
    yield from gold.overexposed(sample[0].crowd)
    yield from gold.disputed(sample[0].crowd, weight > 0.4)
