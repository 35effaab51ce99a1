"""Intervals from resampling patients. All of a patient's rows and repeats move together.

Resampling leaves the models as they are. In cross-validation each patient also shapes the models of the
other folds, and the final model is none of theirs. That adds variance: most if the risks are all noise, and
none if refitting would not change them. So the draws are spread out by the predictions' `refit_share`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cadrisk.arrays import Array, ratio
from cadrisk.stats.inference import Z
from cadrisk.stats.metrics import Metric
from cadrisk.stats.sample import Sample
from cadrisk.threads import limit_threads

Statistic = Callable[[Sample], Array | Sequence[Array]]

_NO_VARIANCE = 1e-20
# Once for the folds shaping each other, and a half for the final model being none of theirs.
_REFITTING = 1.5
_FEWEST_EXCEPTIONS = 1  # rows on the rarer side of a share, below which the draws vary too little
_BLOCK_CELLS = 200_000  # of patients by samples: small enough for the processor's cache
_NARROWEST_BLOCK = 32
_KEPT_BYTES = 400_000_000  # more draws than this are made again each time


@dataclass(frozen=True)
class Estimates:
    """Some statistics, and their values in each bootstrap sample."""

    value: Array
    draws: Array
    bounds: Array | None = None  # if they are not simply the quantiles of the draws

    def __sub__(self, other: "Estimates") -> "Estimates":
        """A paired difference: one `Bootstrap` draws the same patients for every model."""
        return Estimates(self.value - other.value, self.draws - other.draws)

    @cached_property
    def table(self) -> Array:
        """Estimate, low and high for each statistic. No interval if most samples leave it undefined."""
        if self.bounds is not None:
            return np.column_stack([self.value, self.bounds])
        bounds = np.full((len(self.value), 2), np.nan)
        defined = np.isfinite(self.draws).mean(axis=1) > 0.5
        if defined.any():
            bounds[defined] = np.nanquantile(self.draws[defined], [0.025, 0.975], axis=1).T
        low, high = bounds.T
        return np.column_stack([self.value, np.minimum(low, self.value), np.maximum(high, self.value)])


def averaged(statistic: Statistic, samples: Iterable[Sample]) -> Array:
    """The mean over repeats, by (statistic, bootstrap sample)."""
    return np.mean([np.vstack([statistic(sample)]) for sample in samples], axis=0)


def _counted_once(sample: Sample) -> Sample:
    return Sample(sample.y, sample.predicted, (sample.weights > 0).astype(float))


def _of_share(share: float, draws: Array, rows: float) -> tuple[float, float]:
    """Wilson's interval, for as many trials as would give the draws' variance, where they have any."""
    variance = np.nanvar(draws)
    trials = max(rows, 1)
    if variance > _NO_VARIANCE and 0 < share < 1:
        by_variance = share * (1 - share) / variance
        is_extreme = min(share, 1 - share) * rows < _FEWEST_EXCEPTIONS
        trials = min(by_variance, trials) if is_extreme else by_variance
    pull = Z**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(0, min(centre - margin, share)), min(1, max(centre + margin, share))


class Bootstrap:
    def __init__(self, patient: Array, tested: Array, samples: int, seed: int) -> None:
        """`patient` covers the whole cohort; only patients with a row in `tested` are drawn."""
        self.samples = samples
        self.seed = seed
        drawn = np.unique(patient[tested])
        self._patients = len(drawn)
        self._position = np.searchsorted(drawn, patient)

    @limit_threads(1)  # on products this small, more threads only wait for each other
    def estimate(self, statistic: Statistic, repeats: Sequence[Sample]) -> Estimates:
        """A statistic of each repeat's sample, averaged over the repeats."""
        positions = [self._position[sample.predicted.rows] for sample in repeats]
        draws = []
        for counts in self._blocks():
            pairs = zip(repeats, positions, strict=True)
            draws.append(averaged(statistic, (sample.resampled(counts[rows]) for sample, rows in pairs)))
        value = averaged(statistic, repeats)
        widening = np.sqrt(1 + _REFITTING * np.mean([sample.predicted.refit_share for sample in repeats]))
        return Estimates(value[:, 0], value + widening * (np.hstack(draws) - value))

    def measure(self, metrics: Sequence[Metric], repeats: Sequence[Sample]) -> Estimates:
        """As `estimate`, with intervals that respect each metric's limits."""
        estimates = self.estimate(lambda sample: [metric.formula(sample) for metric in metrics], repeats)
        bounds = estimates.table[:, 1:]
        for number, metric in enumerate(metrics):
            bounds[number] = bounds[number].clip(*metric.limits)
            if metric.out_of and np.isfinite(bounds[number]).all():
                rows = averaged(metric.out_of, map(_counted_once, repeats)).item()
                bounds[number] = _of_share(estimates.value[number], estimates.draws[number], rows)
        return Estimates(estimates.value, estimates.draws, bounds)

    def shares(self, parts: Callable[[Sample], tuple[Array, Array]], repeats: Sequence[Sample]) -> Estimates:
        """As `estimate`, for many shares at once. `parts` gives their numerators and their denominators."""
        estimates = self.estimate(lambda sample: ratio(*parts(sample)), repeats)
        rows = averaged(lambda sample: parts(sample)[1], map(_counted_once, repeats))[:, 0]
        bounds = estimates.table[:, 1:]
        for number in np.flatnonzero(np.isfinite(bounds).all(axis=1)):
            bounds[number] = _of_share(estimates.value[number], estimates.draws[number], rows[number])
        return Estimates(estimates.value, estimates.draws, bounds)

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
