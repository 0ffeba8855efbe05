"""Majority vote (Spurling, Hu, Zhan and Sheng, Eq. 12).

A label votes for the side of 0.5 that its midpoint is on. [0.7, 0.9], [0.2, 0.6], [0.3, 0.5] and [0.3, 0.7]
are one yes, two noes and an abstention, so the verdict is 0 at confidence 2/3.
"""

from __future__ import annotations

from crowdstream.crowd import Crowd, Ints
from crowdstream.findings import Findings
from crowdstream.methods._intervals import Vote, fit_rule
from crowdstream.methods.base import Fit, Options


def side(lo: Ints, hi: Ints, unit: int) -> Vote:
    return (lo + hi > unit).astype(float), (lo + hi < unit).astype(float)


def fit(crowd: Crowd, findings: Findings, options: Options) -> Fit:
    return fit_rule(side, crowd, options, weighted=False)
