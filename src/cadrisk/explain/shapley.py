"""SHAP values of a finished model's output: exact where it adds up, and sampled elsewhere."""

from collections.abc import Callable

import numpy as np

from cadrisk.arrays import Array, sample_rows
from cadrisk.explain.exact import Terms, exact_terms
from cadrisk.pipeline.models import RiskModel

Predict = Callable[[Array], Array]

BACKGROUND = 32
CELLS_PER_CALL = 2_000_000
SCALES = {"risk": "risk", "log_odds": "log-odds", "contrast": "log-odds of the worst grade against the best"}


def risk_of(model: RiskModel) -> Predict:
    """With grades, the risk of any disease."""
    return lambda X: model.risks(X)[:, 0]


def exact(model: RiskModel, X: Array, background: Array) -> Terms | None:
    terms, decision = exact_terms(model.estimator_, X, background), model.decision_
    if terms is None or decision.calibration == "none":
        return terms
    if decision.calibration == "platt" and terms.scale in ("log_odds", "score"):
        intercept, slope = decision.curves[0]
        return Terms(slope * terms.values, intercept + slope * terms.base, "log_odds")
    return None


def explain(model: RiskModel, X: Array, background: Array, seed: int) -> Terms:
    few = sample_rows(background, BACKGROUND, seed)
    return exact(model, X, background) or sampled(risk_of(model), X, few, seed)


def sampled(predict: Predict, X: Array, background: Array, seed: int, rounds: int = 1) -> Terms:
    """Walk from each background row to the patient, a column at a time, in a random order and in its reverse.

    The steps of a walk sum to the difference between its ends, so the values add up exactly.
    """
    random, columns = np.random.default_rng(seed), X.shape[1]
    order = np.argsort(random.random((rounds * len(background), columns)), axis=1)
    order = np.vstack([order, order[:, ::-1]])
    starts, start_risk = np.tile(background, (2 * rounds, 1)), np.tile(predict(background), 2 * rounds)
    turn, walks = np.argsort(order, axis=1), np.arange(len(order))[:, None]
    values, batch = np.empty(X.shape), max(1, CELLS_PER_CALL // (order.size * columns))
    for first in range(0, len(X), batch):
        part = X[first : first + batch]
        same = (part[:, None] == starts) | (np.isnan(part)[:, None] & np.isnan(starts))
        patient, walk, step = np.nonzero(~same[:, walks, order])  # a step that changes nothing is skipped
        points = np.where(turn[walk] <= step[:, None], part[patient], starts[walk])
        risk = predict(points) if len(points) else np.empty(0)
        opens = np.diff(patient * len(order) + walk, prepend=-1) != 0
        change = risk - np.where(opens, start_risk[walk], np.roll(risk, 1))
        total = np.bincount(patient * columns + order[walk, step], change, part.size)
        values[first : first + batch] = total.reshape(part.shape) / len(order)
    return Terms(values, np.full(len(X), start_risk.mean()), "risk")
