"""How the first model does within each centre, and how much of its pooled AUC is knowing the centre."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from cadrisk.analyses.common.displays import which_question
from cadrisk.analyses.common.groups import measure_within
from cadrisk.analyses.common.section import Exhibit, Section, interval
from cadrisk.arrays import Array, logit, ratio
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.folds.splits import inner_folds
from cadrisk.plots.drawing import forest
from cadrisk.stats.bootstrap import Estimates
from cadrisk.stats.inference import random_effects
from cadrisk.stats.metrics import BINARY
from cadrisk.stats.sample import Predicted, Sample
from cadrisk.words import with_interval


class _Measure(NamedTuple):
    ideal: float | None
    to_pooling_scale: Callable[[Array], Array]
    back: Callable[[Array], Array]


_MEASURES = {
    "roc_auc": _Measure(None, logit, expit),
    "calibration_slope": _Measure(1, np.asarray, np.asarray),
    "observed_expected": _Measure(1, lambda value: np.log(np.maximum(value, 1e-3)), np.exp),
}
_POOLED = "Model, all centres pooled"
_WITHIN = "Model, within centres"
_CENTRE_ALONE = "The centre alone"
_WORTH_SAYING = 0.01  # of AUC
_MOST_NAMED = 12


def analyse(evaluation: Evaluation) -> Section | None:
    site = evaluation.cohort.site
    if site is None or len(names := pd.unique(site[evaluation.tested])) < 2:
        return None
    table = _by_centre(evaluation, site, names)
    aucs = _sources_of_auc(evaluation, site, names)
    concerns = []
    if aucs[_POOLED][0] - aucs[_WITHIN][0] > _WORTH_SAYING:
        concerns.append(
            f"Part of the pooled AUC of {aucs[_POOLED][0]:.2f} comes from differences between centres: "
            f"the centre alone gives {aucs[_CENTRE_ALONE][0]:.2f}."
        )
    text = [
        "The centre is never a predictor, but a model can recognise it from case mix and from which tests "
        "were done. The within-centre AUC leaves that out."
    ]
    measures = {name: (BINARY[name].label, measure.ideal) for name, measure in _MEASURES.items()}
    exhibits = [
        Exhibit(
            "centres",
            f"{evaluation.primary_label} in each centre. Hollow points are small centres or the summary.",
            table,
            partial(forest, names="centre", measures=measures),
            show_table=True,
        ),
        Exhibit(
            "centre_auc",
            "Where the AUC comes from. The last rows are cross-validated logistic models.",
            pd.DataFrame({"ranking_by": name} | interval("roc_auc", auc) for name, auc in aucs.items()),
        ),
    ]
    summary = _summary(evaluation, table, aucs[_WITHIN])
    return Section(
        "Centres", text + which_question(evaluation), exhibits, summary=[summary], concerns=concerns
    )


def _by_centre(evaluation: Evaluation, site: Array, names: Array) -> pd.DataFrame:
    measured = {name: measure_within(evaluation, site == name, list(_MEASURES)) for name in names}
    rows = [{"centre": name} | row for name, (row, _) in measured.items()]
    totals = {key: sum(row[key] for row in rows) for key in ("rows", "events")}
    pooled = _pool([estimates for _, estimates in measured.values() if estimates])
    return pd.DataFrame([*rows, {"centre": "Random-effects summary", **totals, **pooled, "note": "summary"}])


def _pool(centres: list[Estimates]) -> dict[str, float]:
    pooled: dict[str, float] = {}
    for number, (name, measure) in enumerate(_MEASURES.items()):
        values, lows, highs = np.array(
            [measure.to_pooling_scale(centre.table[number]) for centre in centres]
        ).T
        variances = ((highs - lows) / (2 * 1.96)) ** 2
        usable = np.isfinite(values) & (variances > 0)
        summary = random_effects(values[usable], variances[usable]).mean if usable.sum() > 1 else [np.nan] * 3
        pooled |= interval(name, measure.back(np.array(summary)))
    return pooled


def _sources_of_auc(evaluation: Evaluation, site: Array, names: Array) -> dict[str, Array]:
    def within_centres(sample: Sample) -> Array:
        pairs = [
            fold.take(site[fold.predicted.rows] == name).concordance()
            for fold in sample.folds
            for name in names
        ]
        return ratio(*np.sum(pairs, axis=0))

    repeats = evaluation.primary_repeats
    aucs = {
        _POOLED: evaluation.measure(["roc_auc"], repeats).table[0],
        _WITHIN: evaluation.estimate(within_centres, repeats).table[0],
    }
    clues = {_CENTRE_ALONE: site[:, None] == names, "The missing values alone": np.isnan(evaluation.cohort.X)}
    for name, X in clues.items():
        if X.any():
            aucs[name] = evaluation.measure(["roc_auc"], [_from_alone(evaluation, X)]).table[0]
    return aucs


def _from_alone(evaluation: Evaluation, X: Array) -> Predicted:
    cohort = evaluation.cohort
    rows = np.arange(len(cohort))
    answers, weights = cohort.observed.answers()
    folds = inner_folds(rows, cohort.y, cohort.patient, 5, evaluation.config.seed)
    probabilities = cross_val_predict(
        LogisticRegression(max_iter=1000),
        X.astype(float),
        answers,
        cv=folds,
        params={"sample_weight": weights},
        method="predict_proba",
    )
    return Predicted.of(rows, probabilities[:, 1]).take(evaluation.tested)


def _summary(evaluation: Evaluation, table: pd.DataFrame, within: Array) -> str:
    centres = table.iloc[:-1]
    if evaluation.config.validation.scheme != "by_site":
        return (
            f"Comparing only patients of the same centre, the AUC is {with_interval(within)}; "
            f"single centres range from {centres['roc_auc'].min():.2f} to {centres['roc_auc'].max():.2f}."
        )
    named = centres.head(_MOST_NAMED).itertuples()
    each = ", ".join(f"{row.centre} {with_interval([row.roc_auc, np.nan, np.nan])}" for row in named)
    mean = with_interval(table[["roc_auc", "roc_auc_low", "roc_auc_high"]].iloc[-1].tolist())
    return f"Left out in turn, the centres gave these AUCs: {each}. Their random-effects summary is {mean}."
