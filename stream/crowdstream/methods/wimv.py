"""Weighted interval majority vote (Spurling, Hu, Zhan and Sheng, Eqs. 16 to 18).

`imv`, with each label's vote multiplied by its worker's correctness.
"""

from __future__ import annotations

from crowdstream.crowd import Crowd
from crowdstream.findings import Findings
from crowdstream.methods._intervals import fit_rule
from crowdstream.methods.base import Fit, Options
from crowdstream.methods.imv import midpoint


def fit(crowd: Crowd, findings: Findings, options: Options) -> Fit:
    return fit_rule(midpoint, crowd, options, weighted=True)
