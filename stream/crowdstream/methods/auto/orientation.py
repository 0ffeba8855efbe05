"""Agreement cannot tell a crowd of liars from an honest one. Known answers can, and audits outrank gold."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from crowdstream.crowd import NO_CLASS, Bools, Floats, Ints
from crowdstream.methods.auto.batch import Batch
from crowdstream.methods.auto.exam import Exam
from crowdstream.methods.auto.layout import Guide
from crowdstream.methods.auto.rounds import Belief, Course

DECISIVE = np.log(40)
"""Log-odds that overturn a solution. Four sure verdicts, all wrong, are enough; three are not."""

OVERWHELMING = 20.0
"""What audits must reach against both the gold and every worker: about 25 verdicts, all wrong."""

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

    def sure_and_wrong(self, questions: Bools) -> float:
        """The share of these questions that it got wrong with 95% confidence."""
        return float((~self._right & (self._sure >= 0.9))[questions].mean())


def solve(course: Course) -> Solution:
    """The experts' beliefs, started afresh if the known answers contradict where the vote led."""
    found = _solution(course, None)
    if course.layout.k == 1:
        return found
    gold, audits = _support(found)
    if audits > DECISIVE:
        contradicted = gold < -DECISIVE
        return _solution(_without_gold(course), found.beliefs[0].table) if contradicted else found
    if audits < -DECISIVE:
        other = _solution(_without_gold(course), _opposite(found))
        return other if _support(other)[1] > 0 else found
    if gold + audits < -DECISIVE:
        other = _solution(course, _opposite(found))
        return other if sum(_support(other)) > gold + audits + DECISIVE else found
    return found


def _solution(course: Course, table: Floats | None) -> Solution:
    start = None if table is None else Guide(table, np.zeros(course.layout.k))
    return Solution(course, course.learn(start), Exam.of(course))


def _without_gold(course: Course) -> Course:
    return Course(course.reader.without_gold(), course.layout)


def _opposite(found: Solution) -> Floats:
    """With two classes, the mirror image. With more, a vote of those who agree least with the solution."""
    layout, belief = found.course.layout, found.beliefs[0]
    if layout.k == 2:
        return -belief.table
    own, crowd = layout.moments(belief.counts), layout.moments(belief.crowd.counts)
    dissents = own.hits * crowd.firmness < crowd.hits * own.firmness
    return layout.vote(dissents * np.log(10.0 * layout.k))


def _support(found: Solution) -> tuple[float, float]:
    """The log-odds that gold, and audits, give to the solution being the right way round."""
    if found.exam is None:
        return 0.0, 0.0
    marks = _Marks(found.exam, found.beliefs[0])
    gold = marks.support(~found.exam.audit)
    return gold, _audit_support(marks, found, found.exam, gold)


def _audit_support(marks: _Marks, found: Solution, exam: Exam, gold: float) -> float:
    """People also audit verdicts that they can see are wrong, which must not turn a project round.

    So unless a camp of workers sides with the audits, most of them must overturn verdicts that seemed sure.
    Only a mirror image needs this guard: a fresh start with more classes finds its way back.
    """
    support = marks.support(exam.audit, least_sure=0.6)
    if support >= 0 or exam.layout.k > 2 or _opposition(found, exam) >= OPPOSITION:
        return support
    needed = OVERWHELMING if gold > DECISIVE else DECISIVE
    return support if support < -needed and marks.sure_and_wrong(exam.audit) > 0.6 else 0.0


def _opposition(found: Solution, exam: Exam) -> float:
    """The share of regular labels from workers who clearly go against the solution, yet do not fail gold."""
    lesson, panels = found.course.first, exam.lesson.batch
    batch, verdicts = lesson.batch, exam.layout.evidence(found.beliefs[0].table, lesson.batch).argmax(axis=0)
    regular = (lesson.answer == NO_CLASS).repeat(batch.counts) * (batch.firm > 0) * 1.0
    labels, lead = batch.by_voice(regular), _lead(batch, verdicts, regular)
    on_gold = _lead(panels, exam.answer, panels.by_label(1.0 - exam.audit))
    return float(labels[(lead < -2 * np.sqrt(labels)) & (on_gold >= 0)].sum() / max(labels.sum(), 1))


def _lead(batch: Batch, answers: Ints, counted: Floats) -> Floats:
    """Each voice's labels for the given answers, less those against."""
    return batch.by_voice(np.where(batch.labels.choice == answers.repeat(batch.counts), counted, -counted))
