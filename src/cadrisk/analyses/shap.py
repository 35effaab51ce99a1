"""SHAP values of held-out patients: overall, by predictor, by subgroup, and for two typical patients."""

from functools import partial

import numpy as np
import pandas as pd

from cadrisk.analyses.common.displays import about
from cadrisk.analyses.common.groups import groups_by
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.config.schema import Count, Few
from cadrisk.config.settings import Texts
from cadrisk.evaluation.study import Study
from cadrisk.explain.exact import SCALES
from cadrisk.explain.explainer import Attribution, Explainer
from cadrisk.explain.lime import mean_jaccard
from cadrisk.plots import explanations as plots
from cadrisk.plots.drawing import bars
from cadrisk.privacy import blurred
from cadrisk.words import in_words

_IN_DEPENDENCE = 6
_IN_WATERFALL = 8
_STEPS_IN_RANGE = 200  # finer SHAP values would give away a number in a linear model


def analyse(
    study: Study, explainer: Explainer, patients: Count, top: Few, by: Texts, cuts: list[float]
) -> Section:
    """`patients` is read by the explainer, which serves other analyses too."""
    text = [
        "A SHAP value is one predictor's share of the gap between a patient's prediction and the average "
        "one. It describes the model, not what causes disease."
    ]
    exhibits = []
    summary = []
    for model in study.explained:
        attribution = explainer.attribution(model)
        label = study.labels[model]
        if not (ranked := attribution.top(top)):
            text.append(f"{label} gives everyone the same risk, so there is nothing to explain.")
            continue
        text.append(_how(label, attribution))
        exhibits += _exhibits(study, model, attribution, ranked)
        if len(table := _by_group(study.cohort, attribution, ranked, by, cuts)):
            draw = partial(
                bars, names="predictor", values="mean_shap", xlabel=_mean_label(attribution), hue="group"
            )
            exhibits.append(
                Exhibit(
                    f"shap_subgroups_{model}", f"{label}: mean absolute SHAP values by subgroup.", table, draw
                )
            )
        if model == study.primary:
            leading = [study.cohort.columns[position].label for position in ranked[:3]]
            summary.append(f"{label} relies most on {in_words(leading)}.")
    return Section("SHAP values", text, exhibits, summary=summary)


def _how(label: str, attribution: Attribution) -> str:
    method = "exact" if attribution.exact else "sampled"
    text = (
        f"{label}: {method} values on the scale of {SCALES[attribution.terms.scale]}, "
        f"for {attribution.patients.note}, each by their own fold's model."
    )
    tops = [tuple(np.argsort(-importance, kind="stable")[:5]) for importance in _by_fold(attribution)]
    if len(tops) > 1:
        text += f" The folds' top five agree with a mean Jaccard index of {mean_jaccard(tops):.2f}."
    return text


def _by_fold(attribution: Attribution) -> Array:
    return pd.DataFrame(np.abs(attribution.terms.values)).groupby(attribution.patients.fold).mean().to_numpy()


def _mean_label(attribution: Attribution) -> str:
    return f"Mean |SHAP| ({SCALES[attribution.terms.scale]})"


def _exhibits(study: Study, model: str, attribution: Attribution, ranked: list[int]) -> list[Exhibit]:
    scale = SCALES[attribution.terms.scale]
    overall = _overall(study.cohort, attribution, ranked)
    points = [_points(study.cohort, attribution, position) for position in ranked]
    plotted = {
        "bar": (
            "mean absolute SHAP values. Lines span the folds.",
            overall,
            partial(bars, names="predictor", values="mean_shap", xlabel=_mean_label(attribution)),
        ),
        "beeswarm": ("one point for each patient.", pd.concat(points), partial(plots.beeswarm, scale=scale)),
        "radial": (
            "mean absolute SHAP values on a circle.",
            overall[["predictor", "mean_shap"]],
            partial(plots.radial),
        ),
        "dependence": (
            "SHAP value against the predictor's value, which is averaged with its nearest neighbours.",
            pd.concat(points[:_IN_DEPENDENCE]),
            partial(plots.dependence, scale=scale),
        ),
        "waterfall": (
            "from the average prediction to that of a typical high-risk and a typical low-risk patient.",
            _typical(study.cohort, attribution),
            partial(plots.waterfall, scale=scale),
        ),
    }
    return [
        Exhibit(f"shap_{name}_{model}", f"{study.labels[model]}: {caption}", table, draw)
        for name, (caption, table, draw) in plotted.items()
    ]


def _overall(cohort: Cohort, attribution: Attribution, ranked: list[int]) -> pd.DataFrame:
    by_fold = _by_fold(attribution)
    ranks = (-by_fold).argsort(axis=1, kind="stable").argsort(axis=1) + 1
    table = pd.DataFrame(
        {
            "predictor": [column.label for column in cohort.columns],
            "mean_shap": attribution.importance,
            "mean_shap_low": by_fold.min(axis=0),
            "mean_shap_high": by_fold.max(axis=0),
            "best_rank": ranks.min(axis=0),
            "worst_rank": ranks.max(axis=0),
        }
    )
    return table.iloc[ranked]


def _points(cohort: Cohort, attribution: Attribution, position: int) -> pd.DataFrame:
    """Blurred, rounded and sorted, so that the table holds no patient's value and spells out no patient."""
    column = cohort.columns[position]
    values = attribution.patients.X[:, position]
    shap = _rounded(attribution.terms.values[:, position], attribution)
    if column.levels:
        points = {"value": values, "shap": shap, "level": [column.show(value) for value in values]}
    else:
        points = {"value": blurred(values), "shap": shap, "level": ""}
    return pd.DataFrame({"predictor": column.title, **points}).sort_values(["value", "shap"])


def _rounded(shap: Array, attribution: Attribution) -> Array:
    step = np.abs(attribution.terms.values).max() * 2 / _STEPS_IN_RANGE
    return shap.round(int(-np.floor(np.log10(step))))


def _typical(cohort: Cohort, attribution: Attribution) -> pd.DataFrame:
    """The patients at the 90th and 10th percentiles of risk."""
    risks = attribution.patients.as_recorded()
    rows = []
    for name, quantile in [("High risk", 0.9), ("Low risk", 0.1)]:
        patient = np.argsort(risks)[round(quantile * (len(risks) - 1))]
        shap = attribution.terms.values[patient]
        x = attribution.patients.X[patient]
        order = [position for position in np.argsort(-np.abs(shap)) if shap[position]]
        steps = [("Average", attribution.terms.base[patient])]
        steps += [
            (about(cohort, position, x[position]), shap[position]) for position in order[:_IN_WATERFALL]
        ]
        if others := order[_IN_WATERFALL:]:
            steps.append((f"{len(others)} others", shap[others].sum()))
        rows += [
            (f"{name}: {risks[patient]:.0%}", step, _rounded(value, attribution)) for step, value in steps
        ]
    return pd.DataFrame(rows, columns=["patient", "step", "shap"])


def _by_group(
    cohort: Cohort, attribution: Attribution, ranked: list[int], by: tuple[str, ...], cuts: list[float]
) -> pd.DataFrame:
    rows = []
    for name in by:
        title, groups = groups_by(cohort, name, cuts, "analyses.shap.by")
        for group, mask in groups.items():
            shap = attribution.terms.values[mask[attribution.patients.rows]]
            if len(shap):
                means = np.abs(shap).mean(axis=0)
                rows += [
                    (f"{title}: {group}", cohort.columns[position].label, means[position])
                    for position in ranked
                ]
    return pd.DataFrame(rows, columns=["group", "predictor", "mean_shap"])
