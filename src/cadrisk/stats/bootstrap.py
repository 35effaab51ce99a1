"""Intervals from resampling patients. All of a patient's rows and repeats move together."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cadrisk.arrays import Array
from cadrisk.stats.sample import Sample

Statistic = Callable[[Sample], Array | Sequence[Array]]

_BLOCK_CELLS = 200_000  # of patients by samples: small enough for the processor's cache
_NARROWEST_BLOCK = 32
_KEPT_BYTES = 400_000_000  # more draws than this are made again each time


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


def averaged(statistic: Statistic, samples: Iterable[Sample]) -> Array:
    """The mean over repeats, by (statistic, bootstrap sample)."""
    return np.mean([np.vstack([statistic(sample)]) for sample in samples], axis=0)


class Bootstrap:
    def __init__(self, patient: Array, tested: Array, samples: int, seed: int) -> None:
        """`patient` covers the whole cohort; only patients with a row in `tested` are drawn."""
        self.samples = samples
        self.seed = seed
        drawn = np.unique(patient[tested])
        self._patients = len(drawn)
        self._position = np.searchsorted(drawn, patient)

    def estimate(self, statistic: Statistic, repeats: Sequence[Sample]) -> Estimates:
        """A statistic of each repeat's sample, averaged over the repeats."""
        positions = [self._position[sample.predicted.rows] for sample in repeats]
        draws = []
        for counts in self._blocks():
            pairs = zip(repeats, positions, strict=True)
            draws.append(averaged(statistic, (sample.resampled(counts[rows]) for sample, rows in pairs)))
        return Estimates(averaged(statistic, repeats)[:, 0], np.hstack(draws))

    def _blocks(self) -> Iterable[Array]:
        if self.samples * self._patients > _KEPT_BYTES:
            return self._draw()
        return self._kept

    @cached_property
    def _kept(self) -> list[Array]:
        return list(self._draw())

    def _draw(self) -> Iterator[Array]:
        """How often each patient is drawn, for one block of samples after another."""
        random = np.random.default_rng(self.seed)
        patients = self._patients
        width = max(_NARROWEST_BLOCK, _BLOCK_CELLS // patients)
        for start in range(0, self.samples, width):
            draws = random.integers(patients, size=(min(width, self.samples - start), patients))
            yield np.array([np.bincount(row, minlength=patients) for row in draws], np.uint8).T.copy()
