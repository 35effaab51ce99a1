"""Predictions for patients whom the models had not seen, and their statistics with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.config.schema import Config
from cadrisk.engine.errands import Errands, Parcel
from cadrisk.engine.fingerprint import fingerprint
from cadrisk.findings import Finding
from cadrisk.outcomes.observed import Observed
from cadrisk.stats.bootstrap import Bootstrap, Estimates, Statistic, averaged
from cadrisk.stats.metrics import BINARY, REGRESSION
from cadrisk.stats.sample import Predicted, Sample

Interval = tuple[float, float, float]  # the estimate, its low end and its high end
MetricRows = list[tuple[Any, ...]]  # each metric's name, and then its interval


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The first model leads the report."""

    _MOST_ROWS_TO_COPY: ClassVar[int] = 100_000

    config: Config
    cohort: Cohort
    predictions: dict[str, list[Predicted]]  # of each model, in each repeat
    labels: dict[str, str]
    findings: tuple[Finding, ...]
    _known_metrics: dict[str, MetricRows] = field(default_factory=dict, kw_only=True)

    @property
    def primary(self) -> str:
        return next(iter(self.predictions))

    @property
    def primary_label(self) -> str:
        return self.labels[self.primary]

    @property
    def primary_repeats(self) -> list[Predicted]:
        return self.predictions[self.primary]

    @cached_property
    def key(self) -> str:
        """For the cache. No result depends on the engine, and each analysis is told its own options."""
        settings = self.config.model_copy(update={"engine": None, "analyses": None})
        return fingerprint(replace(self, config=settings, _known_metrics={}))

    @property
    def can_travel(self) -> bool:
        """Whether a copy for each worker is worth its memory."""
        return len(self.cohort) <= self._MOST_ROWS_TO_COPY

    @cached_property
    def tested(self) -> Array:
        return np.unique(np.concatenate([repeat.rows for repeat in self.primary_repeats]))

    @cached_property
    def observed(self) -> Observed:
        return self.cohort.observed.within(self.tested)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.cohort.patient, self.tested, self.config.bootstrap, self.config.seed)

    def samples(
        self, repeats: Sequence[Predicted], *, within: Array | None = None, question: int = 0
    ) -> list[Sample]:
        """Each repeat in the outcome's weighted yes/no view.

        Args:
            repeats: The predictions.
            within: A mask over the cohort, for the rows to keep.
            question: Which of the outcome's questions; the first is any disease, or an event by the horizon.
        """
        observed = self.observed
        if within is not None:
            observed = self.cohort.observed.within(self.tested[within[self.tested]])
            repeats = [repeat.take(within[repeat.rows]) for repeat in repeats if within[repeat.rows].any()]
        return [observed.yes_no(repeat, question) for repeat in repeats]

    def estimate(
        self,
        statistic: Statistic,
        repeats: Sequence[Predicted],
        *,
        within: Array | None = None,
        question: int = 0,
    ) -> Estimates:
        """A statistic of the `samples`, with its bootstrap draws."""
        return self.bootstrap.estimate(statistic, self.samples(repeats, within=within, question=question))

    def measure(
        self,
        metrics: Sequence[str],
        repeats: Sequence[Predicted],
        *,
        within: Array | None = None,
        question: int = 0,
    ) -> Estimates:
        """As `estimate`, for yes/no metrics by name."""
        samples = self.samples(repeats, within=within, question=question)
        return self.bootstrap.measure([BINARY[metric] for metric in metrics], samples)

    def point(self, metric: str, repeats: Sequence[Predicted]) -> float:
        """A yes/no metric without its interval."""
        return averaged(BINARY[metric].formula, self.samples(repeats)).item()

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """The content of metrics.csv."""
        rows = [(model, *row) for model in self.predictions for row in self._metrics_of(model)]
        return pd.DataFrame(rows, columns=["model", "metric", "estimate", "low", "high"])

    def measured(self, errands: Errands) -> Self:
        """The same, with its `metrics` worked out side by side, so that no analysis works them out again."""
        parcel = Parcel(self)
        here = not (self.can_travel and self.config.analyses)  # metrics alone are not worth starting workers
        started = {
            model: errands.start(Evaluation._metrics_of, parcel, model, key=self.key + model, here=here)
            for model in self.predictions
        }
        return replace(self, _known_metrics={model: wait().value for model, wait in started.items()})

    def metric(self, model: str, name: str) -> Interval:
        return tuple(self._by_name.loc[model, name])

    @cached_property
    def _by_name(self) -> pd.DataFrame:
        return self.metrics.set_index(["model", "metric"])

    def _metrics_of(self, model: str) -> MetricRows:
        if known := self._known_metrics.get(model):
            return known
        repeats = self.predictions[model]
        metrics = self.observed.metrics
        if repeats[0].score is not None:
            metrics = metrics | REGRESSION
        estimates = self.bootstrap.measure(list(metrics.values()), list(map(self.observed.sample, repeats)))
        return [(name, *interval) for name, interval in zip(metrics, estimates.table, strict=True)]
