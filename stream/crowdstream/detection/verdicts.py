"""From the evidence on each worker to who is accused, and of what."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from crowdstream.crowd import Bools, Floats, Ints
from crowdstream.detection import hypotheses, style
from crowdstream.detection.collusion import Rings
from crowdstream.detection.consensus import Skill
from crowdstream.detection.hypotheses import Kind
from crowdstream.detection.survey import Survey
from crowdstream.findings import NO_GROUP, WorkerStatus

MOST_DOUBT = 0.04
"""Nobody is accused while their chance of being honest is above this."""
LEAST_FACTOR = 20
"""Nor on less evidence of their own than this, however bad the crowd around them."""
CHANGE_SURE = 0.9
"""To be suspect, rather than merely bad, takes this chance of having shown real skill somewhere."""
TWO_FACED = [Kind.SLACKER, Kind.TRAITOR]
STEADY = [Kind.SPAMMER, Kind.INVERTED]


@dataclass(frozen=True)
class Charges:
    """One entry a worker. Skill that fails is put down to one cause, so the first four exclude each other."""

    two_faced: Bools
    turned: Bools
    inverted: Bools
    spammer: Bools
    restyled: Bools
    rushing: Bools
    proven: Bools
    """Their labels are known to carry information."""
    chances: Floats
    """Of being each `Kind`."""

    @property
    def likely_two_faced(self) -> Bools:
        """Enough to set their gold aside, though it may not be enough to accuse them."""
        likely: Bools = self.chances[:, TWO_FACED].sum(axis=1) > 0.5
        return likely | self.two_faced | self.restyled

    def status(self, rings: Rings) -> Ints:
        colluding = (rings.group != NO_GROUP) & ~rings.source
        rules = {
            WorkerStatus.SUSPECT: self.two_faced | self.turned | self.restyled | self.rushing | colluding,
            WorkerStatus.INVERTED: self.inverted,
            WorkerStatus.SPAMMER: self.spammer,
            WorkerStatus.UNPROVEN: ~self.proven,
        }
        return np.select(list(rules.values()), list(rules), WorkerStatus.OK).astype(np.int8)


def weigh(survey: Survey, undecided: bool) -> Charges:
    """While rival camps are `undecided`, agreement with peers shows nothing, so only gold is weighed."""
    restyling = style.strongest(survey.gaps, len(survey.labels))
    factors = _factors(survey, restyling, undecided)
    chances = hypotheses.posterior(factors)
    accused = (chances[:, Kind.HONEST] < MOST_DOUBT) & (factors.max(axis=1) > LEAST_FACTOR)
    two_faced, turned = chances[:, TWO_FACED].sum(axis=1), chances[:, Kind.TURNED]
    shown_skill = factors[:, Kind.SLACKER :].max(axis=1) > 5 * factors[:, STEADY].max(axis=1)
    changed = accused & shown_skill & (two_faced + turned > CHANGE_SURE * (1 - chances[:, Kind.HONEST]))
    opposed = chances[:, [Kind.INVERTED, Kind.TRAITOR]].sum(axis=1) > 0.5
    rushing = survey.speeds.implausible if survey.speeds else np.zeros(len(factors), bool)
    return Charges(
        two_faced=changed & (two_faced >= turned),
        turned=changed & (two_faced < turned),
        inverted=accused & ~changed & opposed,
        spammer=accused & ~changed & ~opposed,
        restyled=restyling > style.PROOF,
        rushing=rushing & (survey.regular.shrunk(0.5, 0.5**2) < 0.9),
        proven=(chances[:, Kind.HONEST] > 0.9) & (factors[:, STEADY].max(axis=1) < 0.1),
        chances=chances,
    )


def _factors(survey: Survey, restyling: Floats, undecided: bool) -> Floats:
    regular = survey.regular
    if undecided:
        regular = Skill(regular.value, np.full_like(regular.variance, 1e6))
    factors = hypotheses.bayes_factors(survey.gold, regular)
    factors[:, TWO_FACED] *= np.exp(restyling.clip(0, 30))[:, None]
    if not undecided:
        factors[:, [Kind.SPAMMER, Kind.SLACKER]] *= np.exp(survey.rut.clip(0, 30))[:, None]
        factors[:, Kind.TURNED] = survey.turns.factor
    return factors
