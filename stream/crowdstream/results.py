"""An engine's results as polars frames of bounded size, for writing and scoring big projects."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import polars as pl

from crowdstream.engine import verdicts
from crowdstream.frames import Columns, shaped, stack

if TYPE_CHECKING:
    from crowdstream.api import Engine

PART_ROWS = 50_000


def verdict_parts(engine: Engine) -> Iterator[pl.DataFrame]:
    """`engine.verdicts(frame="polars")`, in one or more parts."""
    if not engine.projects():
        return iter([engine.verdicts(frame="polars")])
    return _gathered(_slices(engine))


def _slices(engine: Engine) -> Iterator[Columns]:
    for project in engine.projects():
        tasks = verdicts.standing_tasks(project)
        for first in range(0, max(len(tasks), 1), PART_ROWS):
            yield verdicts.table(project, tasks[first : first + PART_ROWS])


def _gathered(slices: Iterable[Columns]) -> Iterator[pl.DataFrame]:
    """Small projects share a frame."""
    waiting: list[Columns] = []
    rows = 0
    for columns in slices:
        if rows >= PART_ROWS:
            yield shaped(stack(waiting), "polars")
            waiting, rows = [], 0
        waiting.append(columns)
        rows += len(columns["task"])
    yield shaped(stack(waiting), "polars")
