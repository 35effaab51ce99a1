"""The step of a points score, which turns values into whole points."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cadrisk.arrays import Array
from cadrisk.model.steps import Positions, Scored, places
from cadrisk.outcomes.observed import Observed
from cadrisk.pipeline.one_regression import FREE
from cadrisk.pipeline.selection import plain_regression
from cadrisk.pipeline.steps import Fill, Transform
from cadrisk.privacy import FEW_PATIENTS

MOST_POINTS = 6  # for one predictor, so that the total can be added up in one's head
_FEWEST_AT_THE_TOP = 3
_UNITS_TRIED = 36
_CUT_QUANTILES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
_LEEWAY = 0.08  # a cut may lie this many quantiles off, to be round
_RIDGE = 1.0  # on columns whose spread is that of a yes/no predictor


@dataclass(frozen=True)
class Score(Transform):
    """Cuts each number into bands, and rounds each band's mean effect in a regression to whole points."""

    categorical: Positions = ()
    indicators: bool = False

    def learn(self, X: Array, observed: Observed) -> Scored:
        effects = self._effects(X, observed)
        usual = Fill(self.categorical).usual_values(X)
        for position, seen in zip(self.categorical, usual.seen, strict=True):
            usual.fill[position] = seen[int(usual.fill[position])] if len(seen) else 0
        bands = [self._bands(position, X, effects, usual.fill[position]) for position in range(X.shape[1])]
        cuts, values, if_missing = zip(*bands, strict=True)
        return _in_whole_points(Scored(cuts, values, np.array(if_missing)), X, self.categorical)

    def _effects(self, X: Array, observed: Observed) -> Array:
        """Each cell's part of its row's log-odds."""
        problem, Z = plain_regression(X, observed, self.categorical, indicators=self.indicators, splines=True)
        is_predictor = problem.groups != FREE
        belongs = problem.groups[is_predictor, None] == np.arange(X.shape[1])
        return (Z * problem.ridge(_RIDGE)[is_predictor]) @ belongs

    def _bands(self, position: int, X: Array, effects: Array, usual: float) -> tuple[Array, Array, float]:
        """A column's cuts, the effect of each band above the lowest effect, and that of a missing value."""
        missing = np.isnan(X[:, position])
        known = X[~missing, position]
        if not len(known):
            return np.empty(0), np.zeros(1), 0.0
        # A category's last band is for the levels that these patients do not have.
        cuts = np.arange(1, known.max() + 2) if position in self.categorical else round_cuts(known)
        band = np.searchsorted(cuts, known, "right")
        counts = np.bincount(band, minlength=len(cuts) + 1)
        means = np.bincount(band, effects[~missing, position], len(counts)) / counts.clip(1)
        if_missing = means[np.searchsorted(cuts, usual, "right")]
        if self.indicators and missing.sum() >= FEW_PATIENTS:
            if_missing = effects[missing, position].mean()
        means[counts == 0] = if_missing
        lowest = min(means.min(), if_missing)
        return cuts, means - lowest, if_missing - lowest

    def among(self, kept: Positions) -> Self:
        return replace(self, categorical=places(self.categorical, kept))

    def told(self) -> list[str]:
        missing = "A missing value scored as the median or the most frequent level"
        if self.indicators:
            missing += f", or had points of its own if at least {FEW_PATIENTS} patients lacked it"
        return [
            "Numbers were cut at round values near their 10th, 30th, 50th, 70th and 90th centiles.",
            "Each band's and each level's mean effect in a ridge regression with splines was rounded to "
            f"0 to {MOST_POINTS} points.",
            f"{missing}.",
        ]


def round_cuts(values: Array) -> Array:
    """The roundest number near each of some quantiles. Every band holds several patients."""
    ordered = np.sort(values)
    distinct = np.unique(ordered)
    if len(distinct) <= len(_CUT_QUANTILES) + 1:
        windows = np.column_stack([distinct[:-1], distinct[1:]])
    else:
        windows = np.quantile(ordered, _CUT_QUANTILES[:, None] + [-_LEEWAY, _LEEWAY], method="nearest")
        windows[:, 0] = distinct[(np.searchsorted(distinct, windows[:, 0]) - 1).clip(0)]
    cuts = []
    below_last = 0
    for low, high in windows[windows[:, 0] < windows[:, 1]]:
        cut = _roundest(low, high)
        below = int(np.searchsorted(ordered, cut))
        if min(below - below_last, len(ordered) - below) >= FEW_PATIENTS:
            cuts.append(cut)
            below_last = below
    return np.array(cuts, float)


def _roundest(low: float, high: float) -> float:
    """Above `low` and up to `high`: a multiple of the largest of ..., 10, 5, 1, 0.5, ... near the middle."""
    power = int(np.ceil(np.log10(high - low))) + 1
    while True:
        for step in (10.0**power, 10.0**power / 2):
            nearest = np.floor((low + high) / 2 / step) + np.arange(2)
            multiples = [round(float(count * step), 1 - power) + 0.0 for count in nearest]
            if inside := [number for number in multiples if low < number <= high]:
                return min(inside, key=lambda number: abs(number - (low + high) / 2))
        power -= 1


def _in_whole_points(effects: Scored, X: Array, categorical: Positions) -> Scored:
    """In the unit with which rounding changes the patients' totals least."""
    largest = max(effects.if_missing.max(), *(values.max() for values in effects.points)) or 1
    units = largest / np.linspace(_FEWEST_AT_THE_TOP, MOST_POINTS + 0.49, _UNITS_TRIED)
    cells = effects.transform(X)
    unit = min(units, key=lambda unit: (unit * np.round(cells / unit) - cells).sum(axis=1).var())
    all_cuts = []
    all_points = []
    for position, (cuts, values) in enumerate(zip(effects.cuts, effects.points, strict=True)):
        points = np.round(values / unit)
        matters = (np.diff(points) != 0) | (position in categorical)
        all_cuts.append(cuts[matters])
        all_points.append(points[np.r_[True, matters]])
    return Scored(tuple(all_cuts), tuple(all_points), np.round(effects.if_missing / unit))
