"""Two sets of workers who each agree among themselves and not with the other, and which to believe.

Attackers who are honest on gold and consistent on regular work look just like honest workers. Being a clear
minority counts against them; otherwise only audits, or a difference from their own gold, can tell.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crowdstream.crowd import NO_CLASS, Bools, Crowd, Floats, Ints
from crowdstream.detection import style
from crowdstream.detection.consensus import Skill, class_chance
from crowdstream.detection.votes import TINY, Tally, Votes, others, rarity, ratio, totals
from crowdstream.findings import Finding

CLEAR_MINORITY = 0.365
"""A camp with less than this share of the two camps' workers is taken to be the dishonest one."""

# Evidence is counted in audits: one that clearly sides with a camp is worth 1.
DECISIVE = 4
CONTRADICTED_MAJORITY_WORTH = 1.5
TWO_FACED_WORTH = 6
MOST_GOLD_WORTH = 12


class Affinity(NamedTuple):
    """Each worker's agreement with a set of workers. `excess / mass` is a kappa: 0 by chance, 1 at most."""

    excess: Floats
    mass: Floats
    z: Floats

    def pooled(self, workers: Bools) -> float:
        return float(self.excess[workers].sum() / max(self.mass[workers].sum(), TINY))


class Field:
    """The sample's regular labels, each weighed by how rare its class is for its worker.

    So two workers who both favour a class do not seem to agree on that account.
    """

    def __init__(self, sample: list[Votes]) -> None:
        self.sample, self.n_workers = sample, sample[0].crowd.n_workers
        slot, choice = (np.concatenate([getattr(v, name) for v in sample]) for name in ("slot", "choice"))
        stake = rarity(slot, choice) * np.concatenate([v.decided & ~v.gold for v in sample])
        self.stakes = np.split(stake, np.cumsum([len(votes) for votes in sample[:-1]], dtype=int))
        self.chance = class_chance(totals(choice, stake, sample[0].n_classes))

    def affinity(self, members: Floats | Bools) -> Affinity:
        tally = Tally(self.n_workers)
        for votes, stake in zip(self.sample, self.stakes, strict=True):
            pull, chance = stake * members[votes.worker], self.chance[votes.choice]
            peers = stake * others(votes.task, pull)
            excess = stake * others(votes.cell, pull) - chance * peers
            tally.add(votes, excess=excess, mass=peers * (1 - chance), noise=excess**2)
        excess = tally["excess"][:, 0]
        return Affinity(excess, tally["mass"][:, 0], ratio(excess, np.sqrt(tally["noise"][:, 0]) + 1e-6))

    def deepest_split(self, start: Floats, rounds: int = 5) -> Ints:
        """Each worker's side, by power iteration on agreement, centred within each task."""
        lean = _unit(_unit(start - start.mean()) + 0.3 * np.random.default_rng(0).normal(size=len(start)))
        for _ in range(rounds):
            drawn = np.zeros(self.n_workers)
            for votes, stake in zip(self.sample, self.stakes, strict=True):
                pull = stake * lean[votes.worker]
                pull -= stake * ratio(totals(votes.task, pull), totals(votes.task, stake))[votes.task]
                agreeing = others(votes.cell, pull) + self.chance[votes.choice] * pull
                np.add.at(drawn, votes.worker, stake * agreeing)
            lean = _unit(np.tanh(_unit(drawn) + 0.3 * lean))
        return np.where(lean > 0, 1, -1)

    def rivals(self, side: Ints) -> Ints | None:
        """The camps that a rough split settles into, with 0 for workers in neither; or None if it fails."""
        for most_kinship, least_z in ((0.75, 1.0), (0.5, 1.0), (0.35, 2.0)):
            ours, theirs = self.affinity(side > 0), self.affinity(side < 0)
            unity = np.sqrt(np.maximum([ours.pooled(side > 0), theirs.pooled(side < 0)], 0))
            if unity.min() < 0.1 or ours.pooled(side < 0) > most_kinship * unity.prod():
                return None
            nearer = ratio(ours.excess, ours.mass) / unity[0] > ratio(theirs.excess, theirs.mass) / unity[1]
            side = np.where(nearer, 1, -1) * (np.where(nearer, ours.z, theirs.z) >= least_z)
        return side if min((side > 0).sum(), (side < 0).sum()) >= 2 else None


def _unit(vector: Floats) -> Floats:
    return ratio(vector, float(np.sqrt(vector @ vector / len(vector))))


@dataclass(frozen=True)
class Dispute:
    side: Ints
    """1 for the camp that the evidence favours, -1 for the other, 0 for workers in neither."""
    margin: float
    audits: tuple[int, int]
    """How many audits side with each camp."""

    @property
    def undecided(self) -> bool:
        return self.margin < DECISIVE

    def alert(self) -> Finding:
        sizes = [int((self.side == sign).sum()) for sign in (1, -1)]
        sentence = (
            f"Two camps, of {sizes[0]} and {sizes[1]} workers, contradict each other on regular work, and"
            f" nothing yet shows which is honest ({self.audits[0]} audits side with the first and"
            f" {self.audits[1]} with the second), so have an expert answer the suggested audits."
        )
        return Finding("audits_needed", sentence, {"camp_sizes": sizes, "audits_for": list(self.audits)})


def judge(sample: list[Votes], side: Ints, gold: Skill) -> Dispute:
    crowd, shifted = sample[0].crowd, style.shifted(sample)
    leaning = _audit_leanings(crowd, side)
    questions = min(int(np.count_nonzero((crowd.answer != NO_CLASS) & ~crowd.audit)), MOST_GOLD_WORTH)
    margin = float(leaning.sum())
    for sign in (1, -1):
        two_faced = shifted[side == sign].mean() > 0.5 or _in_step(sample, side == sign)
        margin += sign * questions * _better_on_gold(gold, side == sign, side == -sign)
        margin -= sign * TWO_FACED_WORTH * bool(two_faced)
    margin += _size_worth(side, margin)
    sign = 1 if margin >= 0 else -1
    return Dispute(
        sign * side, abs(margin), (int((sign * leaning > 0).sum()), int((sign * leaning < 0).sum()))
    )


def _size_worth(side: Ints, other_evidence: float) -> float:
    """A clear majority decides, but only while nothing speaks against it."""
    lead = float(side.sum() / np.count_nonzero(side))
    if (1 - abs(lead)) / 2 >= CLEAR_MINORITY:
        return lead
    return math.copysign(DECISIVE if lead * other_evidence >= 0 else CONTRADICTED_MAJORITY_WORTH, lead)


def _better_on_gold(gold: Skill, camp: Bools, rival: Bools) -> bool:
    """Whether the camp has, beyond doubt, over one and a half times the rival's skill on gold."""
    precision = 1 / (gold.variance + 0.01)
    variance = [1 / precision[workers].sum() for workers in (camp, rival)]
    ours, theirs = (np.average(gold.value[workers], weights=precision[workers]) for workers in (camp, rival))
    return bool(ours > 0 and ours / 1.5 - theirs > 2.5 * np.sqrt(variance[0] / 1.5**2 + variance[1]))


def _in_step(sample: list[Votes], camp: Bools) -> bool:
    """Whether workers who often differ on gold hardly ever do on regular work."""
    shared, differing = np.zeros(2), np.zeros(2)
    for votes in sample:
        member = camp[votes.worker]
        mates = others(votes.task, member)
        counted = member & (mates > 0)
        shared += totals(votes.gold, counted, 2)
        differing += totals(votes.gold, counted * (1 - ratio(others(votes.cell, member), mates)), 2)
    regular, gold = ratio(differing, shared)
    return bool(differing[1] >= 10 and regular < gold / 4)


def _audit_leanings(crowd: Crowd, side: Ints) -> Floats:
    """For each audit that one camp got right and the other wrong: up to 1 for the first, or -1."""
    votes = Votes.of_tasks(crowd, np.flatnonzero(crowd.audit & (crowd.answer != NO_CLASS)))
    sides, score = side[votes.worker] * votes.decided, np.where(votes.right, 1, -1)
    ours, theirs = (totals(votes.task, score * (sides == sign)) for sign in (1, -1))
    return (ours * theirs < 0) * ratio(ours - theirs, totals(votes.task, sides != 0))
