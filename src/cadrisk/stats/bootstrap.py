"""Intervals from resampling patients. All of a patient's rows and repeats move together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cadrisk.arrays import Array
from cadrisk.stats.sample import Predicted, Sample

Statistic = Callable[[Sample], Array | Sequence[Array]]


@dataclass(frozen=True)
class Estimates:
    """Some statistics, and their values in each bootstrap sample."""

    value: Array
    draws: Array

    def __sub__(self, other: "Estimates") -> "Estimates":
        """A paired difference: one `Bootstrap` draws the same patients for every model."""
        return Estimates(self.value - other.value, self.draws - other.draws)

    @cached_property
    def table(self) -> Array:
        """Estimate, low and high for each statistic. No interval if most samples leave it undefined."""
        bounds = np.full((len(self.value), 2), np.nan)
        defined = np.isfinite(self.draws).mean(axis=1) > 0.5
        if defined.any():
            bounds[defined] = np.nanquantile(self.draws[defined], [0.025, 0.975], axis=1).T
        return np.column_stack([self.value, bounds])


class Bootstrap:
    def __init__(self, y: Array, patient: Array, tested: Array, samples: int, seed: int) -> None:
        """`y` and `patient` cover the whole cohort; only patients with a row in `tested` are drawn."""
        self.y, self.samples, self.seed = y, samples, seed
        drawn = np.unique(patient[tested])
        self._position, self._patients = np.searchsorted(drawn, patient), len(drawn)

    @cached_property
    def _counts(self) -> list[Array]:
        """How often each patient is drawn, in blocks of samples small enough for the processor's cache."""
        random, n = np.random.default_rng(self.seed), self._patients
        width = max(32, 200_000 // n)
        blocks = []
        for start in range(0, self.samples, width):
            draws = random.integers(n, size=(min(width, self.samples - start), n))
            blocks.append(np.array([np.bincount(row, minlength=n) for row in draws], np.uint8).T.copy())
        return blocks

    def point(self, statistic: Statistic, repeats: Sequence[Predicted]) -> Array:
        """A statistic of the patients as they are, averaged over repeats."""
        return self._mean(statistic, repeats, np.ones((self._patients, 1)))[:, 0]

    def estimate(self, statistic: Statistic, repeats: Sequence[Predicted]) -> Estimates:
        draws = np.hstack([self._mean(statistic, repeats, counts) for counts in self._counts])
        return Estimates(self.point(statistic, repeats), draws)

    def _mean(self, statistic: Statistic, repeats: Sequence[Predicted], counts: Array) -> Array:
        values = [
            np.vstack([statistic(Sample(self.y[r.rows], r, counts[self._position[r.rows]].astype(float)))])
            for r in repeats
        ]
        return np.mean(values, axis=0)
