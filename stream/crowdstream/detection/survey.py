"""The one pass over every label, and what it tells about each worker."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from crowdstream.crowd import NO_CLASS, SCALE, Crowd, Floats, Ints
from crowdstream.detection import speed
from crowdstream.detection.consensus import UNDECIDED_WEIGHT, Consensus, Skill, skills
from crowdstream.detection.drift import History, Turns, confirmed
from crowdstream.detection.style import Gap, Style
from crowdstream.detection.votes import Tally, Votes, others, ratio


@dataclass(frozen=True)
class Survey:
    """One entry a worker. Arrays of two columns have regular work first, then gold."""

    regular: Skill
    gold: Skill
    labels: Ints
    right: Floats
    """The share of gold answered rightly."""
    agreement: Floats
    """Over all labels that have peers; NaN if none has."""
    trusted_agreement: Floats
    """On regular work, with peers weighed by their skill."""
    rut: Floats
    """A log e-value for giving one class to regular tasks, whatever they show."""
    turns: Turns
    gaps: dict[str, Gap]
    speeds: speed.Speeds | None


def survey(crowd: Crowd, blocks: Iterable[Votes], consensus: Consensus) -> Survey:
    tally, history, habit = Tally(crowd.n_workers), History(crowd), _a_choice_of_each(crowd)
    style = Style(consensus.weight) if crowd.labels.lo.min() < SCALE else None
    for votes in blocks:
        marks = consensus.marks(votes)
        tally.add(votes, **marks._asdict())
        _add_counts(tally, votes, habit)
        _add_agreement(tally, votes, consensus.weight[votes.worker])
        history.add(votes, marks)
        if style:
            style.add(votes)
        if crowd.seconds is not None:
            speed.add(tally, votes, crowd.seconds[votes.rows])
    labels, (regular, gold) = tally["labels"].astype(np.int64), skills(tally)
    trusted_agreement = _mean_or_nan(tally["trusted_agreeing"][:, 0], tally["trusted_peers"][:, 0])
    # Someone who mostly agrees is not against the truth, though a run of rare classes can make them seem so.
    regular.value[(regular.value < 0) & (trusted_agreement > 0.1 + 1 / crowd.labels.n_classes)] = 0
    return Survey(
        regular=regular,
        gold=gold,
        labels=labels,
        right=ratio(tally["right"], labels)[:, 1],
        agreement=_mean_or_nan(tally["agreeing"].sum(axis=1), tally["compared"].sum(axis=1)),
        trusted_agreement=trusted_agreement,
        rut=_rut(tally),
        turns=confirmed(crowd, history.turns(labels.sum(axis=1)), consensus.weight),
        gaps=style.gaps() if style else {},
        speeds=None if crowd.seconds is None else speed.speeds(tally),
    )


def _a_choice_of_each(crowd: Crowd) -> Ints:
    """One class that each worker gave a regular task. For a worker in a rut, any will do."""
    choice = np.zeros(crowd.n_workers, np.intp)
    for tasks, _, labels in crowd.labels.blocks():
        regular = (crowd.answer[tasks] == NO_CLASS).repeat(labels.counts)
        choice[labels.worker[regular]] = labels.choice[regular]
    return choice


def _add_agreement(tally: Tally, votes: Votes, weight: Floats) -> None:
    peers = (votes.labels.counts - 1.0)[votes.task]
    tally.add(
        votes, compared=peers > 0, agreeing=ratio(others(votes.cell, votes.decided) * votes.decided, peers)
    )
    weight = weight * votes.decided
    same = others(votes.cell, weight) * votes.decided
    tally.add(votes, trusted_peers=others(votes.task, weight), trusted_agreeing=same)


def _add_counts(tally: Tally, votes: Votes, habit: Ints) -> None:
    tally.add(votes, labels=1, varied=votes.decided & (votes.choice != habit[votes.worker]))
    tally.add(votes, stake=np.where(votes.decided, votes.strength, UNDECIDED_WEIGHT))
    np.add.at(tally["right"].reshape(-1), votes.slot[votes.answered], 1.0 * votes.right)


def _mean_or_nan(total: Floats, count: Floats) -> Floats:
    return np.where(count > 1e-9, ratio(total, count), np.nan)


def _rut(tally: Tally) -> Floats:
    """Peers who agree on other classes show how often even a poor worker would have left their habit."""
    missed = ratio((tally["par"] - tally["gain"]) * tally["labels"], tally["stake"])[:, 0]
    evidence: Floats = 0.45 * missed - np.log(10) * tally["varied"][:, 0]
    return evidence.clip(0)
