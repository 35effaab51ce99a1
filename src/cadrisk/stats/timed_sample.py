"""A sample with follow-up. Its weights make up for censoring; a few statistics need the times themselves."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, cast

import numpy as np

from cadrisk.arrays import Array, mean_of_known, ratio
from cadrisk.stats.concordance import uno_concordance
from cadrisk.stats.sample import Sample
from cadrisk.stats.survival import still_followed


@dataclass(frozen=True, eq=False, kw_only=True)
class TimedSample(Sample):
    """Bootstrap samples keep the censoring weights, which makes intervals a little wider, if anything."""

    time: Array
    status: Array
    horizon: float
    followed: Array  # the chance not to have been censored before each row's time
    is_modelled: bool  # whether censoring depends on the predictors
    counts: Array  # the weights without those for censoring
    _by_thresholds: dict[bytes, Array] = field(default_factory=dict, init=False)

    def resampled(self, counts: Array) -> Self:
        return replace(self, weights=self.weights * counts, counts=counts.astype(float), drawn_from=self)

    def take(self, chosen: Array) -> Self:
        return replace(
            self,
            y=self.y[chosen],
            predicted=self.predicted.take(chosen),
            weights=self.weights[chosen],
            drawn_from=None,
            time=self.time[chosen],
            status=self.status[chosen],
            followed=self.followed[chosen],
            counts=self.counts[chosen],
        )

    def mean_risk(self) -> Array:
        """Everyone has a risk, censored or not."""
        return ratio(self.risk @ self.counts, self.counts.sum(axis=0))

    def c_index(self) -> Array:
        """A bootstrap sample's index comes from each patient's influence, without pairing them again."""
        by_fold = zip(self._original._concordances, self.ranked_together, strict=True)
        return mean_of_known([index + influence @ self.counts[rows] for (index, influence), rows in by_fold])

    def net_benefit(self, thresholds: Array) -> Array:
        """With the observed risk of those who are called positive, as Vickers and colleagues have it."""
        if self.is_modelled:
            return super().net_benefit(thresholds)
        called = (self.risk >= thresholds[:, None]) @ self.counts
        true = self._original._event_weights(thresholds) @ self.counts[self.y == 1]
        odds = (thresholds / (1 - thresholds))[:, None]
        return ratio(true - (called - true) * odds, self.counts.sum(axis=0))

    @property
    def _original(self) -> "TimedSample":
        return cast(TimedSample, self.original)

    @cached_property
    def _concordances(self) -> list[tuple[float, Array]]:
        return [
            uno_concordance(
                self.time[rows], self.status[rows], self.risk[rows], self.horizon, self.followed[rows]
            )
            for rows in self.ranked_together
        ]

    def _event_weights(self, thresholds: Array) -> Array:
        """By (threshold, event): how many patients it stands for among those called positive."""
        key = thresholds.tobytes()
        if key not in self._by_thresholds:
            events = self.y == 1
            weights = np.zeros((len(thresholds), events.sum()))
            for row, threshold in zip(weights, thresholds, strict=True):
                called = self.risk >= threshold
                curve = still_followed(self.time[called], self.status[called])
                row[called[events]] = 1 / curve.before(self.time[events & called])
            self._by_thresholds[key] = weights
        return self._by_thresholds[key]
