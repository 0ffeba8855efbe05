"""Puts the experts on one scale, and blends them into one model as the exam advises."""

from __future__ import annotations

from functools import reduce

import numpy as np

from crowdstream.crowd import NO_CLASS, Floats
from crowdstream.methods.auto.calibration import Family, calibrate
from crowdstream.methods.auto.link import Link, independence, softmax
from crowdstream.methods.auto.model import Blend
from crowdstream.methods.auto.orientation import Solution

SAMPLE_CELLS = 50_000

BASE_RATE_TASKS = 100
"""Tasks that must stand behind the class frequencies before those alone decide a task."""

DISPUTE_DOUBT = 0.3
"""While only audits can tell which of two camps is honest, no task may look settled."""


def blend(solution: Solution, disputed: bool) -> Blend:
    course, beliefs, exam = solution
    layout = course.layout
    family = Family(
        np.array([expert.part for expert in layout.experts]),
        *(len(layout.extras), beliefs[0].prior, layout.has_class_terms),
    )
    regular = _regular_evidence(solution)
    levels = np.append(_levels(regular), np.ones(len(layout.extras)))
    chosen = family.at(None)
    if exam:
        makers = [expert.tabulate for expert in layout.experts] + layout.extras
        sources = beliefs + beliefs[:1] * len(layout.extras)
        evidence = np.array([exam.evidence(*pair) for pair in zip(makers, sources, strict=True)])
        shift = _class_shift(evidence[0], exam.weight, regular[0], beliefs[0].prior) * layout.has_class_terms
        chosen = calibrate(family, evidence * levels[:, None, None], shift, exam.answer, np.sqrt(exam.weight))
    tables = [belief.table for belief in beliefs]
    tables += [extra(beliefs[0].counts, beliefs[0].crowd) for extra in layout.extras]
    table = reduce(np.add, map(np.multiply, chosen.weights * levels, tables))
    base_rates = int(np.count_nonzero(course.first.task_weight)) >= BASE_RATE_TASKS
    link = Link(chosen.gain, chosen.bend, chosen.bias, base_rates)
    return Blend(course.reader.voices, layout, table, link, DISPUTE_DOUBT * disputed)


def _regular_evidence(solution: Solution) -> Floats:
    """(expert, class, task) log-odds for a sample of the tasks without an answer."""
    lesson, layout = solution.course.first, solution.course.layout
    if len(lesson.answer) * layout.k > SAMPLE_CELLS:
        reader, tasks = solution.course.reader, np.arange(SAMPLE_CELLS // layout.k)
        lesson = reader.lesson(tasks, *reader.crowd.labels.of_tasks(tasks))
    evidence = np.array([layout.evidence(belief.table, lesson.batch) for belief in solution.beliefs])
    return (evidence * independence(lesson.batch))[
        :, :, (lesson.answer == NO_CLASS) & (lesson.batch.size > 0)
    ]


def _levels(evidence: Floats) -> Floats:
    """Factors that make all experts equally loud, or silence one that opposes the first.

    The last expert's weights are not log-odds, so it has no say in how loud that is.
    """
    centred = evidence - evidence.mean(axis=1, keepdims=True)
    loudness = centred.max(axis=1).sum(axis=1) + 0.1
    agrees = (centred * centred[0]).sum(axis=(1, 2)) > -1e-6
    levels: Floats = agrees * loudness[:-1].mean() / loudness
    return levels


def _class_shift(exam: Floats, weight: Floats, regular: Floats, prior: Floats) -> Floats:
    """The log ratio of each class's share in the exam and in regular work, less two standard errors."""
    if not regular.size:
        return np.zeros(len(prior))
    usual = softmax(regular + prior[:, None]).sum(axis=1) + 1
    usual /= usual.sum()
    found, expected = softmax(exam + prior[:, None]) @ weight + 1, usual * weight.sum() + 1
    ratio = np.log(found / expected)
    shift: Floats = np.sign(ratio) * np.maximum(np.abs(ratio) - 2 * np.sqrt((1 - usual) / expected), 0)
    return shift
