"""Held-out patients, each explained by the model of the fold that never saw them."""

from dataclasses import dataclass

import numpy as np

from cadrisk.arrays import Array, sample_rows
from cadrisk.evaluation.refitter import Refitter
from cadrisk.explain import shapley
from cadrisk.explain.exact import Terms, exact
from cadrisk.folds.splits import Split
from cadrisk.model.fitted import Model

# Sampling costs about BACKGROUND x 2 x columns predictions of each row of a patient. These cells bound it.
_SAMPLING_CELLS = 30_000_000
_USUAL_PATIENTS = 1000
_FEWEST_SAMPLED = 20
_MOST_SAMPLED = 300
LARGE_BACKGROUND = 2000


@dataclass(frozen=True)
class HeldOut:
    rows: Array
    X: Array
    fold: Array  # each patient's position in `models`
    models: list[tuple[Split, Model]]
    note: str  # says so if these are a sample

    def risk(self, variants: Array) -> Array:
        """Risks for altered copies of `X`, of shape (copies, patients, columns)."""
        risks = np.empty(variants.shape[:2])
        for fold in np.unique(self.fold):
            _, model = self.models[fold]
            of_fold = variants[:, self.fold == fold]
            rows = of_fold.reshape(-1, of_fold.shape[2])
            risks[:, self.fold == fold] = model.risk(rows).reshape(of_fold.shape[:2])
        return risks

    def as_recorded(self) -> Array:
        """The risks of the patients themselves."""
        return self.risk(self.X[None])[0]


@dataclass(frozen=True)
class Attribution:
    patients: HeldOut
    terms: Terms
    exact: bool

    @property
    def importance(self) -> Array:
        return np.abs(self.terms.values).mean(axis=0)

    def top(self, most: int) -> list[int]:
        """The columns that matter, most important first."""
        ranked = np.argsort(-self.importance, kind="stable")[:most]
        return ranked[self.importance[ranked] > 0].tolist()


class Explainer:
    """Computes a model's SHAP values once, for all the analyses that rank predictors by them."""

    def __init__(self, refitter: Refitter) -> None:
        self._refitter = refitter
        self._cohort = refitter.study.cohort
        self._config = refitter.study.config
        self.patients = self._config.analyses.get("shap", {}).get("patients", _USUAL_PATIENTS)
        self._attributions: dict[str, Attribution] = {}

    def held_out(self, model: str, most: int) -> HeldOut:
        models = self._refitter.fold_models(model)
        fold = np.full(len(self._cohort), -1)
        for number, (split, _) in enumerate(models):
            fold[split.test] = number
        tested = np.flatnonzero(fold >= 0)
        rows = sample_rows(tested, most, self._config.seed)
        note = f"all {len(rows):,} held-out patients"
        if len(rows) < len(tested):
            note = f"a seeded sample of {len(rows):,} of the {len(tested):,} held-out patients"
        return HeldOut(rows, self._cohort.X[rows], fold[rows], models, note)

    def attribution(self, model: str) -> Attribution:
        if model not in self._attributions:
            most = self.patients
            self._attributions[model] = self._exact(model, most) or self._sampled(model, most)
        return self._attributions[model]

    def _exact(self, model: str, most: int) -> Attribution | None:
        patients = self.held_out(model, most)
        by_fold = []
        for fitted, X, background in self._by_fold(patients, LARGE_BACKGROUND):
            terms = exact(fitted, X, background)
            if terms is None:
                return None
            by_fold.append(terms)
        if len({terms.scale for terms in by_fold}) > 1:
            return None  # a choice among models may differ by fold
        return Attribution(patients, _joined(by_fold, patients), exact=True)

    def _sampled(self, model: str, most: int) -> Attribution:
        chains = [chain for _, fitted in self._refitter.fold_models(model) for chain in fitted.body.chains()]
        rows_each = max(chain.layout.rows_per_patient for chain in chains)
        affordable = _SAMPLING_CELLS // (2 * shapley.BACKGROUND * len(self._cohort.columns) ** 2 * rows_each)
        patients = self.held_out(model, min(most, int(np.clip(affordable, _FEWEST_SAMPLED, _MOST_SAMPLED))))
        by_fold = [
            shapley.sampled(fitted.risk, X, background, self._config.seed)
            for fitted, X, background in self._by_fold(patients, shapley.BACKGROUND)
        ]
        return Attribution(patients, _joined(by_fold, patients), exact=False)

    def _by_fold(self, patients: HeldOut, background_size: int) -> list[tuple[Model, Array, Array]]:
        """Each fold's model, its patients, and some of its training rows."""
        parts = []
        for fold in np.unique(patients.fold):
            split, fitted = patients.models[fold]
            background = self._cohort.X[sample_rows(split.train, background_size, self._config.seed)]
            parts.append((fitted, patients.X[patients.fold == fold], background))
        return parts


def _joined(by_fold: list[Terms], patients: HeldOut) -> Terms:
    place = np.argsort(np.argsort(patients.fold, kind="stable"))
    values = np.vstack([terms.values for terms in by_fold])
    base = np.concatenate([terms.base for terms in by_fold])
    return Terms(values[place], base[place], by_fold[0].scale)
