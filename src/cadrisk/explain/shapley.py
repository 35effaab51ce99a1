"""SHAP values of a finished model's output: exact where they add up, and sampled elsewhere."""

from collections.abc import Callable

import numpy as np

from cadrisk.arrays import Array, sample_rows
from cadrisk.explain.exact import Terms, exact
from cadrisk.model.fitted import Model

Predict = Callable[[Array], Array]

BACKGROUND = 32
_CELLS_PER_CALL = 2_000_000


def explain(model: Model, X: Array, background: Array, seed: int) -> Terms:
    return exact(model, X, background) or sampled(
        model.risk, X, sample_rows(background, BACKGROUND, seed), seed
    )


def sampled(predict: Predict, X: Array, background: Array, seed: int, rounds: int = 1) -> Terms:
    """Walk from each background row to the patient, a column at a time, in a random order and in its reverse.

    The steps of a walk sum to the difference between its ends, so the values add up exactly.
    """
    columns = X.shape[1]
    forwards = np.argsort(np.random.default_rng(seed).random((rounds * len(background), columns)), axis=1)
    order = np.vstack([forwards, forwards[:, ::-1]])
    starts = np.tile(background, (2 * rounds, 1))
    start_risk = np.tile(predict(background), 2 * rounds)

    at_once = max(1, _CELLS_PER_CALL // (order.size * columns))
    batches = [X[first : first + at_once] for first in range(0, len(X), at_once)]
    values = np.vstack([_walk(predict, batch, starts, start_risk, order) for batch in batches])
    return Terms(values, np.full(len(X), start_risk.mean()), "risk")


def _walk(predict: Predict, patients: Array, starts: Array, start_risk: Array, order: Array) -> Array:
    """Each column's mean change in risk, over all walks to each patient."""
    walks, columns = order.shape
    same = (patients[:, None] == starts) | (np.isnan(patients)[:, None] & np.isnan(starts))
    # A step that changes nothing is skipped.
    patient, walk, step = np.nonzero(~same[:, np.arange(walks)[:, None], order])
    turn = np.argsort(order, axis=1)
    points = np.where(turn[walk] <= step[:, None], patients[patient], starts[walk])
    risk = predict(points) if len(points) else np.empty(0)

    opens_walk = np.diff(patient * walks + walk, prepend=-1) != 0
    change = risk - np.where(opens_walk, start_risk[walk], np.roll(risk, 1))
    total = np.bincount(patient * columns + order[walk, step], change, patients.size)
    return total.reshape(patients.shape) / walks
