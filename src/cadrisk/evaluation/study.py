"""A finished study: an evaluation whose models were developed here, with what each fold chose."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cadrisk.cohort.cohort import Cohort
from cadrisk.config.schema import Config, ModelConfig
from cadrisk.engine.fits import Data, FitError
from cadrisk.engine.queue import Engine
from cadrisk.engine.training import Fold, Trainer
from cadrisk.errors import UserError
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.evaluation.folds import out_of_fold, train_all
from cadrisk.evaluation.preflight import with_features
from cadrisk.findings import Finding
from cadrisk.folds.schemes import Scheme
from cadrisk.pipeline.build import make_recipe
from cadrisk.pipeline.recipes import Recipe
from cadrisk.scores.models import predict_scores

# Fewer test rows than this may well share one risk.
_FEWEST_TO_VARY = 4


@dataclass(frozen=True, eq=False)
class Study(Evaluation):
    """Given and published scores have `predictions` and `labels`, but are in none of the fields below."""

    _MOST_ROWS_TO_COPY = 20_000  # it has every fold's results too, and the workers still hold their tables

    scheme: Scheme
    models: dict[str, ModelConfig]  # with their features as the cohort's column names
    folds: dict[str, list[Fold]]
    final: dict[str, Fold]  # trained on all rows

    @cached_property
    def learned(self) -> "Study":
        """The study without its scores, led by the first model that was fitted."""
        if self.predictions.keys() == self.final.keys():
            return self
        predictions = {name: self.predictions[name] for name in self.final}
        return replace(self, predictions=predictions, labels={name: self.labels[name] for name in self.final})

    @property
    def explained(self) -> list[str]:
        return [name for name in _to_explain(self.config) if name in self.final] or [self.learned.primary]

    def recipe(self, name: str) -> Recipe:
        """With its grids. A choice among models has the recipe of the one that all rows chose."""
        model = self.models[self.final[name].model]
        return make_recipe(
            model, self.cohort.columns, questions=self.observed.questions, seed=self.config.seed
        )

    def predictors_of(self, name: str) -> int:
        return len(self.recipe(name).columns(len(self.cohort.columns)))


def trainer_for(config: Config, cohort: Cohort, engine: Engine) -> Trainer:
    return Trainer(engine, Data(cohort.X, cohort.observed), config.search, config.decision, config.seed)


def run_study(config: Config, cohort: Cohort, scheme: Scheme, engine: Engine) -> Study:
    """Train every model of the config in every split of the scheme, and then on all rows."""
    models = {
        name: with_features(model, cohort, config.dataset.groups)
        for name, model in config.models.items()
        if not model.is_given
    }
    keep = []
    if config.save_models:
        keep += [(name, scheme.final) for name in models]
    if config.analyses:
        keep += [(name, split) for name in _to_explain(config) for split in scheme.first_repeat]
    trainer = trainer_for(config, cohort, engine)
    done = engine.carry_out(train_all(trainer, models, cohort.columns, [*scheme.outer, scheme.final], keep))

    failures = [
        Finding("model_failed", "error", "", f"The model '{name}' failed: {error}")
        for name, error in done.items()
        if isinstance(error, FitError)
    ]
    finished = {name: folds for name, folds in done.items() if isinstance(folds, list)}
    if not finished:
        raise UserError(failures[0].message)
    folds = {name: folds[:-1] for name, folds in finished.items()}
    predictions = {name: out_of_fold(folds[name]) for name in folds}
    predictions |= predict_scores(config, cohort, like=next(iter(predictions.values())))
    labels = told_apart({name: model.label for name, model in config.models.items() if name in predictions})
    findings = [*cohort.findings, *failures, *_rows_not_validated(config, cohort, scheme)]
    for name in folds:
        findings += _fitting_findings(labels[name], folds[name])
    return Study(
        config=config,
        cohort=cohort,
        predictions={name: predictions[name] for name in labels},
        labels=labels,
        findings=tuple(findings),
        scheme=scheme,
        models=models,
        folds=folds,
        final={name: folds[-1] for name, folds in finished.items()},
    )


def _to_explain(config: Config) -> list[str]:
    learned = [name for name, model in config.models.items() if not model.is_given]
    if "all" in config.explain:
        return learned
    return [name for name in config.explain if name in learned] or learned[:1]


def told_apart(labels: dict[str, str]) -> dict[str, str]:
    """Each model's label, with its name if another model has the same one."""
    times = Counter(labels.values())
    return {name: label if times[label] == 1 else f"{label} ({name})" for name, label in labels.items()}


def _rows_not_validated(config: Config, cohort: Cohort, scheme: Scheme) -> list[Finding]:
    split = scheme.outer[0]
    untested = len(cohort) - len(split.train) - len(split.test)
    if config.validation.scheme != "temporal" or not untested:
        return []
    message = (
        f"{untested} rows have no date, or are earlier rows of a tested patient. Only the final model uses "
        "them."
    )
    return [Finding("rows_not_validated", "warning", str(config.validation.date), message)]


def _fitting_findings(label: str, folds: list[Fold]) -> list[Finding]:
    findings = []
    if any(len(fold.risks) >= _FEWEST_TO_VARY and not np.ptp(fold.risks, axis=0).any() for fold in folds):
        message = f"{label} gave everyone in a fold the same risk: it learned nothing there."
        findings.append(Finding("constant_risk", "warning", "", message))
    if not all(result.converged for fold in folds for _, _, result in fold.trained.learners()):
        message = f"{label} reached its limit of iterations before converging in at least one fold."
        findings.append(Finding("not_converged", "warning", "", message))
    return findings
