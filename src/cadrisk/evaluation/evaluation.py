"""The finished evaluation, which is all that an analysis is given."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.config.schema import Config, ModelConfig
from cadrisk.engine.fits import Data, FitError
from cadrisk.engine.procedure import Developer
from cadrisk.engine.queue import Engine
from cadrisk.errors import UserError
from cadrisk.evaluation.assess import Assessor, Fold, out_of_fold
from cadrisk.evaluation.preflight import with_features
from cadrisk.findings import Finding
from cadrisk.folds.schemes import Scheme
from cadrisk.folds.splits import Split
from cadrisk.pipeline.models import RiskModel
from cadrisk.stats.bootstrap import Bootstrap, Estimates, Statistic
from cadrisk.stats.metrics import BINARY, REGRESSION, metrics_for
from cadrisk.stats.sample import Predicted


@dataclass
class Evaluation:
    """Predictions for patients that the models had not seen. The first model leads the report."""

    config: Config
    cohort: Cohort
    predictions: dict[str, list[Predicted]]
    labels: dict[str, str]
    findings: list[Finding]

    @property
    def primary(self) -> str:
        return next(iter(self.predictions))

    @cached_property
    def tested(self) -> Array:
        return np.unique(np.concatenate([repeat.rows for repeat in self.predictions[self.primary]]))

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(
            self.cohort.y, self.cohort.patient, self.tested, self.config.bootstrap, self.config.seed
        )

    def estimate(
        self, statistic: Statistic, repeats: Sequence[Predicted], within: Array | None = None
    ) -> Estimates:
        """A yes/no statistic; with grades, of any disease. `within` is a mask over the cohort."""
        if within is not None:
            repeats = [repeat.take(within[repeat.rows]) for repeat in repeats if within[repeat.rows].any()]
        return self.bootstrap.estimate(lambda sample: statistic(sample.cuts[0]), repeats)

    def measure(
        self, metrics: Sequence[str], repeats: Sequence[Predicted], within: Array | None = None
    ) -> Estimates:
        """As `estimate`, for yes/no metrics by name."""
        return self.estimate(lambda sample: [BINARY[m].formula(sample) for m in metrics], repeats, within)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        frames = []
        for model, repeats in self.predictions.items():
            metrics = metrics_for(self.cohort.classes) | (REGRESSION if repeats[0].score is not None else {})
            formulas = [metric.formula for metric in metrics.values()]
            table = self.bootstrap.estimate(lambda s, fs=formulas: [f(s) for f in fs], repeats).table  # type: ignore[misc]
            frame = pd.DataFrame(table, columns=["estimate", "low", "high"])
            frames.append(pd.DataFrame({"model": model, "metric": list(metrics)}).join(frame))
        return pd.concat(frames, ignore_index=True)

    def metric(self, model: str, name: str) -> tuple[float, float, float]:
        return tuple(self.metrics.set_index(["model", "metric"]).loc[model, name])


@dataclass
class Development(Evaluation):
    """An evaluation whose models were developed here, so that they can be explained or developed again."""

    scheme: Scheme
    assessor: Assessor
    models: dict[str, ModelConfig]
    folds: dict[str, list[Fold]]
    final: dict[str, Fold]
    memo: dict[Any, Any] = field(default_factory=dict)  # what analyses share

    @property
    def explained(self) -> list[str]:
        return [name for name in _explained(self.config) if name in self.predictions] or [self.primary]

    def fold_models(self, model: str) -> list[tuple[Split, RiskModel]]:
        """The fitted model of each fold of the first repeat."""
        if ("models", model) not in self.memo:
            folds = [fold for fold in self.folds[model] if fold.split.repeat == 0]
            self.memo["models", model] = list(
                zip([f.split for f in folds], self.assessor.fitted(folds), strict=True)
            )
        return self.memo["models", model]

    def final_model(self, model: str) -> RiskModel:
        return self.assessor.fitted([self.final[model]])[0]

    def develop_again(self, model: str, data: Data, splits: Sequence[Split], **changes: Any) -> list[Fold]:
        """The same procedure on other data or other splits, with `changes` to each estimator's config."""
        own = self.models[model]
        wanted = {model: own} if own.among is None else self.models
        developer = self.assessor.developer
        assessor = Assessor(
            Developer(developer.engine, data, developer.columns, developer.search, developer.seed),
            self.config.decision,
        )
        folds = assessor.assess({name: _changed(m, changes) for name, m in wanted.items()}, splits)[model]
        if isinstance(folds, FitError):
            raise folds
        return folds


def _changed(model: ModelConfig, changes: dict[str, Any]) -> ModelConfig:
    first = [
        {name: _changed(member, changes) for name, member in level.items()} for level in model.levels[:1]
    ]
    return model.model_copy(update=changes | {"levels": (*first, *model.levels[1:])})


def _explained(config: Config) -> list[str]:
    return list(config.models) if "all" in config.explain else list(config.explain or list(config.models)[:1])


def evaluate(config: Config, cohort: Cohort, scheme: Scheme, engine: Engine) -> Development:
    models = {
        name: with_features(model, cohort, config.dataset.groups) for name, model in config.models.items()
    }
    developer = Developer(engine, Data(cohort.X, cohort.y), cohort.columns, config.search, config.seed)
    assessor = Assessor(developer, config.decision)
    keep = [(name, scheme.final) for name in models if config.save_models]
    keep += [(name, split) for name in _explained(config) for split in scheme.first_repeat if config.analyses]
    assessed = assessor.assess(models, [*scheme.outer, scheme.final], keep)

    folds = {name: found for name, found in assessed.items() if isinstance(found, list)}
    failed = [
        Finding("model_failed", "error", "", f"The model '{name}' failed: {found}")
        for name, found in assessed.items()
        if isinstance(found, FitError)
    ]
    if not folds:
        raise UserError(failed[0].message)
    final = {name: own.pop() for name, own in folds.items()}
    predictions = {name: out_of_fold(own) for name, own in folds.items()}
    times, findings = Counter(model.label for model in models.values()), [*cohort.findings, *failed]
    labels = {name: models[name].label + f" ({name})" * (times[models[name].label] > 1) for name in folds}
    development = Development(
        config, cohort, predictions, labels, findings, scheme, assessor, models, folds, final
    )
    development.findings += _fitting_findings(development)
    return development


def _fitting_findings(development: Development) -> list[Finding]:
    findings, engine = [], development.assessor.developer.engine
    if untested := development.config.validation.scheme == "temporal" and len(development.cohort) - sum(
        len(split.train) + len(split.test) for split in development.scheme.outer
    ):
        message = (
            f"{untested} rows have no date, or are earlier rows of a "
            "tested patient. Only the final model uses them."
        )
        findings.append(
            Finding("rows_not_validated", "warning", str(development.config.validation.date), message)
        )
    for name, folds in development.folds.items():
        label = development.labels[name]
        if any(
            len(f.split.test) > 3 and not np.ptp(f.decision.risks(f.developed.test), axis=0).any()
            for f in folds
        ):
            message = f"{label} gave everyone in a fold the same risk: it learned nothing there."
            findings.append(Finding("constant_risk", "warning", "", message))
        if not all(engine.result(fit).converged for fold in folds for _, fit, _ in fold.developed.parts()):
            message = f"{label} reached its limit of iterations before converging in at least one fold."
            findings.append(Finding("not_converged", "warning", "", message))
    return findings
