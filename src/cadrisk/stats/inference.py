"""Comparing models, and pooling over centres or imputations."""

import math
from typing import NamedTuple

import numpy as np
from scipy import stats
from statsmodels.stats.meta_analysis import combine_effects

from cadrisk.arrays import Array, ratio

Z = 1.959964  # standard errors on either side, for 95%


def corrected_difference(
    estimate: float, by_fold: Array, test_to_train: float
) -> tuple[float, float, float, float]:
    """Nadeau and Bengio's test of a difference, from its spread over folds: estimate, low, high and p."""
    by_fold = by_fold[np.isfinite(by_fold)]
    freedom = len(by_fold) - 1
    if freedom < 1:
        return estimate, np.nan, np.nan, np.nan
    error = by_fold.std(ddof=1) * math.sqrt(1 / len(by_fold) + test_to_train)
    if not error:
        return estimate, estimate, estimate, float(estimate == 0)
    margin = stats.t.ppf(0.975, freedom) * error
    return estimate, estimate - margin, estimate + margin, 2 * stats.t.sf(abs(estimate) / error, freedom)


def jackknife_share(predictions: Array) -> float:
    """The share of the variance between patients' predictions that is the luck of the training set.

    `predictions` is by (model, patient), with NaN for none. Each of a patient's models lacks another group.
    """
    models = (~np.isnan(predictions)).sum(axis=0)
    predictions = predictions[:, models > 1]
    if not predictions.size:
        return 1.0
    from_refitting = np.mean((models[models > 1] - 1) * np.nanvar(predictions, axis=0))
    between_patients = np.nanmean(predictions, axis=0).var()
    return float(from_refitting / between_patients) if from_refitting < between_patients else 1.0


def bootstrap_p(draws: Array) -> float:
    """Two-sided, from the share of bootstrap differences on either side of zero."""
    draws = draws[np.isfinite(draws)]
    rarer_side = min((draws <= 0).sum(), (draws >= 0).sum())
    return min(1.0, 2 * (rarer_side + 1) / (len(draws) + 1))


def holm(p: Array) -> Array:
    """Holm's adjusted p-values. The function in statsmodels collects all garbage at each call."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


class RandomEffects(NamedTuple):
    mean: tuple[float, float, float]  # with its interval
    prediction: tuple[float, float]  # where a new centre is expected; NaN with only two
    i_squared: float  # the share of the centres' spread that is not chance


def random_effects(values: Array, variances: Array) -> RandomEffects:
    """DerSimonian and Laird's mean, with a Hartung-Knapp interval whose error is never the smaller."""
    with np.errstate(all="ignore"):
        pooled = combine_effects(values, variances, method_re="dl")
    # statsmodels lets the variance between centres fall below zero. They then differ by chance alone.
    if pooled.tau2 > 0:
        mean = pooled.mean_effect_re
        error = max(pooled.sd_eff_w_re, pooled.sd_eff_w_re_hksj)
    else:
        mean = pooled.mean_effect_fe
        error = pooled.sd_eff_w_fe
    margin = stats.t.ppf(0.975, len(values) - 1) * error
    reach = stats.t.ppf(0.975, len(values) - 2) * math.sqrt(max(pooled.tau2, 0) + error**2)
    return RandomEffects(
        (mean, mean - margin, mean + margin), (mean - reach, mean + reach), max(0, pooled.i2)
    )


def rubins_rules(estimates: Array, errors: Array, freedom: float) -> Array:
    """Estimate, low and high for each term, with Barnard and Rubin's degrees of freedom.

    Args:
        estimates: By (imputation, term).
        errors: Their standard errors.
        freedom: The degrees of freedom that a complete table would have.
    """
    imputations = len(estimates)
    between = (1 + 1 / imputations) * estimates.var(axis=0, ddof=1)
    total = (errors**2).mean(axis=0) + between
    missing = between / total
    of_observed = (freedom + 1) / (freedom + 3) * freedom * (1 - missing)
    pooled_freedom = 1 / (missing**2 / (imputations - 1) + 1 / of_observed)
    margin = stats.t.ppf(0.975, pooled_freedom) * np.sqrt(total)
    return estimates.mean(axis=0)[:, None] + np.outer(margin, [0, -1, 1])


def ratio_of_shares(top: Array, bottom: Array) -> Array:
    """The ratio of two independent shares, each with its interval, by Donner and Zou's method."""
    first, first_low, first_high = top.T
    second, second_low, second_high = bottom.T
    product = first * second

    def end(of_first: Array, of_second: Array, side: int) -> Array:
        below = of_second * (2 * second - of_second)
        root = np.sqrt(np.maximum(product**2 - of_first * (2 * first - of_first) * below, 0))
        return ratio(product + side * root, below)

    return np.column_stack(
        [ratio(first, second), end(first_low, second_high, -1), end(first_high, second_low, 1)]
    )
