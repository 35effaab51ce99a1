"""The savings are exact. test_contract.py shows that for every family; here are the other protocols."""

import pytest

from cadrisk import Run
from grid_search import SAME_STEPS, assert_same_as_grid_search
from helpers import LIGHT, develop, graded, patients, run_file

GRIDS = {
    "logistic": "{C:[0.01,0.1,10]}",
    "knn": "{n_neighbors:[4,15],weights:[uniform,distance]}",
    "random_forest": "{n_estimators:[3,8],min_samples_leaf:[1,5]}",
    "lightgbm": "{n_estimators:[5,40],num_leaves:[4],learning_rate:[0.5],subsample:[0.7]}",
}


def check(table, model, *overrides):
    study = develop(
        table, f"models=[{model}]", f"models.{model}.grid={GRIDS[model]}", *SAME_STEPS, *overrides
    )
    assert_same_as_grid_search(study, table)


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc", "f1"])
@pytest.mark.parametrize("model", ["logistic", "knn", "random_forest"])
def test_separate_inner_folds_and_ties(model, metric):
    check(patients(120, intercept=-0.5), model, f"search.metric={metric}", "validation.inner=3")


@pytest.mark.parametrize("model", ["logistic", "lightgbm"])
def test_grades(model):
    check(graded(), model, "dataset.grades=[0,1,2]")


def test_the_default_folds_need_fifteen_fits_for_a_whole_axis_of_sizes():
    sizes = "models.random_forest.grid={n_estimators:[2,4,6],min_samples_leaf:[5]}"
    run_file(patients(), "models=[random_forest]", sizes, *LIGHT, "engine.cache=false")
    assert Run.open("run").manifest["fits"]["fitted"] == 15 + 1  # and the final model


def test_bayesian_search_stays_within_the_grids_bounds_and_is_seeded():
    def chosen():
        bayes = ("models.logistic.grid.C=[0.001,10]", "search=bayes", "search.trials=6")
        study = develop(patients(), "models=[logistic]", *bayes)
        return [fold.trained.chosen["C"] for fold in study.folds["logistic"]]

    first = chosen()
    assert first == chosen()
    assert all(0.05 < C < 10 for C in first)  # the signal is strong, so the lowest values must lose
