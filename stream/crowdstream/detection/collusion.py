"""Workers who agree with one another far more than their skill explains: they collude, or copy.

Two workers who each reach a kappa of `k` with outsiders, who reach `u` among themselves, should reach
`k * k / u` with each other. Small rings show in the pairs that share many tasks. Large rings show as a
group, even where no two members share more than a task or two.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crowdstream.crowd import SCALE, Bools, Crowd, Floats, Ints, ranges
from crowdstream.detection.camps import CLEAR_MINORITY
from crowdstream.detection.consensus import class_chance
from crowdstream.detection.field import Field, components
from crowdstream.detection.hypotheses import rate_evidence
from crowdstream.detection.votes import Tally, Votes, numbered, others, rarity, ratio, totals
from crowdstream.findings import NO_GROUP

LEAST_SHARED = 8
MOST_PAIRS = 500_000
MOST_NEIGHBOURS = 128
MOST_MISMATCH = 0.08
GROUP_PROOF = 45
SLACK = 0.6
"""Hard tasks make honest workers err together, so they may differ only this share as often as expected."""


class Standing(NamedTuple):
    """What else is known of each worker."""

    gold_kappa: Floats
    traitor: Bools
    """Their regular work is against the truth, so agreeing on it cannot be put down to skill."""


@dataclass(frozen=True)
class Rings:
    """One entry a worker."""

    group: Ints
    shared: Floats
    """Tasks that another member of the group labelled too."""
    matching: Floats
    """The share of those labels that match theirs."""
    source: Bools
    """They nearly always label first, so they may only have been copied from."""

    @property
    def accused(self) -> Bools:
        accused: Bools = (self.group != NO_GROUP) & ~self.source
        return accused


def find(field: Field, standing: Standing, seeds: list[Floats], eligible: Bools) -> Rings:
    """`seeds` weigh the workers among whom a large ring may hide."""
    crowd = field.sample[0].crowd
    pairs, evidence = _close_pairs(crowd, standing)
    links = [tuple(pairs[:, evidence > np.log(1000 * crowd.n_workers)])]
    close = totals(pairs.ravel(), np.tile((evidence - 1).clip(0), 2), crowd.n_workers)
    for seed in (*seeds, close**2):
        members = np.flatnonzero(_ring(field, standing, seed * eligible))
        links.append((members, members[:1].repeat(len(members))))
    one, other = (np.concatenate(ends) for ends in zip(*links, strict=True))
    root = components(one, other, crowd.n_workers)
    return _describe(crowd, np.where(np.bincount(root)[root] > 1, root, NO_GROUP))


def _expected_kappa(
    outside: Floats, among_outsiders: Floats | float, gold: Floats, traitor: Floats
) -> Floats:
    """Experts agree even where a weak crowd is wrong, so good gold raises what is expected of them.

    Nothing is ruled out (1) if the outsiders are no yardstick, or for workers who turn every answer round.
    """
    kappa = outside**2 / np.maximum(among_outsiders, 0.05)
    kappa = np.maximum(kappa, np.minimum(gold**2, kappa + 0.35))
    kappa = np.where(traitor > 0.9, np.minimum(kappa, 0.6), kappa)
    return np.where((among_outsiders < 0.05) | (gold < 0), 1, kappa)


def _evidence(differing: Floats, shared: Floats, expected_rate: Floats) -> Floats:
    """A log e-value for differing an eighth as often as independent workers would."""
    rate = SLACK * expected_rate
    tested = (rate > 0.06) & (differing <= MOST_MISMATCH * shared)
    rate = rate.clip(0.06)
    return np.where(tested, rate_evidence(differing, shared, np.minimum(rate / 8, 0.03), rate), 0)


def _close_pairs(crowd: Crowd, standing: Standing) -> tuple[Ints, Floats]:
    """The two workers of each pair that nearly always matches, and the evidence against each pair."""
    votes, first, second = _pairs(crowd)
    match = votes.choice[first] == votes.choice[second]
    keys, pair, kept = _frequent(votes.worker[first] * crowd.n_workers + votes.worker[second], match)
    ends = np.array(np.divmod(keys, crowd.n_workers))
    if not len(keys):
        return ends, np.zeros(0)
    evidence = _same_choices(votes, first[kept], second[kept], pair, standing)
    if (votes.labels.lo < SCALE).any():
        evidence = np.maximum(evidence, _same_beliefs(votes, first, second, kept, pair))
    return ends, evidence


def _pairs(crowd: Crowd) -> tuple[Votes, Ints, Ints]:
    """The first tasks, as many as the budget allows, and the rows of each pair of decided labels on them."""
    counts = np.diff(crowd.labels.starts[: MOST_PAIRS // 2])
    cost = np.cumsum(counts * np.minimum(counts / 2, MOST_NEIGHBOURS))
    votes = Votes.of_tasks(crowd, np.arange(min(int(cost.searchsorted(MOST_PAIRS)) + 1, len(counts))))
    rows = np.flatnonzero(votes.decided)
    place, task = np.arange(len(rows)), votes.task[rows]
    later = np.minimum(np.cumsum(np.bincount(task))[task] - place - 1, MOST_NEIGHBOURS)
    later[np.cumsum(later) > 2 * MOST_PAIRS] = 0
    return votes, rows.repeat(later), rows[ranges(place + 1, later)]


def _frequent(key: Ints, match: Bools) -> tuple[Ints, Ints, Ints]:
    """The keys that come often and nearly always match; and for each use of one, which, and where."""
    ordered = np.sort(2 * key + ~match)
    edges = np.flatnonzero(np.diff(ordered >> 1, prepend=-1, append=-1))
    shared, differing = np.diff(edges), np.diff(np.cumsum(np.append(0, ordered & 1))[edges])
    keys = ordered[edges[:-1][(shared >= LEAST_SHARED) & (differing <= MOST_MISMATCH * shared)]] >> 1
    kept = np.flatnonzero(np.isin(key, keys))
    return keys, keys.searchsorted(key[kept]), kept


def _same_choices(votes: Votes, first: Ints, second: Ints, pair: Ints, standing: Standing) -> Floats:
    def mean(values: Floats | Bools) -> Floats:
        return totals(pair, 0.5 * values[first] + 0.5 * values[second]) / shared

    shared, match = totals(pair, np.ones(len(pair))), votes.choice[first] == votes.choice[second]
    gold, traitor = (mean(figure[votes.worker]) for figure in standing)
    kappa = _expected_kappa(*_outsiders(votes, first, second, pair), gold, traitor)
    return _evidence(totals(pair, ~match), shared, mean(rarity(votes.worker, votes.choice)) * (1 - kappa))


def _outsiders(votes: Votes, first: Ints, second: Ints, pair: Ints) -> tuple[Floats, Floats]:
    """Each pair's kappa with the others on their tasks (1 if there are few), and those others' own kappa."""
    mix = class_chance(totals(votes.choice, votes.decided, votes.n_classes))
    peers, same = others(votes.task, votes.decided), others(votes.cell, votes.decided) * votes.decided
    match, chance = votes.choice[first] == votes.choice[second], mix[votes.choice[first]]
    outsiders = peers[first] - 1
    excess = totals(pair, same[first] - match - chance * outsiders)
    mass = totals(pair, (1 - chance) * outsiders)
    outside = np.where(mass > np.bincount(pair) / 8, ratio(excess, mass), 1)

    usual = ratio(same.sum(), peers @ votes.decided)
    agreeing = totals(votes.task, same)[votes.task[first]] - 2 * (same[first] + same[second] - match)
    among = (totals(pair, agreeing) + 20 * usual) / (totals(pair, outsiders * (outsiders - 1)) + 20)
    return outside, (among - mix @ mix) / (1 - mix @ mix)


def _same_beliefs(votes: Votes, first: Ints, second: Ints, kept: Ints, pair: Ints) -> Floats:
    """Identical bounds, beyond what favourite values and the rest of the crowd would give."""
    belief = np.unique(votes.labels.lo.astype(np.int64) * (SCALE + 1) + votes.labels.hi, return_inverse=True)[
        1
    ]
    hedged = votes.labels.lo < SCALE
    telling = (hedged[first] | hedged[second]) & (votes.choice[first] == votes.choice[second])
    differ = telling & (belief[first] != belief[second])
    rare, shared = rarity(votes.worker, belief), totals(pair, telling[kept])
    own = ratio(totals(pair, telling[kept] * np.minimum(rare[first[kept]], rare[second[kept]])), shared)
    expected = np.minimum(own, differ.sum() / max(telling.sum(), 1))
    return _evidence(totals(pair, differ[kept]), shared, expected * (1 + expected / 2))


def _ring(field: Field, standing: Standing, seed: Floats) -> Bools:
    """The members of the tightest set that `seed` leads to, if it is too tight to be honest."""
    nobody, weight = np.zeros(len(seed), bool), seed
    for least in (0.0, 0.5, 0.7, 0.8):
        if np.count_nonzero(weight) < 3:
            return nobody
        affinity = field.affinity(weight)
        kappa = ratio(affinity.excess, affinity.mass + 0.1 * weight.max()).clip(0)
        weight = kappa**6 * (kappa > max(least, 0.9 * np.average(kappa, weights=weight)))
    members = (ratio(affinity.excess, affinity.mass) > 0.85) & (affinity.z > 1)
    if members.sum() < 3:
        return nobody
    as_a_group, belonging = _ring_evidence(field, standing, members)
    members &= belonging > np.log(100)
    size = int(members.sum())
    if size < 3 or as_a_group < GROUP_PROOF or belonging[members].mean() < 2 + np.log(len(seed) / size):
        return nobody
    expert = standing.gold_kappa[members].mean() > 0.84
    return nobody if expert and members.mean() > CLEAR_MINORITY else members


def _ring_evidence(field: Field, standing: Standing, members: Bools) -> tuple[float, Floats]:
    """That they are not independent workers; and for each, that they are not just a flawless outsider."""
    tally, outsiders = Tally(len(members)), field.affinity(~members)
    for votes, stake in zip(field.sample, field.stakes, strict=True):
        member = members[votes.worker] & votes.decided
        mates = others(votes.task, member)
        met = member & (mates > 0)
        differing = met * (1 - ratio(others(votes.cell, member), mates))
        tally.add(votes, shared=met, differing=differing, by_chance=met * stake)
    gold, traitor = (figure[members].mean(keepdims=True) for figure in standing)
    outside, among_outsiders = np.array([outsiders.pooled(members)]), outsiders.pooled(~members)
    kappa = _expected_kappa(outside, among_outsiders, gold, traitor)
    flawless = np.minimum(kappa, np.abs(outside) / np.sqrt(max(among_outsiders, 0.05)))
    shared, differing, by_chance = (tally[name][:, 0] for name in ("shared", "differing", "by_chance"))
    as_a_group, belonging = (
        _evidence(differing, shared, ratio(by_chance, shared) * (1 - k)) for k in (kappa, flawless)
    )
    return float(as_a_group.sum()), belonging


def _describe(crowd: Crowd, group: Ints) -> Rings:
    shared, matching, first = np.zeros((3, len(group)))
    for _, rows, labels in crowd.labels.blocks() if (group != NO_GROUP).any() else ():
        kept = np.flatnonzero(group[labels.worker] != NO_GROUP)
        worker, order = labels.worker[kept], crowd.order[rows][kept]
        team = np.unique(labels.task[kept] * len(group) + group[worker], return_inverse=True)[1]
        cell, mates = team * labels.n_classes + labels.choice[kept], np.bincount(team)[team] - 1
        earliest = np.full(len(team), np.iinfo(order.dtype).max, order.dtype)
        np.minimum.at(earliest, team, order)
        cell = numbered(cell, len(team) * labels.n_classes)
        np.add.at(shared, worker, 1.0 * (mates > 0))
        np.add.at(matching, worker, ratio(np.bincount(cell)[cell] - 1, mates))
        np.add.at(first, worker, 1.0 * ((mates > 0) & (order == earliest[team])))
    return Rings(group, shared, ratio(matching, shared), first > 0.95 * shared)
