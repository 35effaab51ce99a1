"""How the first model does within each centre, and how much of its pooled AUC is knowing the centre."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from cadrisk.analyses.common.displays import of_any_grade
from cadrisk.analyses.common.groups import measure_within
from cadrisk.analyses.common.section import Exhibit, Section, interval, with_interval
from cadrisk.arrays import Array, expit, logit, ratio
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.folds.splits import inner_folds
from cadrisk.plots.drawing import forest
from cadrisk.stats.bootstrap import Estimates
from cadrisk.stats.inference import random_effects
from cadrisk.stats.metrics import BINARY
from cadrisk.stats.sample import Predicted, Sample

# Each measure with its ideal value, and the scale that it is pooled on, there and back.
_MEASURES: dict[str, tuple[float | None, Any, Any]] = {
    "roc_auc": (None, logit, expit),
    "calibration_slope": (1, np.asarray, np.asarray),
    "observed_expected": (1, lambda value: np.log(np.maximum(value, 1e-3)), np.exp),
}


def analyse(evaluation: Evaluation) -> Section | None:
    site = evaluation.cohort.site
    if site is None or len(names := pd.unique(site[evaluation.tested])) < 2:
        return None
    measured = {name: measure_within(evaluation, site == name, list(_MEASURES)) for name in names}
    rows = [{"centre": name} | row for name, (row, _) in measured.items()]
    pooled = _pool([found for _, found in measured.values() if found])
    totals = {key: sum(row[key] for row in rows) for key in ("rows", "events")}
    table = pd.DataFrame([*rows, {"centre": "Random-effects summary", **totals, **pooled, "note": "summary"}])

    def within(sample: Sample) -> Array:
        parts = [sample.take(site[sample.predicted.rows] == name).concordance() for name in names]
        return ratio(*np.sum(parts, axis=0))

    repeats, auc = evaluation.predictions[evaluation.primary], BINARY["roc_auc"].formula
    whole, inside = evaluation.estimate(lambda sample: [auc(sample), within(sample)], repeats).table
    aucs = {"Model, all centres pooled": whole, "Model, within centres": inside}
    clues = {
        "The centre alone": site[:, None] == names,
        "The missing values alone": np.isnan(evaluation.cohort.X),
    }
    aucs |= {
        name: evaluation.estimate(auc, [_alone(evaluation, X)]).table[0]
        for name, X in clues.items()
        if X.any()
    }
    sources = pd.DataFrame(
        {"ranking_by": name} | interval("roc_auc", values) for name, values in aucs.items()
    )

    lowest, highest = table["roc_auc"][:-1].agg(["min", "max"])
    summary = [
        f"Comparing only patients of the same centre, the AUC is {with_interval(inside)}; "
        f"single centres range from {lowest:.2f} to {highest:.2f}."
    ]
    if evaluation.config.validation.scheme == "by_site":
        each = ", ".join(
            f"{row['centre']} {with_interval([row['roc_auc'], np.nan, np.nan])}" for row in rows[:12]
        )
        mean = with_interval([pooled[f"roc_auc{end}"] for end in ("", "_low", "_high")])
        summary = [
            f"Left out in turn, the centres gave these AUCs: {each}. Their random-effects summary is {mean}."
        ]
    concerns = []
    if whole[0] - inside[0] > 0.01:
        concerns.append(
            f"Part of the pooled AUC of {whole[0]:.2f} comes from "
            "differences between centres: the centre alone "
            f"gives {aucs['The centre alone'][0]:.2f}."
        )
    draw = partial(
        forest, names="centre", measures={m: (BINARY[m].label, own[0]) for m, own in _MEASURES.items()}
    )
    text = [
        "The centre is never a predictor, but a model can recognise "
        "it from case mix and from which tests were "
        "done. The within-centre AUC leaves that out."
    ]
    caption = (
        f"{evaluation.labels[evaluation.primary]} in each centre. "
        "Hollow points are small centres or the summary."
    )
    exhibits = [
        Exhibit("centres", caption, table, draw, show_table=True),
        Exhibit(
            "centre_auc",
            "Where the AUC comes from. The last rows are cross-validated logistic models.",
            sources,
        ),
    ]
    return Section("Centres", text + of_any_grade(evaluation), exhibits, summary=summary, concerns=concerns)


def _pool(centres: list[Estimates]) -> dict[str, float]:
    pooled: dict[str, float] = {}
    for at, (metric, (_, there, back)) in enumerate(_MEASURES.items()):
        bounds = np.array([there(centre.table[at]) for centre in centres])
        variances = ((bounds[:, 2] - bounds[:, 1]) / (2 * 1.96)) ** 2
        usable = np.isfinite(bounds[:, 0]) & (variances > 0)
        summary = random_effects(bounds[usable, 0], variances[usable]) if usable.sum() > 1 else [np.nan] * 3
        pooled |= interval(metric, back(np.array(summary)))
    return pooled


def _alone(evaluation: Evaluation, X: Array) -> Predicted:
    cohort, rows = evaluation.cohort, np.arange(len(X))
    folds = inner_folds(rows, cohort.y, cohort.patient, 5, evaluation.config.seed)
    risk = cross_val_predict(
        LogisticRegression(max_iter=1000), X * 1.0, cohort.y > 0, cv=folds, method="predict_proba"
    )
    return Predicted(rows, rows * 0, risk[:, 1:], rows * 0).take(evaluation.tested)
