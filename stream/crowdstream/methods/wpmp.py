"""Weighted preferred matching probability (Spurling, Hu, Zhan and Sheng, Eq. 22).

`pmp`, with the mean over labels weighted by each worker's correctness.
"""

from __future__ import annotations

from crowdstream.crowd import Crowd
from crowdstream.findings import Findings
from crowdstream.methods._intervals import fit_rule
from crowdstream.methods.base import Fit, Options
from crowdstream.methods.pmp import mass


def fit(crowd: Crowd, findings: Findings, options: Options) -> Fit:
    return fit_rule(mass, crowd, options, weighted=True)
