"""A first look at the cohort. Purely descriptive: no model uses any of it."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.arrays import sample_rows
from cadrisk.cohort.cohort import Cohort
from cadrisk.config.schema import Few
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.model.formulas import evaluate
from cadrisk.pipeline.formulas import compile_formula
from cadrisk.pipeline.steps import OUTLYING, fences
from cadrisk.plots import cohort as plots
from cadrisk.privacy import FEW_PATIENTS, blurred

_MOST_BINS = 20
_MOST_WITH_GAPS = 25
_MOST_POINTS = 2000


def analyse(evaluation: Evaluation, most: Few) -> Section:
    cohort = evaluation.cohort
    numbers = _numbers(cohort, evaluation.config.preprocessing.derive)
    text = [
        "These tables and figures describe all rows, and no model uses them. So that no patient's own value "
        f"is shown, the lowest and highest values are means of the {FEW_PATIENTS} or so most extreme."
    ]
    exhibits = []
    if len(numbers.columns):
        _, weights = cohort.observed.answers()
        outcome = pd.Series(cohort.y).where(weights > 0)  # unknown in the censored
        strongest = numbers.corrwith(outcome).abs().nlargest(most).index
        shown = numbers[[name for name in numbers if name in strongest]]
        if len(shown.columns) < len(numbers.columns):
            text.append(f"The figures show the {most} numeric predictors most correlated with the outcome.")
        correlations = shown.assign(Outcome=outcome).corr().rename_axis("predictor").reset_index()
        about_boxes = "Quartiles by outcome. Whiskers reach the last value within 1.5 interquartile ranges."
        exhibits += [
            Exhibit("shapes", "Skew, and outliers beyond 1.5 interquartile ranges.", _shapes(numbers)),
            Exhibit("distributions", "Distributions.", _histograms(shown), plots.histograms),
            Exhibit("box_plots", about_boxes, _quartiles(shown, cohort), plots.boxes, show_table=True),
            Exhibit("correlations", "Pearson correlations.", correlations, plots.correlations),
        ]
        if len(shown.columns) > 1:
            exhibits.append(_biplot(shown, cohort, evaluation.config.seed))
    if np.isnan(cohort.X).any():
        exhibits.append(
            Exhibit("missing_values", "Missing values (%), by centre.", _gaps(cohort), plots.missing)
        )
    return Section("Describing the cohort", text, exhibits)


def _numbers(cohort: Cohort, formulas: dict[str, str]) -> pd.DataFrame:
    """The numeric predictors and the engineered features."""
    pairs = zip(cohort.columns, cohort.X.T, strict=True)
    numbers = {column.title: values for column, values in pairs if not column.levels}
    for name, formula in formulas.items():
        compiled = compile_formula(formula, cohort.columns, key=f"preprocessing.derive.{name}")
        numbers[name.replace("_", " ").capitalize()] = evaluate(compiled, cohort.X)
    frame = pd.DataFrame(numbers)
    return frame.loc[:, (frame.std() > 0) & (frame.count() >= FEW_PATIENTS)]


def _shapes(numbers: pd.DataFrame) -> pd.DataFrame:
    low, high = fences(numbers.to_numpy(), OUTLYING)
    safe = numbers.apply(blurred, raw=True)
    shapes = {"mean": numbers.mean(), "sd": numbers.std(), "min": safe.min(), "max": safe.max()}
    shapes |= {"skew": numbers.skew(), "outliers": ((numbers < low) | (numbers > high)).sum()}
    return pd.DataFrame(shapes).rename_axis("predictor").reset_index()


def _histograms(numbers: pd.DataFrame) -> pd.DataFrame:
    frames = []
    for name, column in numbers.items():
        values = column.dropna().to_numpy()
        edges = np.histogram_bin_edges(blurred(values), min(_MOST_BINS, column.nunique()))
        counts, _ = np.histogram(values.clip(edges[0], edges[-1]), edges)
        frames.append(pd.DataFrame({"predictor": name, "from": edges[:-1], "to": edges[1:], "rows": counts}))
    return pd.concat(frames)


def _quartiles(numbers: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    rows = []
    for name, column in numbers.items():
        for label, mask in cohort.by_outcome.items():
            values = column[mask].dropna().to_numpy()
            if len(values) >= FEW_PATIENTS:
                low, high = fences(values, OUTLYING)
                inside = blurred(values[(values >= low) & (values <= high)])
                rows.append(
                    (name, label, inside.min(), *np.quantile(values, [0.25, 0.5, 0.75]), inside.max())
                )
    return pd.DataFrame(
        rows, columns=["predictor", "outcome", "lower_whisker", "q1", "median", "q3", "upper_whisker"]
    )


def _biplot(numbers: pd.DataFrame, cohort: Cohort, seed: int) -> Exhibit:
    filled = numbers.fillna(numbers.median())
    pca = PCA(2, random_state=seed)
    scores = pca.fit_transform(((filled - filled.mean()) / filled.std()).to_numpy())
    rows = sample_rows(np.arange(len(cohort)), _MOST_POINTS, seed)
    # Rounded and sorted, so that neither a patient's values nor their row can be worked out.
    groups = cohort.by_outcome
    group = np.argmax(list(groups.values()), axis=0)
    patients = pd.DataFrame(scores[rows].round(1), columns=["pc1", "pc2"], index=group[rows])
    patients = patients.rename_axis("group").sort_values(["group", "pc1", "pc2"])
    patients = patients.assign(kind="patient", name=np.array(list(groups))[patients.index])
    loadings = pd.DataFrame(pca.components_.T, columns=["pc1", "pc2"]).assign(
        kind="loading", name=numbers.columns
    )
    draw = partial(plots.biplot, shares=tuple(pca.explained_variance_ratio_))
    caption = "The first two principal components of the standardised numbers, with 95% ellipses by outcome."
    return Exhibit("pca", caption, pd.concat([loadings, patients]), draw)


def _gaps(cohort: Cohort) -> pd.DataFrame:
    gaps = pd.DataFrame(np.isnan(cohort.X), columns=[column.label for column in cohort.columns])
    shares = gaps.mean()
    worst = shares[shares > 0].nlargest(_MOST_WITH_GAPS).index
    centres = np.full(len(cohort), "All") if cohort.site is None else cohort.site
    by_centre = 100 * gaps[worst].groupby(centres).mean().T
    return by_centre.rename_axis("predictor").reset_index(allow_duplicates=True)
