"""Held-out patients, each explained by the model of the fold that never saw them."""

from dataclasses import dataclass

import numpy as np

from cadrisk.arrays import Array, sample_rows
from cadrisk.evaluation.evaluation import Development
from cadrisk.explain import shapley
from cadrisk.explain.exact import Terms
from cadrisk.folds.splits import Split
from cadrisk.pipeline.models import RiskModel

# Sampling costs about BACKGROUND x 2 x columns predictions a patient; this many cells bound it.
_SAMPLING_CELLS = 30_000_000


@dataclass(frozen=True)
class HeldOut:
    rows: Array
    X: Array
    fold: Array  # each patient's position in `models`
    models: list[tuple[Split, RiskModel]]
    note: str  # says so if these are a sample

    def risk(self, variants: Array) -> Array:
        """Risks for altered copies of `X`, of shape (copies, patients, columns)."""
        risks = np.empty(variants.shape[:2])
        for at in np.unique(self.fold):
            own = variants[:, self.fold == at]
            flat = self.models[at][1].risks(own.reshape(-1, own.shape[2]))
            risks[:, self.fold == at] = flat[:, 0].reshape(own.shape[:2])
        return risks


def held_out(development: Development, model: str, most: int) -> HeldOut:
    models, fold = development.fold_models(model), np.full(len(development.cohort), -1)
    for at, (split, _) in enumerate(models):
        fold[split.test] = at
    tested = np.flatnonzero(fold >= 0)
    rows = sample_rows(tested, most, development.config.seed)
    note = (
        f"a seeded sample of {len(rows):,} of the {len(tested):,}"
        if len(rows) < len(tested)
        else f"all {len(rows):,}"
    )
    return HeldOut(rows, development.cohort.X[rows], fold[rows], models, f"{note} held-out patients")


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
        return [
            int(at) for at in np.argsort(-self.importance, kind="stable")[:most] if self.importance[at] > 0
        ]


def attribution(development: Development, model: str) -> Attribution:
    """SHAP values, computed once for all the analyses that rank predictors by them."""
    if ("shap", model) not in development.memo:
        most = development.config.analyses.get("shap", {}).get("patients", 1000)
        affordable = _SAMPLING_CELLS // (2 * shapley.BACKGROUND * len(development.cohort.columns) ** 2)
        development.memo["shap", model] = _attribute(development, model, most, True) or _attribute(
            development, model, min(most, int(np.clip(affordable, 20, 300))), False
        )
    return development.memo["shap", model]


def _attribute(development: Development, model: str, most: int, exact: bool) -> Attribution | None:
    patients, X, seed = held_out(development, model, most), development.cohort.X, development.config.seed
    values, base, scales = np.empty(patients.X.shape), np.empty(len(patients.X)), set[str]()
    for at in np.unique(patients.fold):
        (split, fitted), own = patients.models[at], patients.fold == at
        background = X[sample_rows(split.train, 2000 if exact else shapley.BACKGROUND, seed)]
        if exact:
            terms = shapley.exact(fitted, patients.X[own], background)
        else:
            terms = shapley.sampled(shapley.risk_of(fitted), patients.X[own], background, seed)
        if terms is None or scales - {terms.scale}:  # a choice among models may differ by fold
            return None
        values[own], base[own] = terms.values, terms.base
        scales.add(terms.scale)
    return Attribution(patients, Terms(values, base, scales.pop()), exact)
