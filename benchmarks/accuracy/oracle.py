"""The errors of an oracle that knows all about a simulated crowd's workers, and nothing about its tasks."""

from __future__ import annotations

import math
from inspect import signature
from statistics import NormalDist
from typing import Any

import numpy as np

from crowdstream.simulation import honest, simulate

REVERSIBLE = ("none", "flipper", "sleeper", "mirror")
"""Attacks that the oracle undoes. After the others, it drops the attackers' labels."""

_SCORES = np.array([NormalDist().inv_cdf(p) for p in (np.arange(9) + 0.5) / 9])
_GRID = np.linspace(-9, 9, 721)
_LOG_CDF = np.log([math.erfc(-x / math.sqrt(2)) / 2 for x in _GRID])


def oracle_errors(attack: str, **shape: Any) -> float | None:
    """Bayes' rule under the simulator's own model, given each worker's skill. Two classes only."""
    given = {name: each.default for name, each in signature(simulate).parameters.items()} | shape
    if given["classes"] != 2:
        return None
    made = simulate(attack=attack, **shape)
    tasks, workers, answers = _redrawn(given, made.labels.height)
    dropped = [] if attack in REVERSIBLE else made.attackers["worker"].str.slice(1).cast(int).to_list()
    kept = (answers.task < tasks.n_regular) & ~np.isin(answers.worker, dropped)
    task, worker, side = answers.task[kept], answers.worker[kept], 2 * answers.choice[kept] - 1
    size = np.arctanh((2 * answers.belief[kept] - 1).clip(0, 1 - 1e-6)) / workers.boldness[worker]

    def log_likelihood(mean: np.ndarray) -> np.ndarray:
        plain = given["intervals"] is False
        terms = np.interp(side * mean, _GRID, _LOG_CDF) if plain else -((side * size - mean) ** 2) / 2
        return np.bincount(task, terms, tasks.n_regular)

    eases, traps = np.exp(honest.EASE_SPREAD * _SCORES), honest.TRAP_SPREAD * _SCORES
    means = [workers.skill[worker] * ease + trap for ease in eases for trap in traps]
    no, yes = (np.logaddexp.reduce([log_likelihood(sign * mean) for mean in means]) for sign in (-1, 1))
    return float(((yes > no) != tasks.truth[: tasks.n_regular]).mean())


def _redrawn(given: dict[str, Any], labels: int) -> tuple[honest.Tasks, honest.Workers, honest.Answers]:
    """The crowd before the attack: the same draws as `simulate` makes, in the same order."""
    rng, count, overlap = np.random.default_rng(given["seed"]), given["workers"], given["overlap"]
    tasks = honest.draw_tasks(rng, given["tasks"], given["gold"], 2, given["gold_ease"])
    workers, gold_each = honest.draw_workers(rng, count), (labels - given["tasks"] * overlap) // count
    assigned = honest.assign(rng, tasks, count, overlap, gold_each)
    return tasks, workers, honest.answer(rng, tasks, workers, *assigned)
