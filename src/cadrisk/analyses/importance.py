"""Four measures of each predictor's importance, side by side."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import PositiveInt
from sklearn.feature_selection import mutual_info_classif

from cadrisk.analyses.common.displays import of_any_grade
from cadrisk.analyses.common.section import Exhibit, Section, interval
from cadrisk.arrays import Array, sample_rows
from cadrisk.cohort.cohort import Cohort
from cadrisk.evaluation.evaluation import Development
from cadrisk.explain.effects import with_values
from cadrisk.explain.exact import by_source, through_steps
from cadrisk.explain.held_out import HeldOut, attribution, held_out
from cadrisk.pipeline.models import Stack
from cadrisk.plots.drawing import bars
from cadrisk.stats.bootstrap import Bootstrap
from cadrisk.stats.sample import Predicted


def analyse(
    evaluation: Development, patients: PositiveInt, top: PositiveInt, shuffles: PositiveInt
) -> Section:
    cohort = evaluation.cohort
    labels = np.array([column.label for column in cohort.columns])
    information = _mutual_information(cohort, evaluation.config.seed)
    alone = pd.DataFrame({"predictor": labels, "mutual_information": information}).nlargest(
        top, "mutual_information"
    )
    draw = partial(bars, names="predictor", values="mutual_information", xlabel="Mutual information (nats)")
    caption = (
        "Mutual information with the outcome, among the rows that have a value. No model uses this ranking."
    )
    exhibits = [Exhibit("mutual_information", caption, alone, draw)]
    for model in evaluation.explained:
        sample, found = held_out(evaluation, model, patients), attribution(evaluation, model)
        if not (ranked := found.top(top)):
            continue
        gini = [shares for _, fitted in sample.models for shares in _gini(fitted.estimator_, sample.X[:1])]
        table = pd.DataFrame(
            {"predictor": labels[at]}
            | interval("permutation", rise)
            | {"mean_shap": found.importance[at], "gini_share": np.mean(gini, axis=0)[at] if gini else np.nan}
            | {"mutual_information": information[at]}
            for at, rise in zip(ranked, _permutation(evaluation, sample, ranked, shuffles), strict=True)
        ).sort_values("permutation", ascending=False)
        draw = partial(
            bars, names="predictor", values="permutation", xlabel="Rise in Brier score when shuffled"
        )
        caption = f"{evaluation.labels[model]}: permutation importance with 95% intervals, for {sample.note}."
        exhibits.append(Exhibit(f"importance_{model}", caption, table, draw, show_table=True))
    text = [
        "Permutation importance is the loss of accuracy in held-out "
        "patients when a predictor is shuffled. Gini "
        "importance exists only for trees, comes from the training "
        "rows, and favours predictors with many values."
    ]
    return Section("Importance", text + of_any_grade(evaluation), exhibits)


def _mutual_information(cohort: Cohort, seed: int) -> Array:
    information = np.zeros(len(cohort.columns))
    for at, column in enumerate(cohort.columns):
        rows = sample_rows(np.flatnonzero(~np.isnan(cohort.X[:, at])), 5000, seed)
        if len(rows) > 2 * cohort.classes:
            values, y = cohort.X[rows, at, None], cohort.y[rows]
            information[at] = mutual_info_classif(
                values, y, discrete_features=bool(column.levels), random_state=seed
            )[0]
    return information


def _permutation(evaluation: Development, sample: HeldOut, columns: list[int], shuffles: int) -> Array:
    cohort, config = evaluation.cohort, evaluation.config
    random, sick = np.random.default_rng(config.seed), cohort.y[sample.rows] > 0
    before, rises = (sample.risk(sample.X[None])[0] - sick) ** 2, []
    for at in columns:
        shuffled = random.permuted(np.tile(sample.X[:, at], (shuffles, 1)), axis=1)
        rises.append(((sample.risk(with_values(sample.X, at, shuffled)) - sick) ** 2).mean(axis=0) - before)
    bootstrap = Bootstrap(cohort.y, cohort.patient, sample.rows, config.bootstrap, config.seed)
    rows = Predicted(sample.rows, sample.fold, before[:, None], sample.fold)
    return bootstrap.estimate(lambda drawn: drawn.mean(np.transpose(rises)), [rows]).table


def _gini(estimator: Any, X: Array) -> list[Array]:
    """The share of each predictor, for every tree model that sees the predictors."""
    if isinstance(estimator, Stack):
        return [shares for member in estimator.levels_[0] for shares in _gini(member, X)]
    gains = getattr(estimator.steps[-1][1], "feature_importances_", None)
    if gains is None or not gains.sum() > 0:
        return []
    return [by_source(gains / gains.sum(), through_steps(estimator, X)[1], X.shape[1])]
