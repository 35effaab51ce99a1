"""What holds for every model, shipped or a stranger's, whatever its settings.

It chooses and predicts as scikit-learn's nested GridSearchCV does, with and without the cache. Its SHAP
values add up. And the model that is loaded is the one that was saved.
"""

import json
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
import pytest
from scipy.special import expit

import cadrisk as api
from cadrisk.config.catalogue import Catalogue
from cadrisk.explain.explainer import Explainer
from cadrisk.scores.published import SCORES
from grid_search import SAME_STEPS, assert_same_as_grid_search
from helpers import LIGHT, SMALL, develop, patients, refitter_of
from regressions import TIME, followed

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::FutureWarning"
)


class Case(NamedTuple):
    model: str
    settings: list[str]
    exact: bool = False  # its SHAP values
    keeps_rows: bool = False
    metric: str = "log_loss"
    columns: tuple[str, ...] = ()


def shipped(model, grid="null", **facts):
    return Case(model, [f"grid={grid}"], **facts)


def stranger(estimator, params="{}", grid="{}", **facts):
    settings = [f"estimator={estimator}", f"params={params}", f"grid={grid}"]
    return Case("decision_tree", ["grid.max_depth=null", "grid.min_samples_leaf=null", *settings], **facts)


SHIPPED = {
    "logistic": shipped("logistic", "{C:[0.01,0.1,10]}", exact=True),
    "ordinal_logistic": shipped("ordinal_logistic", "{C:[0.01,1]}", exact=True),
    "lasso": shipped("lasso", "{penalty:[0.5,0.12,0.04]}", exact=True),
    "elastic_net": shipped("elastic_net", "{penalty:[0.9,0.05,0.002]}", exact=True),
    "ridge": shipped("ridge", "{alpha:[1,300]}", exact=True, metric="accuracy"),
    "svm": shipped("svm", "{C:[0.1,10],gamma:[scale,0.3]}", keeps_rows=True, metric="accuracy"),
    "svr": shipped("svr", "{C:[0.1,1],gamma:[0.1]}", keeps_rows=True, metric="rmse"),
    "knn": shipped("knn", "{n_neighbors:[4,15],weights:[uniform,distance]}", keeps_rows=True),
    "decision_tree": shipped("decision_tree", "{max_depth:[2,5],min_samples_leaf:[3]}", exact=True),
    "random_forest": shipped("random_forest", "{n_estimators:[3,8],min_samples_leaf:[1,5]}", exact=True),
    "extra_trees": shipped("extra_trees", "{n_estimators:[3,8],min_samples_leaf:[5]}", exact=True),
    "hist_boosting": shipped(
        "hist_boosting", "{max_iter:[4,12],max_depth:[2],learning_rate:[0.5]}", exact=True
    ),
    "gradient_boosting": shipped(
        "gradient_boosting", "{n_estimators:[4,15],max_depth:[2],learning_rate:[0.5]}", exact=True
    ),
    "xgboost": shipped("xgboost", "{n_estimators:[5,40],max_depth:[3],learning_rate:[0.5]}", exact=True),
    "lightgbm": shipped(
        "lightgbm", "{n_estimators:[5,40],num_leaves:[4],learning_rate:[0.5],subsample:[0.7]}", exact=True
    ),
    "catboost": shipped("catboost", "{iterations:[20,230],depth:[1],learning_rate:[0.2]}", exact=True),
    "catboost_plain": shipped("catboost_plain", "{iterations:[200,230],depth:[1]}", exact=True),
    "mlp": shipped("mlp", "{alpha:[0.01,5],max_iter:[15]}"),
    "mlp_5_6": shipped("mlp_5_6", "{max_iter:[5,15]}"),
    "funnel_mlp": shipped("funnel_mlp", "{epochs:[2]}"),
    "mlp_regressor": shipped("mlp_regressor", "{alpha:[1],max_iter:[15]}", metric="rmse"),
    "random_forest_regressor": shipped(
        "random_forest_regressor", "{n_estimators:[3,8],min_samples_leaf:[3]}", exact=True, metric="rmse"
    ),
    "xgboost_regressor": shipped(
        "xgboost_regressor",
        "{n_estimators:[5,30],max_depth:[2],learning_rate:[0.5]}",
        exact=True,
        metric="rmse",
    ),
    "lightgbm_regressor": shipped(
        "lightgbm_regressor",
        "{n_estimators:[5,30],num_leaves:[4],learning_rate:[0.5]}",
        exact=True,
        metric="rmse",
    ),
}
# GridSearchCV has no counterpart of these, but their members are among the cases above.
COMPOSED = {
    "logistic_spline": Case("logistic_spline", ["grid.C=[1]"], exact=True),
    "points": Case("points", ["max_predictors=4", "grid.shrinkage=[1,0.7]"], exact=True),
    "recommended": Case("recommended", SMALL["recommended"], exact=True),
    "stack_two_levels": Case("stack_two_levels", SMALL["stack_two_levels"]),
    "stack_three_levels": Case("stack_three_levels", SMALL["stack_three_levels"], keeps_rows=True),
}
# In most of these, the first trees of the largest ensemble are not the smaller ensemble.
ODD_SETTINGS = {
    "catboost across 200": shipped(
        "catboost_plain", "{iterations:[20,200],depth:[1],learning_rate:[0.3]}", exact=True
    ),
    "catboost's own rate": shipped(
        "catboost_plain", "{iterations:[200,210],depth:[1],learning_rate:[null]}", exact=True
    ),
    "catboost's constraints": shipped(
        "catboost_plain",
        "{iterations:[200,230],depth:[1],learning_rate:[0.2],monotone_constraints:[[1,0,0,0,1,0]]}",
        exact=True,
    ),
    "lightgbm without splits": shipped(
        "lightgbm",
        "{n_estimators:[10,40],num_leaves:[4],learning_rate:[0.1],extra_trees:[true],feature_fraction_bynode:[0.4]}",
        exact=True,
        columns=("age", "sex"),
    ),
    "lightgbm dart": shipped(
        "lightgbm",
        "{n_estimators:[10,40],num_leaves:[4],learning_rate:[0.9],boosting_type:[dart]}",
        exact=True,
    ),
    "xgboost dart": shipped(
        "xgboost", "{n_estimators:[4,12],max_depth:[3],learning_rate:[0.9],booster:[dart]}", exact=True
    ),
    "xgboost's logistic regressor": shipped(
        "xgboost_regressor",
        "{n_estimators:[5,30],max_depth:[2],learning_rate:[0.5],objective:['reg:logistic']}",
        metric="rmse",
    ),
    "early stopping": shipped(
        "hist_boosting",
        "{max_iter:[5,30],max_depth:[2],learning_rate:[0.9],early_stopping:[true]}",
        exact=True,
    ),
    "exponential loss": shipped(
        "gradient_boosting",
        "{n_estimators:[4,9],max_depth:[2],learning_rate:[0.5],loss:[exponential]}",
        keeps_rows=True,
    ),
    "ball tree": shipped("knn", "{n_neighbors:[9],weights:[uniform],algorithm:[ball_tree]}", keeps_rows=True),
}
STRANGERS = {
    "LDA": stranger("sklearn.discriminant_analysis.LinearDiscriminantAnalysis", exact=True),
    "QDA": stranger(
        "sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis", "{reg_param:0.1}", keeps_rows=True
    ),
    "naive Bayes": stranger("sklearn.naive_bayes.GaussianNB", keeps_rows=True),
    "Gaussian process": stranger("sklearn.gaussian_process.GaussianProcessClassifier", keeps_rows=True),
    "bagged trees": stranger(
        "sklearn.ensemble.BaggingClassifier", grid="{n_estimators:[3,5]}", keeps_rows=True
    ),
    "AdaBoost": stranger("sklearn.ensemble.AdaBoostClassifier", grid="{n_estimators:[3,5]}", keeps_rows=True),
    "balanced forest": stranger(
        "imblearn.ensemble.BalancedRandomForestClassifier", "{n_estimators:3}", keeps_rows=True
    ),
    "SGD": stranger("sklearn.linear_model.SGDClassifier", "{loss:modified_huber,alpha:1}", keeps_rows=True),
    "linear SVM": stranger("sklearn.svm.LinearSVC", exact=True, metric="accuracy"),
    "nu SVM": stranger("sklearn.svm.NuSVC", keeps_rows=True, metric="accuracy"),
    "elastic net": stranger(
        "sklearn.linear_model.ElasticNet", grid="{alpha:[0.01,0.1]}", exact=True, metric="rmse"
    ),
    "writes into its input": stranger(
        "sklearn.linear_model.BayesianRidge",
        "{copy_X:false}",
        "{alpha_1:[0.001,1]}",
        keeps_rows=True,
        metric="rmse",
    ),
}
OWN_STEPS = {
    "a short stack": Case("recommended", [*SMALL["recommended"], "max_predictors=3"], exact=True),
    "an imputed stack": Case(
        "recommended",
        [*SMALL["recommended"], "preprocessing.impute=multiple", "preprocessing.imputations=2"],
        exact=True,
    ),
}
WITH_FOLLOW_UP = {
    "cox": "grid.C=[0.1,1]",
    "lasso": "grid.penalty=[0.5,0.1]",
    "points": "grid.shrinkage=[1,0.7]",
}
CASES = SHIPPED | COMPOSED | OWN_STEPS | ODD_SETTINGS | STRANGERS


def test_no_shipped_model_is_left_out():
    covered = {*SHIPPED, *COMPOSED, *WITH_FOLLOW_UP, "best", "average", "given", *SCORES}
    assert covered == Catalogue().files("models").keys()


@pytest.mark.parametrize("name", CASES)
def test_the_contract(name):
    case = CASES[name]
    if name == "funnel_mlp" and not find_spec("torch"):
        pytest.skip("needs the torch extra")
    table = patients(120, intercept=-0.5)
    if case.columns:
        table = table[[*case.columns, "cad"]]
    overrides = [f"models=[{case.model}]", *(f"models.{case.model}.{setting}" for setting in case.settings)]
    overrides += [f"search.metric={case.metric}", *SAME_STEPS]

    explained = ("analyses=[shap]", "analyses.shap.patients=12")
    refitter = refitter_of(table, *overrides, *explained, "engine.cache=true")
    study = refitter.study
    risks = study.predictions[case.model][0].risks[:, 0]
    if name not in COMPOSED | OWN_STEPS:
        assert_same_as_grid_search(study, table)

    from_cache = develop(table, *overrides, "engine.cache=true")
    np.testing.assert_array_equal(from_cache.predictions[case.model][0].risks[:, 0], risks)
    run = api.run("dataset.target=cad", *overrides, *LIGHT, "engine.cache=false", data=table)
    assert not run.failures
    np.testing.assert_allclose(run.predictions.risk, risks, rtol=0, atol=1e-12)
    assert ("mae" in set(run.metrics.metric)) == (case.metric == "rmse")

    attribution = Explainer(refitter).attribution(case.model)
    terms = attribution.terms
    total = terms.base + terms.values.sum(axis=1)
    assert attribution.exact == case.exact
    assert terms.values.any()
    added_up = expit(total) if terms.scale == "log_odds" else total
    np.testing.assert_allclose(added_up, risks[attribution.patients.rows], atol=1e-5)

    saved = refitter.final_model(case.model).risk(study.cohort.X)
    np.testing.assert_allclose(api.predict(run, table).risk, saved, rtol=0, atol=1e-12)
    schema = json.loads((run.folder / f"models/{case.model}.json").read_text("utf-8"))
    assert schema["keeps_patient_rows"] == case.keeps_rows
    assert ("hold patients&#39; rows" in run.report.read_text("utf-8")) == case.keeps_rows


@pytest.mark.parametrize("name", WITH_FOLLOW_UP)
def test_the_contract_with_follow_up(name):
    table = followed(200, competing=True)
    settings = [WITH_FOLLOW_UP[name], "max_predictors=4"]
    overrides = [f"models=[{name}]", *(f"models.{name}.{setting}" for setting in settings), *TIME]
    overrides += ["dataset.competing=2", "validation.folds=3"]
    overrides += ["preprocessing.impute=multiple", "preprocessing.imputations=2"]

    refitter = refitter_of(table, *overrides, "analyses=[shap]", "analyses.shap.patients=12")
    risks = refitter.study.predictions[name][0].risks[:, 0]
    run = api.run("dataset.target=cad", *overrides, *LIGHT, data=table)
    assert not run.failures
    np.testing.assert_allclose(run.predictions.risk, risks, rtol=0, atol=1e-12)

    attribution = Explainer(refitter).attribution(name)
    total = attribution.terms.base + attribution.terms.values.sum(axis=1)
    np.testing.assert_allclose(total, risks[attribution.patients.rows], atol=1e-5)

    saved = refitter.final_model(name).risk(refitter.study.cohort.X)
    np.testing.assert_allclose(api.predict(run, table).risk, saved, rtol=0, atol=1e-12)
