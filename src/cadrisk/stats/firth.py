"""Firth's logistic regression, which stays finite under separation."""

import numpy as np
from scipy.special import expit

from cadrisk.arrays import Array

_MOST_STEPS = 200
_LONGEST_STEP = 5  # in log-odds


def firth(design: Array, y: Array) -> tuple[Array, Array]:
    """The coefficients and their standard errors."""
    coefficients = np.zeros(design.shape[1])
    for _ in range(_MOST_STEPS):
        risk = expit(design @ coefficients)
        weighted = design * (risk * (1 - risk))[:, None]
        covariance = np.linalg.pinv(weighted.T @ design, hermitian=True)
        leverage = np.einsum("ij,ij->i", weighted @ covariance, design)
        information = (weighted * (1 + leverage)[:, None]).T @ design
        score = design.T @ (y - risk + leverage * (0.5 - risk))
        step = np.linalg.pinv(information, hermitian=True) @ score
        coefficients += step / max(1, np.abs(design @ step).max() / _LONGEST_STEP)
        if np.abs(step).max() < 1e-7:
            break
    return coefficients, np.sqrt(np.diag(covariance))
