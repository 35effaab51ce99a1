"""A local linear surrogate that keeps sampling until its top reasons are settled."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.explain.shapley import Predict

REPLACED = 0.25  # the share of a patient's values that a neighbour takes from other patients
BATCH = 4000
MOST_SAMPLES = 128_000
POOR_FIT = 0.5
_SURE = 2.58  # standard errors


@dataclass(frozen=True)
class Local:
    effects: Array  # how far each of the patient's values moves the risk from the cohort's values
    errors: Array
    top: tuple[int, ...]
    settled: bool  # false if the last of the top and the next are still tied
    r2: float
    samples: int


def lime(
    predict: Predict,
    x: Array,
    background: Array,
    columns: tuple[Column, ...],
    *,
    seed: int,
    top: int = 5,
    most: int = MOST_SAMPLES,
) -> Local:
    """Explain one patient.

    Args:
        predict: Gives the risk of each of some rows.
        x: The patient.
        background: The patients whose values the neighbours borrow.
        columns: What the values mean.
        seed: For drawing the neighbours.
        top: How many reasons must be settled.
        most: The number of neighbours at which sampling ends, settled or not.
    """
    random = np.random.default_rng(seed)
    terms, owners = _basis(columns, background, np.vstack([x, background]))
    change = terms[1:] - terms[0]
    # Turns the surrogate's intercept and coefficients into one effect for each column.
    to_effects = np.pad((owners == np.arange(len(x))[:, None]) * -change.mean(axis=0), ((0, 0), (1, 0)))
    moments = np.zeros((len(owners) + 2, len(owners) + 2))
    samples = 0
    while True:
        for _ in range(max(1, samples // BATCH)):  # doubling keeps the looks at the data few
            donor = random.integers(len(background), size=(BATCH, len(x)))
            replaced = random.random(donor.shape) < REPLACED
            risk = predict(np.where(replaced, np.take_along_axis(background, donor, axis=0), x))
            design = np.take_along_axis(change, donor[:, owners], axis=0) * replaced[:, owners]
            rows = np.column_stack([np.ones(BATCH), design, risk])
            moments += rows.T @ rows
            samples += BATCH
        local = _surrogate(moments, samples, to_effects, top)
        if local.settled or samples >= most:
            return local


def mean_jaccard(tops: list[tuple[int, ...]]) -> float:
    """How far some lists of top reasons agree, over all their pairs."""
    shares = [len(set(one) & set(other)) / len(set(one) | set(other)) for one, other in combinations(tops, 2)]
    return float(np.mean(shares)) if shares else np.nan


def _basis(columns: tuple[Column, ...], background: Array, X: Array) -> tuple[Array, Array]:
    """The surrogate's terms for some rows, and the column that each term belongs to."""
    terms: list[Array] = []
    owners: list[int] = []
    for position, column in enumerate(columns):
        of_column = _terms(column, X[:, position], background[:, position])
        terms += of_column
        owners += [position] * len(of_column)
    return np.array(terms, float).T, np.array(owners)


def _terms(column: Column, values: Array, background: Array) -> list[Array]:
    known = background[~np.isnan(background)]
    if column.levels or len(np.unique(known)) < 3:
        terms = [values == level for level in np.unique(known)[1:]]
    else:
        standardised = np.nan_to_num((values - known.mean()) / known.std())
        terms = [standardised, np.abs(standardised)]
    if len(known) < len(background):
        terms.append(np.isnan(values))
    return terms


def _surrogate(moments: Array, samples: int, to_effects: Array, top: int) -> Local:
    """Least squares from the cross-products of the intercept, the terms and the risk."""
    inverse = np.linalg.pinv(moments[:-1, :-1], hermitian=True)
    coefficients = inverse @ moments[:-1, -1]
    unexplained = max(0.0, moments[-1, -1] - coefficients @ moments[:-1, -1])
    variation = moments[-1, -1] - moments[0, -1] ** 2 / samples
    r2 = float(1 - unexplained / variation) if variation > 1e-12 else 0.0

    effects = to_effects @ coefficients
    errors = np.sqrt(
        np.abs(np.einsum("ij,jk,ik->i", to_effects, inverse, to_effects)) * unexplained / samples
    )
    order = np.argsort(-np.abs(effects), kind="stable")
    inside = order[:top, None]
    outside = order[top:]
    gaps = np.abs(effects[inside]) - np.abs(effects[outside])
    settled = bool((gaps > _SURE * np.hypot(errors[inside], errors[outside])).all())
    return Local(effects, errors, tuple(order[:top].tolist()), settled, r2, samples)
