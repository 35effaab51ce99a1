"""Exact SHAP values of a finished model, summed back to the cohort's columns."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from cadrisk.arrays import Array, logit, ratio, to_probabilities
from cadrisk.model.fitted import Chain, Model, Stack
from cadrisk.model.imputed import Copies, prepared_copies
from cadrisk.model.links import EDGES
from cadrisk.model.predictors.linear import Linear
from cadrisk.model.steps import SEVERAL
from cadrisk.outcomes.layouts import OneRowEach

SCALES = {"risk": "risk", "log_odds": "log-odds", "contrast": "log-odds of the worst grade against the best"}
_ADDS_UP_WITHIN = 1e-5  # of a risk; XGBoost computes in single precision


@dataclass(frozen=True)
class Terms:
    """`base` plus a row of `values` is the model's output for that row, on `scale`."""

    values: Array
    base: Array
    scale: str  # one of SCALES, or score


def exact(model: Model, X: Array, background: Array) -> Terms | None:
    """None unless the values add up to the model's own risks. Nothing about its link is taken on trust."""
    terms = _of_body(model.body, X, background)
    if terms and model.decision.calibration == "platt" and terms.scale in ("log_odds", "score"):
        intercept, slope = model.decision.curves[0]
        terms = Terms(slope * terms.values, intercept + slope * terms.base, "log_odds")
    return terms if terms and _adds_up(terms, model.risks(X)) else None


def _adds_up(terms: Terms, risks: Array) -> bool:
    total = terms.base + terms.values.sum(axis=1)
    match terms.scale:
        case "risk":
            gaps = total - risks[:, 0]
        case "log_odds":
            gaps = expit(total) - risks[:, 0]
        case "contrast":
            best, *_, worst = to_probabilities(risks).T
            gaps = (expit(total) - np.nan_to_num(ratio(worst, best + worst))) * (best + worst)
        case _:
            return False
    return bool(np.abs(gaps).max() < _ADDS_UP_WITHIN)


def _of_body(body: Chain | Stack, X: Array, background: Array) -> Terms | None:
    if isinstance(body, Stack):
        return _of_average(body, X, background)
    return _of_chain(body, X, background)


def _of_chain(chain: Chain, X: Array, background: Array) -> Terms | None:
    inputs = X.shape[1]
    if chain.layout != OneRowEach() or (chain.sources(inputs) == SEVERAL).any():
        return None  # a share would belong to several rows or columns
    copies = prepared_copies(chain.steps, X)
    usual = prepared_copies(chain.steps, background)
    shares = chain.predictor.contributions(copies.X, usual.averaged(usual.X).mean(axis=0))
    if shares is None:
        return None
    margins = np.eye(shares.base.shape[1])
    mix, scale = {
        "logistic": (margins[0], "log_odds"),
        "softmax": (margins[-1] - margins[0], "contrast"),
        "shares": (1 - margins[0], "risk"),
        "identity": (margins[0], "score"),
    }[shares.link]
    terms = Terms(chain.by_input(mix @ shares.values, inputs), shares.base @ mix, scale)
    return terms if len(copies.X) == len(X) else _over_imputations(terms, copies)


def _over_imputations(terms: Terms, copies: Copies) -> Terms:
    """The mean of each patient's values.

    The log-odds of a mean risk are not the mean log-odds. The gap goes to the columns whose values differ
    between the imputations, by their variance.
    """
    values = copies.averaged(terms.values)
    base = terms.base[copies.first_rows]
    if terms.scale == "log_odds":
        risks = copies.averaged(expit(terms.base + terms.values.sum(axis=1))[:, None])[:, 0]
        gaps = logit(risks, EDGES["log_odds"]) - base - values.sum(axis=1)
        variances = copies.averaged((terms.values - values[copies.patient]) ** 2)
        values += gaps[:, None] * np.nan_to_num(ratio(variances, variances.sum(axis=1, keepdims=True)))
    return Terms(values, base, terms.scale)


def _of_average(stack: Stack, X: Array, background: Array) -> Terms | None:
    """A plain average of log-odds is explained by the average of its members' values."""
    blender = stack.blender
    if len(stack.levels) > 2 or not isinstance(blender, Chain) or not isinstance(blender.predictor, Linear):
        return None
    members = []
    for member in stack.levels[0].values():
        terms = _of_body(member, X, background)
        if terms is None or terms.scale not in ("log_odds", "score"):
            return None
        members.append(terms)
    values = np.mean([terms.values for terms in members], axis=0)
    return Terms(values, np.mean([terms.base for terms in members], axis=0), "log_odds")
