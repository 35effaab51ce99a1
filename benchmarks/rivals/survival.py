"""scikit-survival's Cox model, forest and boosting, as its guide sets them up."""

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

MODELS = {
    "Cox": lambda: CoxPHSurvivalAnalysis(alpha=1),
    "forest": lambda: RandomSurvivalForest(200, min_samples_leaf=15, n_jobs=-1, random_state=0),
    "boosting": lambda: GradientBoostingSurvivalAnalysis(random_state=0),
}


def held_out_risks(name, X, categorical, time, event, fold, horizon):
    """Each patient's risk by the horizon, from the model of the other folds."""
    outcome = Surv.from_arrays(event, time)
    risks = np.empty(len(X))
    for number in np.unique(fold):
        test = fold == number
        model = make_pipeline(_preprocessing(categorical), MODELS[name]()).fit(X[~test], outcome[~test])
        curves = model.predict_survival_function(X[test], return_array=True)
        risks[test] = 1 - curves[:, np.searchsorted(model[-1].unique_times_, horizon, "right") - 1]
    return risks


def _preprocessing(categorical):
    levels = OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False)
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    return make_column_transformer((levels, categorical), remainder=numbers)
