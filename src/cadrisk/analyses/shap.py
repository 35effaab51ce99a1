"""SHAP values of held-out patients: overall, by predictor, by subgroup, and for two typical patients."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from cadrisk.analyses.common.groups import groups_by
from cadrisk.analyses.common.section import Exhibit, Section, in_words
from cadrisk.config.settings import Texts
from cadrisk.evaluation.evaluation import Development
from cadrisk.explain.held_out import Attribution, attribution
from cadrisk.explain.lime import mean_jaccard
from cadrisk.explain.shapley import SCALES
from cadrisk.plots import shap as shap_plots
from cadrisk.plots.drawing import bars


def analyse(
    evaluation: Development, patients: PositiveInt, top: PositiveInt, by: Texts, cuts: list[float]
) -> Section:
    text = [
        "A SHAP value is one predictor's share of the gap between "
        "a patient's prediction and the average one. "
        "It describes the model, not what causes disease."
    ]
    exhibits, summary = [], []
    for model in evaluation.explained:
        found, label = attribution(evaluation, model), evaluation.labels[model]
        if not (ranked := found.top(top)):
            text.append(f"{label} gives everyone the same risk, so there is nothing to explain.")
            continue
        folds = _by_fold(found)
        tops = [tuple(np.argsort(-own, kind="stable")[:5]) for own in folds]
        agreement = f" The folds' top five agree with a mean Jaccard index of {mean_jaccard(tops):.2f}." * (
            len(tops) > 1
        )
        text.append(
            f"{label}: {'exact' if found.exact else 'sampled'} values "
            f"on the scale of {SCALES[found.terms.scale]}, "
            f"for {found.patients.note}, each by their own fold's model.{agreement}"
        )
        exhibits += _exhibits(evaluation, model, found, ranked) + _by_group(
            evaluation, model, found, ranked, by, cuts
        )
        if model == evaluation.primary:
            summary.append(
                f"It relies most on {in_words([evaluation.cohort.columns[at].label for at in ranked[:3]])}."
            )
    return Section("What drives the risks", text, exhibits, summary=summary)


def _by_fold(found: Attribution) -> np.ndarray:
    return pd.DataFrame(np.abs(found.terms.values)).groupby(found.patients.fold).mean().to_numpy()


def _exhibits(evaluation: Development, model: str, found: Attribution, ranked: list[int]) -> list[Exhibit]:
    columns, label, scale = evaluation.cohort.columns, evaluation.labels[model], SCALES[found.terms.scale]
    folds = _by_fold(found)
    ranks = (-folds).argsort(axis=1, kind="stable").argsort(axis=1)[:, ranked] + 1
    overall = pd.DataFrame(
        {"predictor": [columns[at].label for at in ranked], "mean_shap": found.importance[ranked]}
    )
    spread = overall.assign(mean_shap_low=folds.min(axis=0)[ranked], mean_shap_high=folds.max(axis=0)[ranked])
    spread = spread.assign(best_rank=ranks.min(axis=0), worst_rank=ranks.max(axis=0))
    # Sorted within each predictor, so that the table does not spell out any patient.
    points = pd.concat(
        pd.DataFrame({"predictor": columns[at].title, "value": values, "shap": found.terms.values[:, at]})
        .assign(level=[columns[at].show(value) for value in values] if columns[at].levels else "")
        .sort_values(["value", "shap"])
        for at, values in zip(ranked, found.patients.X.T[ranked], strict=True)
    )
    first = points[points["predictor"].isin([columns[at].title for at in ranked[:6]])]
    exhibits: list[tuple[str, str, pd.DataFrame, Any]] = [
        (
            "bar",
            "mean absolute SHAP values. Lines span the folds.",
            spread,
            partial(bars, names="predictor", values="mean_shap", xlabel=f"Mean |SHAP| ({scale})"),
        ),
        ("beeswarm", "one point for each patient.", points, partial(shap_plots.beeswarm, scale=scale)),
        ("radial", "mean absolute SHAP values on a circle.", overall, shap_plots.radial),
        (
            "dependence",
            "SHAP value against the predictor's value.",
            first,
            partial(shap_plots.dependence, scale=scale),
        ),
        (
            "waterfall",
            "from the average prediction to that of a typical high-risk and a typical low-risk patient.",
            _typical(evaluation, found),
            partial(shap_plots.waterfall, scale=scale),
        ),
    ]
    return [
        Exhibit(f"shap_{name}_{model}", f"{label}: {caption}", table, draw)
        for name, caption, table, draw in exhibits
    ]


def _typical(evaluation: Development, found: Attribution) -> pd.DataFrame:
    """The patients at the 90th and 10th percentiles of risk."""
    risks, rows = found.patients.risk(found.patients.X[None])[0], []
    for name, quantile in [("High risk", 0.9), ("Low risk", 0.1)]:
        patient = np.argsort(risks)[round(quantile * (len(risks) - 1))]
        values, x = found.terms.values[patient], found.patients.X[patient]
        order = [at for at in np.argsort(-np.abs(values)) if values[at]]
        steps = [("Average", found.terms.base[patient])]
        steps += [(evaluation.cohort.columns[at].describe(x[at]), values[at]) for at in order[:8]]
        steps += [(f"{len(order) - 8} others", values[order[8:]].sum())] if len(order) > 8 else []
        rows += [(f"{name}: {risks[patient]:.0%}", *step) for step in steps]
    return pd.DataFrame(rows, columns=["patient", "step", "shap"])


def _by_group(
    evaluation: Development,
    model: str,
    found: Attribution,
    ranked: list[int],
    by: tuple[str, ...],
    cuts: list[float],
) -> list[Exhibit]:
    rows = []
    for name in by:
        title, groups = groups_by(evaluation.cohort, name, cuts, "analyses.shap.by")
        for group, mask in groups.items():
            if len(own := np.abs(found.terms.values[mask[found.patients.rows]])):
                rows += [
                    (f"{title}: {group}", evaluation.cohort.columns[at].label, own[:, at].mean())
                    for at in ranked
                ]
    xlabel = f"Mean |SHAP| ({SCALES[found.terms.scale]})"
    draw = partial(bars, names="predictor", values="mean_shap", xlabel=xlabel, hue="group")
    table = pd.DataFrame(rows, columns=["group", "predictor", "mean_shap"])
    caption = f"{evaluation.labels[model]}: mean absolute SHAP values by subgroup."
    return [Exhibit(f"shap_subgroups_{model}", caption, table, draw)] if rows else []
