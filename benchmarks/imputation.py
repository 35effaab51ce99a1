"""Multiple imputation against the median on public cohorts with real gaps, and its speed."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cadrisk.config.locations import data_folder
from cadrisk.pipeline.imputation import ROUNDS
from cohorts import OUTCOME, SOURCES
from measure import refitter_of, report
from rivals.nested import held_out_risks
from selection import ONCE, race_grid_search

IMPUTATIONS = 5
_BLANKED = 0.3  # as where a model meets a clinic that measures less than its cohort did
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
        refitters = [
            refitter_of(*settings, *ONCE, "models=[logistic]", *method, table=table)
            for method in _METHODS.values()
        ]
        missing = np.isnan(refitters[0].study.cohort.X)
        what = f"  {name}: {len(missing):,} rows, {missing.mean():.0%} of cells missing"
        report(what, "; ".join(_held_out(refitter, blanked=0) for refitter in refitters))
        what = f"    with {_BLANKED:.0%} of the held-out cells blanked"
        report(what, "; ".join(_held_out(refitter, blanked=_BLANKED) for refitter in refitters))


def _held_out(refitter, *, blanked):
    """The means over the folds. The models are trained on the table as it is."""
    cohort = refitter.study.cohort
    X = np.where(np.random.default_rng(0).random(cohort.X.shape) < blanked, np.nan, cohort.X)
    folds = refitter.study.folds["logistic"]
    scores = []
    for fold, model in zip(folds, refitter.models(folds), strict=True):
        y = cohort.y[fold.split.test]
        risks = model.risk(X[fold.split.test])
        scores.append([roc_auc_score(y, risks), log_loss(y, risks)])
    return "{:.3f} / {:.3f}".format(*np.mean(scores, axis=0))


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
