"""Comparing models, pooling centres, and the sample size that a model needs."""

import math

import numpy as np
from scipy import stats

from cadrisk.arrays import Array


def corrected_difference(differences: Array, test_to_train: float) -> tuple[float, float, float, float]:
    """Nadeau and Bengio's test of paired differences over folds: estimate, low, high and p."""
    mean, freedom = differences.mean(), len(differences) - 1
    error = differences.std(ddof=1) * math.sqrt(1 / len(differences) + test_to_train)
    margin = stats.t.ppf(0.975, freedom) * error
    return (
        mean,
        mean - margin,
        mean + margin,
        2 * stats.t.sf(abs(mean) / error, freedom) if error else mean == 0,
    )


def bootstrap_p(draws: Array) -> float:
    """Two-sided, from the share of bootstrap differences on either side of zero."""
    draws = draws[np.isfinite(draws)]
    return min(1.0, 2 * (min((draws <= 0).sum(), (draws >= 0).sum()) + 1) / (len(draws) + 1))


def holm(p: Array) -> Array:
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return adjusted


def random_effects(values: Array, variances: Array) -> tuple[float, float, float]:
    """DerSimonian and Laird's mean, with a Hartung-Knapp interval whose error is never the smaller."""
    weights, freedom = 1 / variances, len(values) - 1
    spread = weights @ (values - np.average(values, weights=weights)) ** 2
    between = max(0.0, (spread - freedom) / (weights.sum() - (weights**2).sum() / weights.sum()))
    weights = 1 / (variances + between)
    mean = float(np.average(values, weights=weights))
    error = math.sqrt(max(1.0, weights @ (values - mean) ** 2 / freedom) / weights.sum())
    margin = stats.t.ppf(0.975, freedom) * error
    return mean, mean - margin, mean + margin


def largest_r2(prevalence: float) -> float:
    """The Cox-Snell R² of a perfect model."""
    return 1 - math.exp(2 * (prevalence * math.log(prevalence) + (1 - prevalence) * math.log(1 - prevalence)))


def minimum_sample_size(r2: float, parameters: int, prevalence: float) -> tuple[int, int, int]:
    """Riley's criteria: little shrinkage, little optimism in R², and a precise overall risk."""

    def for_shrinkage(shrinkage: float) -> int:
        return math.ceil(parameters / ((shrinkage - 1) * math.log(1 - r2 / shrinkage)))

    overall = math.ceil((1.96 / 0.05) ** 2 * prevalence * (1 - prevalence))
    return for_shrinkage(0.9), for_shrinkage(r2 / (r2 + 0.05 * largest_r2(prevalence))), overall


def firth(design: Array, y: Array) -> tuple[Array, Array]:
    """Firth's logistic regression, which stays finite under separation: coefficients and their errors."""
    beta = np.zeros(design.shape[1])
    for _ in range(200):
        risk = 1 / (1 + np.exp(-design @ beta))
        weighted = design * (risk * (1 - risk))[:, None]
        covariance = np.linalg.pinv(weighted.T @ design, hermitian=True)
        leverage = np.einsum("ij,ij->i", weighted @ covariance, design)
        information = (weighted * (1 + leverage)[:, None]).T @ design
        step = np.linalg.pinv(information, hermitian=True) @ design.T @ (y - risk + leverage * (0.5 - risk))
        beta += step / max(1, np.abs(design @ step).max() / 5)
        if np.abs(step).max() < 1e-7:
            break
    return beta, np.sqrt(np.diag(covariance))
