"""The ways from an equation's sums to the risk of an event by the horizon. The event is the first cause."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cadrisk.arrays import Array, to_probabilities
from cadrisk.cohort.outcome import Outcome
from cadrisk.equation.links import Link, Multinomial
from cadrisk.equation.terms import all_printed, rounded
from cadrisk.model.predictors.cox import Cox

_CAUSES = ("event", "competing")


@dataclass(frozen=True, eq=False)
class Hazards(Link):
    """Each sum is the logarithm of a cause's hazard ratio."""

    hazards: Array  # by (cause, step), where the sum is 0; the steps are equal parts of the horizon

    def outputs(self, sums: Array) -> Array:
        return Cox(np.eye(len(self.hazards)), self.hazards, questions=1).output(sums)

    def told(self, sums: int) -> str:
        if sums == 1:
            return (
                "The sum is the logarithm of the hazard ratio against a sum of 0. The risk by a time is "
                "1 − exp(−H × exp(sum)), where H is that time's cumulative hazard in the baseline table."
            )
        return (
            "The event and the competing event each have a sum, the logarithm of their hazard ratio. In each "
            "row of the baseline table, let a = hazard event × exp(sum event) and b = hazard competing × "
            "exp(sum competing). Start with a risk of 0 and S = 1. Row by row, add S × (1 − exp(−a − b)) × "
            "a / (a + b) to the risk unless a is 0, and then multiply S by exp(−a − b)."
        )

    def baseline(self, outcome: Outcome) -> pd.DataFrame:
        causes, steps = self.hazards.shape
        times = [outcome.time_span(time) for time in np.linspace(0, outcome.horizon or 1, steps + 1)[1:]]
        if causes == 1:
            gathered = self.hazards[0].cumsum()
            columns = {"cumulative_hazard": gathered, "baseline_risk": -np.expm1(-gathered)}
        else:
            columns = {f"hazard_{cause}": row for cause, row in zip(_CAUSES, self.hazards, strict=True)}
        return pd.DataFrame(
            {"up_to": times} | {name: all_printed(rounded(row)) for name, row in columns.items()}
        )

    def sum_name(self, number: int) -> str:
        return _CAUSES[number]


@dataclass(frozen=True, eq=False)
class ByPeriod(Link):
    """Each sum, with a period's offset, is the log-odds of a cause in that period against no event."""

    offsets: Array  # by (period, cause)
    ends: tuple[float, ...]  # of the periods; the last is the horizon

    def outputs(self, sums: Array) -> Array:
        risk = np.zeros(len(sums))
        event_free = np.ones(len(sums))
        for offsets in self.offsets:
            stays, event, *_ = to_probabilities(Multinomial().outputs(sums + offsets)).T
            risk += event_free * event
            event_free *= stays
        return risk[:, None]

    def told(self, sums: int) -> str:
        if sums == 1:
            return (
                "In each period of the baseline table, the chance of the event for a patient still free of "
                "it is h = 1 / (1 + exp(−(sum + add))). The risk is 1 minus the product of 1 − h over the "
                "periods."
            )
        return (
            "The event and the competing event each have a sum. In each period of the baseline table, let "
            "a = exp(sum event + add event) and b = exp(sum competing + add competing). Start with a risk "
            "of 0 and S = 1. Period by period, add S × a / (1 + a + b) to the risk, and then divide S by 1 "
            "+ a + b."
        )

    def baseline(self, outcome: Outcome) -> pd.DataFrame:
        names = ["add"] if self.offsets.shape[1] == 1 else [f"add_{cause}" for cause in _CAUSES]
        columns = {name: all_printed(offsets) for name, offsets in zip(names, self.offsets.T, strict=True)}
        return pd.DataFrame({"up_to": [outcome.time_span(end) for end in self.ends]} | columns)

    def sum_name(self, number: int) -> str:
        return _CAUSES[number]
