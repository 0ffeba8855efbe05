"""Searching and sorting by id. Long lists of ids are copied into polars, once, when first asked about."""

from __future__ import annotations

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from crowdstream.crowd import Bools, Ints
from crowdstream.engine.project import Project

if TYPE_CHECKING:
    import polars as pl

FEW_IDS = 50_000
"""Up to here plain Python is quick enough, and the process need not load polars."""

_SAMPLE = 4_096
_MOST_CHUNKS = 64
_copies: WeakKeyDictionary[Project, pl.Series] = WeakKeyDictionary()


def containing(names: list[str], text: str) -> Bools:
    return np.array([text in name for name in names], bool)


def tasks_containing(project: Project, text: str) -> Bools:
    """By task code."""
    if len(project.store.tasks) <= FEW_IDS:
        return containing(project.store.tasks.names, text)
    return _copy(project).str.contains(text, literal=True).to_numpy()


def tasks_in_order(project: Project, tasks: Ints, span: slice, order: str) -> Ints:
    """Those at `span` when `tasks` are sorted by their ids' code points."""
    if len(tasks) <= FEW_IDS // 2:
        names = project.store.tasks.names
        return np.array(sorted(tasks.tolist(), key=names.__getitem__, reverse=order == "desc")[span], int)
    ranks = range(len(tasks))[:: -1 if order == "desc" else 1][span]
    if not ranks:
        return tasks[:0]
    ids = _copy(project)
    ids = ids if len(ids) == len(tasks) else ids.gather(tasks)
    first, last = sorted((ranks[0], ranks[-1]))
    return tasks[_ranked(ids, first, last)][:: ranks.step]


def _ranked(ids: pl.Series, first: int, last: int) -> Ints:
    """The positions of the ids with these ranks, inclusive.

    As in Floyd and Rivest's selection, a sample gives two ids that all but surely enclose them, and the
    search goes on between those. A miss costs time, not correctness.
    """
    if len(ids) > 2 * (_SAMPLE + last - first):
        sample, margin = ids.sample(_SAMPLE, with_replacement=True, seed=0).sort(), 2 * int(_SAMPLE**0.5)
        low, high = first * _SAMPLE // len(ids) - margin, last * _SAMPLE // len(ids) + margin
        before = ids < (sample[low] if low > 0 else "")
        between = ~before & (ids <= sample[high]) if high < _SAMPLE else ~before
        skipped, kept = int(before.sum()), between.arg_true().to_numpy()
        if skipped <= first and last < skipped + len(kept) and len(kept) < len(ids):
            return kept.take(_ranked(ids.filter(between), first - skipped, last - skipped))
    return ids.arg_sort()[first : last + 1].to_numpy()


def _copy(project: Project) -> pl.Series:
    import polars as pl

    held = _copies.get(project, pl.Series(dtype=pl.String))
    if fresh := project.store.tasks.names[len(held) :]:
        held.append(pl.Series(fresh, dtype=pl.String))
        _copies[project] = held = held.rechunk() if held.n_chunks() > _MOST_CHUNKS else held
    return held
