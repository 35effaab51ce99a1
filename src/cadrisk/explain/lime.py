"""A local linear surrogate that keeps sampling until its top reasons are settled."""

from dataclasses import dataclass

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.explain.shapley import Predict

REPLACED = 0.25  # the share of a patient's values that a neighbour takes from other patients
BATCH = 4000
MOST_SAMPLES = 128_000
POOR_FIT = 0.5
_SURE = 2.58


@dataclass(frozen=True)
class Local:
    effects: Array  # how far each of the patient's values moves the risk from the cohort's values
    errors: Array
    top: tuple[int, ...]
    settled: bool  # false if the last of the top and the next are still tied
    r2: float
    samples: int


def _basis(columns: tuple[Column, ...], background: Array, X: Array) -> tuple[Array, Array]:
    """The surrogate's terms for some rows, and the column that each term belongs to."""
    terms, owners = list[Array](), list[int]()
    for at, column in enumerate(columns):
        values, known = X[:, at], background[~np.isnan(background[:, at]), at]
        if column.levels or len(np.unique(known)) < 3:
            own = [values == level for level in np.unique(known)[1:]]
        else:
            z = np.nan_to_num((values - known.mean()) / known.std())
            own = [z, np.abs(z)]
        own += [np.isnan(values)] if len(known) < len(background) else []
        terms, owners = terms + own, owners + [at] * len(own)
    return np.array(terms, float).T, np.array(owners)


def lime(
    predict: Predict,
    x: Array,
    background: Array,
    columns: tuple[Column, ...],
    seed: int,
    top: int = 5,
    most: int = MOST_SAMPLES,
) -> Local:
    random = np.random.default_rng(seed)
    terms, owners = _basis(columns, background, np.vstack([x, background]))
    change = terms[1:] - terms[0]
    # Turns the surrogate's coefficients into one effect for each column.
    to_effects = np.pad((owners == np.arange(len(x))[:, None]) * -change.mean(axis=0), ((0, 0), (1, 0)))
    moments, samples = np.zeros((len(owners) + 2, len(owners) + 2)), 0
    while True:
        for _ in range(max(1, samples // BATCH)):  # doubling keeps the looks at the data few
            donor = random.integers(len(background), size=(BATCH, len(x)))
            replaced = random.random(donor.shape) < REPLACED
            risk = predict(np.where(replaced, np.take_along_axis(background, donor, axis=0), x))
            design = np.take_along_axis(change, donor[:, owners], axis=0) * replaced[:, owners]
            rows = np.column_stack([np.ones(BATCH), design, risk])
            moments, samples = moments + rows.T @ rows, samples + BATCH
        inverse = np.linalg.pinv(moments[:-1, :-1], hermitian=True)
        coefficients = inverse @ moments[:-1, -1]
        residual = max(0.0, moments[-1, -1] - coefficients @ moments[:-1, -1])
        effects = to_effects @ coefficients
        errors = np.sqrt(
            np.abs(np.einsum("ij,jk,ik->i", to_effects, inverse, to_effects)) * residual / samples
        )
        order = np.argsort(-np.abs(effects), kind="stable")
        inside, outside = order[:top, None], order[top:]
        gaps = np.abs(effects[inside]) - np.abs(effects[outside])
        settled = bool((gaps > _SURE * np.hypot(errors[inside], errors[outside])).all())
        if settled or samples >= most:
            spread = moments[-1, -1] - moments[0, -1] ** 2 / samples
            r2 = float(1 - residual / spread) if spread > 1e-12 else 0.0
            return Local(effects, errors, tuple(order[:top].tolist()), settled, r2, samples)


def mean_jaccard(tops: list[tuple[int, ...]]) -> float:
    sets = list(map(set, tops))
    pairs = [len(a & b) / len(a | b) for at, a in enumerate(sets) for b in sets[:at]]
    return float(np.mean(pairs)) if pairs else np.nan
