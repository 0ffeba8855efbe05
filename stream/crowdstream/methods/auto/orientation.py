"""Agreement cannot tell a crowd of liars from an honest one. Known answers can, and audits outrank gold."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from crowdstream.crowd import NO_CLASS, Bools, Floats
from crowdstream.methods.auto.exam import Exam
from crowdstream.methods.auto.layout import Guide
from crowdstream.methods.auto.rounds import Belief, Course

DECISIVE = np.log(40)
"""Log-odds that overturn a solution. Four sure verdicts, all wrong, are enough; three are not."""

OVERWHELMING = 20.0
"""What audits must reach when no camp of workers is on their side: about 25 sure verdicts, all wrong."""

OPPOSITION = 0.04
"""The share of labels that makes a camp."""

_ACCURACIES = np.linspace(0.6, 0.99, 14)[:, None]


class Solution(NamedTuple):
    course: Course
    beliefs: list[Belief]
    exam: Exam | None


class _Marks:
    """How a solution did on its exam."""

    def __init__(self, exam: Exam, belief: Belief) -> None:
        evidence = exam.evidence(exam.layout.experts[0].tabulate, belief)
        second, best = np.sort(evidence, axis=0)[-2:]
        self._exam, self._right = exam, evidence.argmax(axis=0) == exam.answer
        self._sure = np.tanh((best - second) / 2)

    def support(self, questions: Bools, least_sure: float = 0.0) -> float:
        """Log-odds that sure verdicts are mostly right rather than mostly wrong, whatever "mostly" is."""
        asked = questions & (self._sure >= least_sure)
        if not asked.any():
            return 0.0
        edge = (_ACCURACIES - 0.5) * np.where(self._right, self._sure, -self._sure)[asked]
        upright, reverse = np.logaddexp.reduce(np.log([0.5 + edge, 0.5 - edge]) @ self._exam.weight[asked], 1)
        return float(upright - reverse)


def solve(course: Course) -> Solution:
    """The experts' beliefs, started afresh if the known answers contradict where the vote led."""
    found = _solution(course, None)
    exam = found.exam
    if exam is None or course.layout.k == 1:
        return found
    marks = _Marks(exam, found.beliefs[0])
    gold, audits = marks.support(~exam.audit), _audit_support(marks, found, exam)
    if audits > DECISIVE and gold < -DECISIVE:
        return _solution(_without_gold(course), _guide(found.beliefs[0].table, course))
    if audits < -DECISIVE:
        return _overturned(found, _without_gold(course))
    if audits <= DECISIVE and gold + audits < -DECISIVE:
        return _overturned(found, course)
    return found


def _solution(course: Course, start: Guide | None) -> Solution:
    return Solution(course, course.finish(course.warm_up(start)), Exam.of(course))


def _without_gold(course: Course) -> Course:
    return Course(course.reader.without_gold(), course.layout)


def _guide(table: Floats, course: Course) -> Guide:
    return Guide(table, np.zeros(course.layout.k))


def _overturned(found: Solution, course: Course) -> Solution:
    """With two classes, the mirror image. With more, what grows from the known answers alone."""
    exam = Exam.of(course)
    if course.layout.k == 2 or exam is None:
        return _solution(course, _guide(-found.beliefs[0].table, course))
    return _solution(course, _guide(course.study([exam.lesson], [None])[0].table, course))


def _audit_support(marks: _Marks, found: Solution, exam: Exam) -> float:
    """People also audit verdicts that they can see are wrong, which must not turn a project round."""
    support = marks.support(exam.audit, least_sure=0.6)
    if support >= 0 or _opposition(found, exam) >= OPPOSITION:
        return support
    return support if marks.support(exam.audit, least_sure=0.9) < -OVERWHELMING else 0.0


def _opposition(found: Solution, exam: Exam) -> float:
    """The share of regular labels that the solution firmly turns round, from workers who do not fail gold."""
    lesson, panels = found.course.first, exam.lesson.batch
    batch, regular = lesson.batch, (lesson.answer == NO_CLASS).repeat(lesson.batch.counts)
    labels = batch.by_voice(regular * 1.0)
    pull = batch.by_voice(found.course.layout.pull(found.beliefs[0].table, batch) * regular)
    against = pull * labels.sum() < -0.3 * np.abs(pull).sum() * labels
    right = panels.labels.choice == exam.answer.repeat(panels.counts)
    on_gold = panels.by_voice((right - 1 / exam.layout.k) * (~exam.audit).repeat(panels.counts))
    return float(labels[against & (on_gold >= 0)].sum() / max(labels.sum(), 1))
