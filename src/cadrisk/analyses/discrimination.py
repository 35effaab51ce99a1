"""ROC and precision-recall curves, and the confusion matrix."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve, roc_curve

from cadrisk.analyses.common.displays import confusion, of_any_grade
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.arrays import Array
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.plots.drawing import GREY, legend, line_style, single
from cadrisk.stats.metrics import BINARY

_GRID = np.linspace(0, 1, 501)


def analyse(evaluation: Evaluation) -> Section:
    sick = evaluation.cohort.y > 0

    def curves(points: Any, x: str, y: str, metric: str) -> pd.DataFrame:
        frames = []
        for model, repeats in evaluation.predictions.items():
            area = evaluation.bootstrap.point(lambda s: BINARY[metric].formula(s.cuts[0]), repeats)[0]
            mean = np.mean([points(sick[r.rows], r.risks[:, 0]) for r in repeats], axis=0)
            frames.append(pd.DataFrame({"model": evaluation.labels[model], metric: area, x: _GRID, y: mean}))
        return pd.concat(frames)

    roc = curves(_sensitivity, "false_positive_rate", "sensitivity", "roc_auc")
    recall = curves(_precision, "sensitivity", "ppv", "pr_auc")
    prevalence = sick[evaluation.tested].mean()
    exhibits = [
        Exhibit(
            "roc",
            "ROC curves of held-out risks, with the area under each.",
            roc,
            partial(_draw, labels=("1 − specificity", "Sensitivity"), chance=(0, 1)),
        ),
        Exhibit(
            "precision_recall",
            "Precision-recall curves, with average precision. The dashed line is the prevalence.",
            recall,
            partial(
                _draw, labels=("Sensitivity (recall)", "PPV (precision)"), chance=(prevalence, prevalence)
            ),
        ),
    ]
    if not evaluation.cohort.outcome.graded:
        exhibits.append(confusion(evaluation, "calls at its threshold."))
    text = ["Discrimination is how well the risks rank patients with the disease above those without."]
    return Section("Discrimination", text + of_any_grade(evaluation), exhibits)


def _sensitivity(sick: Array, risk: Array) -> Array:
    false, found, _ = roc_curve(sick, risk)
    return np.interp(_GRID, false, found)


def _precision(sick: Array, risk: Array) -> Array:
    precision, recall, _ = precision_recall_curve(sick, risk)
    return precision[-2::-1][np.searchsorted(recall[-2::-1], _GRID)]


def _draw(figure: Any, table: pd.DataFrame, labels: tuple[str, str], chance: tuple[float, float]) -> None:
    many = table["model"].nunique() > 4
    axes = single(figure, 4.2, 7 if many else 4.6)
    for at, (model, part) in enumerate(table.groupby("model", sort=False)):
        axes.plot(
            part.iloc[:, 2], part.iloc[:, 3], label=f"{model} ({part.iloc[0, 1]:.3f})", **line_style(at)
        )
    axes.plot([0, 1], chance, color=GREY, linestyle="--", linewidth=0.8)
    axes.set(xlim=(-0.01, 1), ylim=(0, 1.01), xlabel=labels[0], ylabel=labels[1])
    legend(axes, beside=many)
