"""Small logistic regressions, fitted for every column of a matrix of weights at once."""

import numpy as np

from cadrisk.arrays import Array, expit


def fit_logistic(
    design: Array,
    y: Array,
    weights: Array | None = None,
    offset: Array | None = None,
    ridge: Array | float = 0.0,
) -> Array:
    """Coefficients by (sample, term), intercept first. NaN if the classes separate or a term is constant."""
    offset = np.zeros(len(y)) if offset is None else offset
    start = np.zeros((1, design.shape[1]))
    full = _newton(design, y, np.ones((len(y), 1)), offset, ridge, start, 1e-10)
    if weights is None or (weights.shape[1] == 1 and (weights == 1).all()):
        return full
    if np.isnan(full).any():
        return np.repeat(full, weights.shape[1], axis=0)
    # Newton's error is about the square of its last step, so this is far inside any interval's width.
    return _newton(design, y, weights, offset, ridge, full, 0.03)


def _newton(
    design: Array,
    y: Array,
    weights: Array,
    offset: Array,
    ridge: Array | float,
    start: Array,
    tolerance: float,
) -> Array:
    terms = design.shape[1]
    products = (design[:, :, None] * design[:, None, :]).reshape(len(y), -1)
    penalty, reach = np.eye(terms) * ridge, np.sqrt((design**2).mean(axis=0))
    beta = np.repeat(start, weights.shape[1], axis=0)
    moving = np.arange(len(beta))
    for iteration in range(40):
        if iteration == 0:  # all samples start from the same risks
            risk = expit(design @ start.T + offset[:, None])
            score = weights.T @ (design * (y[:, None] - risk))
            information = weights.T @ (products * (risk * (1 - risk)))
        else:
            risk = expit(design @ beta[moving].T + offset[:, None])
            expected = (weights if len(moving) == len(beta) else weights[:, moving]) * risk
            score = (weights.T @ (design * y[:, None]))[moving] - expected.T @ design
            information = (expected * (1 - risk)).T @ products
        information = information.reshape(-1, terms, terms) + penalty
        scale = np.prod(np.diagonal(information, axis1=1, axis2=2), axis=1)
        singular = ~(np.linalg.det(information) > 1e-12 * scale)
        singular |= information[:, 0, 0] < 1e-9 * len(y)  # every risk has run off to 0 or 1
        information[singular] = np.eye(terms)
        step = np.linalg.solve(information, (score - beta[moving] @ penalty)[..., None])[..., 0]
        size = np.sqrt((np.abs(step) ** 2 * reach**2).sum(axis=1))
        beta[moving] += step / np.maximum(1, size / 4)[:, None]
        beta[moving[singular]] = np.nan
        moving = moving[(size > tolerance) & ~singular]
        if not len(moving):
            break
    beta[moving] = np.nan
    return beta


def spline_knots(x: Array) -> Array:
    """Harrell's four quantiles for a restricted cubic spline."""
    return np.unique(np.quantile(x, np.linspace(0.05, 0.95, 4)))


def spline_terms(x: Array, knots: Array) -> Array:
    """The curved terms of a restricted cubic spline, which is straight beyond its outer knots."""
    if len(knots) < 3:
        return np.empty((len(x), 0))
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    inner, last, before = knots[:-2], knots[-1], knots[-2]
    tail = (cubes[:, [-1]] * (before - inner) - cubes[:, [-2]] * (last - inner)) / (last - before)
    return (cubes[:, :-2] + tail) / (last - knots[0]) ** 2
