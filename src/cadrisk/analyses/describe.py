"""A first look at the cohort. Purely descriptive: no model uses any of it."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import PositiveInt
from sklearn.decomposition import PCA

from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.arrays import sample_rows
from cadrisk.cohort.cohort import Cohort
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.pipeline.formulas import Derive, compile_formula
from cadrisk.pipeline.preprocess import fences
from cadrisk.plots import cohort as cohort_plots


def analyse(evaluation: Evaluation, most: PositiveInt) -> Section:
    cohort = evaluation.cohort
    numbers, exhibits = _numbers(cohort, evaluation.config.preprocessing.derive), []
    outcome = pd.Series(np.array(cohort.outcome.names)[cohort.y])
    text = ["These tables and figures describe all rows, and no model uses them."]
    if len(numbers.columns):
        strongest = numbers.corrwith(pd.Series(cohort.y)).abs().nlargest(most).index
        shown = numbers[[name for name in numbers if name in strongest]]
        if shown.shape != numbers.shape:
            text.append(f"The figures show the {most} numeric predictors most correlated with the outcome.")
        correlations = shown.assign(Outcome=cohort.y).corr().rename_axis("predictor").reset_index()
        boxes = "Quartiles by outcome. Whiskers reach the last value within 1.5 interquartile ranges."
        exhibits += [
            Exhibit("shapes", "Skew, and outliers beyond 1.5 interquartile ranges.", _shapes(numbers)),
            Exhibit("distributions", "Distributions.", _histograms(shown), cohort_plots.histograms),
            Exhibit(
                "box_plots", boxes, _quartiles(shown, outcome, cohort), cohort_plots.boxes, show_table=True
            ),
            Exhibit("correlations", "Pearson correlations.", correlations, cohort_plots.correlations),
        ]
        if len(shown.columns) > 1:
            exhibits.append(_biplot(shown, outcome, cohort, evaluation.config.seed))
    gaps = pd.DataFrame(np.isnan(cohort.X), columns=[column.label for column in cohort.columns])
    if len(worst := gaps.mean().loc[lambda share: share > 0].nlargest(25).index):
        shares = (
            gaps[worst].groupby(np.full(len(cohort), "All") if cohort.site is None else cohort.site).mean()
        )
        table = (100 * shares.T).rename_axis("predictor").reset_index(allow_duplicates=True)
        exhibits.append(
            Exhibit("missing_values", "Missing values (%), by centre.", table, cohort_plots.missing)
        )
    return Section("Describing the cohort", text, exhibits)


def _numbers(cohort: Cohort, derive: dict[str, str]) -> pd.DataFrame:
    """The numeric predictors and the engineered features."""
    keep = tuple(at for at, column in enumerate(cohort.columns) if not column.levels)
    formulas = tuple(compile_formula(name, formula, cohort.columns) for name, formula in derive.items())
    names = [cohort.columns[at].title for at in keep] + [
        name.replace("_", " ").capitalize() for name in derive
    ]
    frame = pd.DataFrame(Derive(keep, formulas).fit_transform(cohort.X), columns=names)
    return frame.loc[:, frame.std() > 0]


def _shapes(numbers: pd.DataFrame) -> pd.DataFrame:
    low, high = fences(numbers.to_numpy(), 1.5)
    table = numbers.agg(["mean", "std", "min", "max", "skew"]).T.rename(columns={"std": "sd"})
    return (
        table.assign(outliers=((numbers < low) | (numbers > high)).sum())
        .rename_axis("predictor")
        .reset_index()
    )


def _histograms(numbers: pd.DataFrame) -> pd.DataFrame:
    frames = []
    for name, values in numbers.items():
        counts, edges = np.histogram(values.dropna(), min(20, values.nunique()))
        frames.append(pd.DataFrame({"predictor": name, "from": edges[:-1], "to": edges[1:], "rows": counts}))
    return pd.concat(frames)


def _quartiles(numbers: pd.DataFrame, outcome: pd.Series, cohort: Cohort) -> pd.DataFrame:
    rows: list[Any] = []
    for name, column in numbers.items():
        for label in cohort.outcome.names:
            if len(values := column[outcome == label].dropna()):
                inside = values[values.between(*fences(values.to_numpy(), 1.5))]
                rows.append((name, label, inside.min(), *values.quantile([0.25, 0.5, 0.75]), inside.max()))
    return pd.DataFrame(
        rows, columns=["predictor", "outcome", "lower_whisker", "q1", "median", "q3", "upper_whisker"]
    )


def _biplot(numbers: pd.DataFrame, outcome: pd.Series, cohort: Cohort, seed: int) -> Exhibit:
    filled = numbers.fillna(numbers.median())
    pca = PCA(2, random_state=seed)
    scores = pca.fit_transform(((filled - filled.mean()) / filled.std()).to_numpy())
    rows = sample_rows(np.argsort(cohort.y, kind="stable"), 2000, seed)
    patients = pd.DataFrame(scores[rows], columns=["pc1", "pc2"]).assign(
        kind="patient", name=outcome.to_numpy()[rows]
    )
    loadings = pd.DataFrame(pca.components_.T, columns=["pc1", "pc2"]).assign(
        kind="loading", name=numbers.columns
    )
    draw = partial(cohort_plots.biplot, shares=tuple(pca.explained_variance_ratio_))
    caption = "The first two principal components of the standardised numbers, with 95% ellipses by outcome."
    return Exhibit("pca", caption, pd.concat([loadings, patients]), draw)
