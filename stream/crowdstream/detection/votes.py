"""A run of tasks, ready for sums over each label's peers: the other labels on the same task."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from crowdstream.crowd import NO_CLASS, SCALE, Bools, Crowd, Floats, Ints, Labels

BLOCK_LABELS = 32_768
TINY = 1e-12


def numbered(key: Ints, limit: int) -> Ints:
    """Numbers that are equal where the keys (all below `limit`) are, and few enough to index a table."""
    return key if limit <= 4 * len(key) + 4096 else np.unique(key, return_inverse=True)[1]


def ratio(part: Floats | Ints, whole: Floats | Ints) -> Floats:
    """`part / whole` for a sum of weights `whole`; 0 where both are 0."""
    share: Floats = part / np.maximum(whole, TINY)
    return share


def others(group: Ints, values: Floats | Bools) -> Floats:
    """For each row, the sum of `values` over the other rows of its group."""
    sums: Floats = np.bincount(group, values)[group] - values
    return sums


class Votes:
    """`labels` are rows `rows` of the crowd, on its tasks `tasks`. Arrays have one entry a label."""

    def __init__(self, crowd: Crowd, tasks: slice | Ints, rows: slice | Ints, labels: Labels) -> None:
        self.crowd, self.tasks, self.rows, self.labels = crowd, tasks, rows, labels
        self.n_classes = labels.n_classes
        self.task = labels.task
        self.worker = labels.worker.astype(np.intp)
        self.choice = labels.choice.astype(np.intp)
        self.cell = numbered(self.task * self.n_classes + self.choice, labels.n_tasks * self.n_classes)
        """The same for labels that make the same choice on the same task."""
        floor = 2 * (SCALE // self.n_classes)
        self.strength: Floats = (labels.lo + labels.hi - floor) / (2 * SCALE - floor)
        """From 0 for a label that favours nothing, to 1 for a certain one."""
        self.decided: Bools = self.strength > 0
        self.answered = np.flatnonzero((crowd.answer[tasks] != NO_CLASS)[self.task])
        """The rows on tasks with an answer."""
        task = self.in_crowd(self.task[self.answered])
        self.right = crowd.accepts(task, self.choice[self.answered])
        """For each of `answered`."""
        self.gold = np.zeros(len(labels), bool)
        self.gold[self.answered] = ~crowd.audit[task]

    @classmethod
    def blocks(cls, crowd: Crowd, size: int = BLOCK_LABELS) -> Iterator[Votes]:
        return (cls(crowd, *block) for block in crowd.labels.blocks(size) if len(block[2]))

    @classmethod
    def of_tasks(cls, crowd: Crowd, tasks: Ints) -> Votes:
        return cls(crowd, tasks, *crowd.labels.of_tasks(tasks))

    def __len__(self) -> int:
        return len(self.worker)

    def in_crowd(self, task: Ints) -> Ints:
        """The crowd's numbers for these tasks."""
        return task + int(self.tasks.start) if isinstance(self.tasks, slice) else self.tasks[task]

    @cached_property
    def slot(self) -> Ints:
        """`2 * worker` for regular work, and one more for gold."""
        return 2 * self.worker + self.gold

    def by_worker(self, values: Floats | Bools) -> Floats:
        return np.bincount(self.worker, values, self.crowd.n_workers).astype(float, copy=False)

    def peer_mean(self, values: Floats, weight: Floats) -> Floats:
        """The weighted mean of the peers' values. Without peers it is the mean over all these labels."""
        weighted, prior = weight * values, 0.2
        usual = weighted.sum() / max(weight.sum(), TINY)
        mean: Floats = (others(self.task, weighted) + prior * usual) / (others(self.task, weight) + prior)
        return mean


class Tally:
    """Named sums for each worker, with regular work in column 0 and gold in column 1."""

    def __init__(self, n_workers: int) -> None:
        self._n_workers = n_workers
        self._sums: dict[str, Floats] = {}

    def add(self, votes: Votes, **columns: Floats | Bools | float) -> None:
        for name, values in columns.items():
            np.add.at(self[name].reshape(-1), votes.slot, np.asarray(values, float))

    def __getitem__(self, name: str) -> Floats:
        if name not in self._sums:
            self._sums[name] = np.zeros((self._n_workers, 2))
        return self._sums[name]
