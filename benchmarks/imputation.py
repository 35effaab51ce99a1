"""Multiple imputation against the median on public cohorts with real gaps, and its speed."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cadrisk.config.locations import data_folder
from cadrisk.pipeline.imputation import ROUNDS
from cohorts import OUTCOME, SOURCES
from measure import develop, report
from rivals.nested import held_out_risks
from selection import ONCE, race_grid_search

IMPUTATIONS = 5
# The tables of cohorts.py in which over a fifth of the rows have a gap, but for one of 17,549 rows.
_WITH_GAPS = """cancer vlbw asaur/hepatoCellular mosaicData/HELPrct survival/pbc causaldata/nhefs
    medicaldata/indo_rct openintro/births14"""
_METHODS = {
    "median": (),
    "multiple": ("preprocessing.impute=multiple",),
    "median alone": ("preprocessing.indicators=false",),
    "multiple alone": ("preprocessing.impute=multiple", "preprocessing.indicators=false"),
}


def cohorts():
    """Each one's name, settings and table. Follow-up times are left out, so every outcome is yes/no."""
    yield "UCI", ("dataset=uci",), None
    tables = {
        source.name: source.load().drop(columns=source.time or [])
        for source in SOURCES
        if source.name in _WITH_GAPS.split()
    }
    if (smart := data_folder() / "follow-up/smart.csv").is_file():
        tables["SMART"] = pd.read_csv(smart).drop(columns="TEVENT").rename(columns={"EVENT": OUTCOME})
    for name, table in tables.items():
        table = table.drop(columns=["id", "seqn"], errors="ignore")
        predictors = ",".join(f"'{column}'" for column in table.columns.drop(OUTCOME))
        yield name, ("dataset=file", f"dataset.target={OUTCOME}", f"dataset.confirm=[{predictors}]"), table


def imputation():
    report("Logistic regression, AUC / log loss", "; ".join(_METHODS))
    for name, settings, table in cohorts():
        results = []
        for method in _METHODS.values():
            study = develop(*settings, *ONCE, "models=[logistic]", *method, table=table)
            auc = study.point("roc_auc", study.primary_repeats)
            results.append(f"{auc:.3f} / {study.point('log_loss', study.primary_repeats):.3f}")
        missing = np.isnan(study.cohort.X)
        report(f"  {name}: {len(missing):,} rows, {missing.mean():.0%} of cells missing", "; ".join(results))


class MeanOfImputations(ClassifierMixin, BaseEstimator):
    """As scikit-learn's guide has it: the whole pipeline once for each seed of the imputer."""

    def __init__(self, C=1.0):
        self.C = C

    def fit(self, X, y):
        self.pipelines_ = [
            make_pipeline(
                IterativeImputer(
                    sample_posterior=True, max_iter=ROUNDS, skip_complete=True, random_state=seed
                ),
                StandardScaler(),
                LogisticRegression(C=self.C),
            ).fit(X, y)
            for seed in range(IMPUTATIONS)
        ]
        self.classes_ = self.pipelines_[0].classes_
        return self

    def predict_proba(self, X):
        return np.mean([pipeline.predict_proba(X) for pipeline in self.pipelines_], axis=0)


def imputation_speed():
    """Few folds and penalties, because the rival imputes again for each. More would widen the gap."""
    settings = (
        "dataset=uci",
        *ONCE,
        "validation.folds=3",
        "models=[logistic]",
        "models.logistic.grid.C=[0.1,1,10]",
    )
    imputing = (*_METHODS["multiple alone"], f"preprocessing.imputations={IMPUTATIONS}")
    race_grid_search(
        f"Nested multiple imputation on UCI, {IMPUTATIONS} times", _grid_search, *settings, *imputing
    )


def _grid_search(study):
    return held_out_risks(study, MeanOfImputations(), study.models["logistic"].grid)
