"""The tasks with known answers, set as an exam: each is judged by tables that did not count its labels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from crowdstream.crowd import NO_CLASS, Bools, Floats, Ints, Labels, ranges, starts_of
from crowdstream.methods.auto.batch import Batch, Lesson
from crowdstream.methods.auto.layout import Layout, Tabulate
from crowdstream.methods.auto.link import independence
from crowdstream.methods.auto.rounds import Belief, Course

MAX_TASKS = 2_000
MAX_LABELS = 20_000
MAX_CELLS = 1_000_000
MAX_PANELS = 4
MAX_PANEL_LABELS = 256


@dataclass(frozen=True)
class Exam:
    """A question is a task with a known answer, and a panel of its labels.

    Gold usually has far more labels than regular work, which would make an easy exam. Such a task makes
    several questions, each with as many labels as a regular task has.
    """

    layout: Layout
    lesson: Lesson
    audit: Bools
    weight: Floats
    """The part of its task that each question stands for. It is 0 if none of its labels counts."""

    @classmethod
    def of(cls, course: Course) -> Exam | None:
        crowd, layout = course.reader.crowd, course.layout
        tasks = np.flatnonzero(crowd.answer != NO_CLASS)
        tasks = tasks[crowd.labels.starts[tasks + 1] > crowd.labels.starts[tasks]]
        if not len(tasks):
            return None
        tasks = tasks[np.argsort(~crowd.audit[tasks], kind="stable")[:MAX_TASKS]]
        panels, rows, labels = _panels(crowd.labels, tasks, _usual_labels(course.first), layout)
        tasks = tasks[: len(panels)].repeat(panels)
        lesson = course.reader.lesson(tasks, rows, labels)
        return cls(layout, lesson, crowd.audit[tasks], (lesson.batch.size > 0) / panels.repeat(panels))

    @property
    def answer(self) -> Ints:
        return self.lesson.answer

    def evidence(self, tabulate: Tabulate, belief: Belief) -> Floats:
        """(class, question) log-odds, from a belief that has counted every label."""
        batch = self.lesson.batch
        others = np.maximum(belief.counts[:, batch.voice] - self._own_counts, 0)
        return self.layout.evidence(tabulate(others, belief.crowd), self._apart) * independence(batch)

    @cached_property
    def _apart(self) -> Batch:
        return self.lesson.batch.apart()

    @cached_property
    def _own_counts(self) -> Floats:
        return self.layout.count(replace(self.lesson, batch=self._apart), None)[0]


def _usual_labels(lesson: Lesson) -> int:
    counts = lesson.batch.counts
    regular = counts[(lesson.answer == NO_CLASS) & (counts > 0)]
    return min(round(regular.mean()), MAX_PANEL_LABELS) if len(regular) else MAX_PANEL_LABELS


def _panels(labels: Labels, tasks: Ints, usual: int, layout: Layout) -> tuple[Ints, Ints, Labels]:
    """(panels of each task, rows, the panels' labels), for as many of the tasks as fit the limits."""
    first = labels.starts[tasks]
    counts = labels.starts[tasks + 1] - first
    panels = np.where(counts > 2 * usual, np.minimum(counts // usual, MAX_PANELS), 1)
    sizes = np.where(panels > 1, usual, counts)
    taken = panels * sizes
    cells = taken * len(layout.blank_crowd) + panels * layout.k * 10
    fit = max(int(((taken.cumsum() <= MAX_LABELS) & (cells.cumsum() <= MAX_CELLS)).sum()), 1)
    first, counts, panels, sizes, taken = (each[:fit] for each in (first, counts, panels, sizes, taken))
    # Tasks that everyone answers list the same workers, so each starts at a place of its own.
    place = ranges(np.zeros_like(first), taken) * counts.repeat(taken) // taken.repeat(taken)
    rows = first.repeat(taken) + (place + np.arange(fit).repeat(taken)) % counts.repeat(taken)
    columns = (column[rows] for column in (labels.worker, labels.choice, labels.lo, labels.hi))
    return panels, rows, Labels(labels.n_classes, starts_of(sizes.repeat(panels)), *columns)
