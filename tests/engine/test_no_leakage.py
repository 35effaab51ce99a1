"""Nothing that is learned or chosen may see a held-out patient."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cadrisk.folds.schemes import Scheme
from helpers import LIGHT, QUICK, develop, estimate, graded, patients, read, run_file, small

TUNED = ("models=[logistic]", "models.logistic.grid.C=[0.003,0.03,0.3,3]")
UNTUNED = ("decision.calibration=none", "decision.threshold=0.5", "validation.scoring=pooled")
PROCEDURES = {
    "tuning and Youden": TUNED,
    "separate inner folds": (*TUNED, "validation.inner=3"),
    "Bayesian search": (*TUNED, "search=bayes", "search.trials=4"),
    "racing": (*TUNED, "search=race"),
    "racing in a stack": (*small("recommended"), "search=race"),
    "Platt and a target sensitivity": (
        *TUNED,
        "decision.calibration=platt",
        "decision.threshold=sensitivity",
    ),
    "isotonic": (*TUNED, "decision.calibration=isotonic"),
    "model choice": ("models=[best,logistic,knn,decision_tree]",),
    "scores": ("models=[svr]",),
    "outliers, quantiles and splines": (
        *TUNED,
        *("preprocessing.outliers=remove", "preprocessing.quantile=[chol]", "preprocessing.splines=true"),
    ),
    "selection by the outcome": (
        *TUNED,
        "preprocessing.steps=[impute,scale,{transformer:sklearn.feature_selection.SelectKBest,params:{k:3}}]",
    ),
    "label encoding and formulas": (*TUNED, "preprocessing=label_minmax", "preprocessing.derive.r=chol/age"),
    **{
        name: (*TUNED, f"augmentation={name}")
        for name in ("smote", "smote_nc", "moving_average", "neighbour_noise")
    },
    **{name: small(name) for name in ("recommended", "stack_two_levels", "stack_three_levels")},
    "holdout": (*TUNED, "validation=holdout"),
    "by site": (*TUNED, "validation=by_site"),
    "in time": (*TUNED, "validation=temporal", "validation.date=seen", "validation.cutoff=2020-05-01"),
    "grades": ("models=[ordinal_logistic]", "dataset.grades=[0,1,2]", "augmentation=smote"),
}


def learned(study, rows):
    """Everything about the first fold that a held-out patient could have changed."""
    fold = study.folds[study.primary][0]
    predicted = study.primary_repeats[0]
    tested = predicted.take(np.isin(predicted.rows, rows))
    return (
        tested.risks.tolist(),
        tested.call.tolist(),
        fold.decision.threshold,
        fold.model,
        fold.trained.chosen,
    )


@pytest.mark.parametrize("procedure", PROCEDURES)
def test_held_out_patients_change_nothing_that_is_learned(procedure):
    table = graded() if procedure == "grades" else patients(150, intercept=-0.5)
    table = table.assign(site=np.arange(len(table)) % 3, seen=pd.date_range("2020-01-01", periods=len(table)))
    overrides = (*PROCEDURES[procedure], "validation.folds=3")
    before = develop(table, *overrides)
    fixed = Scheme(before.scheme.outer[:2], before.scheme.final)
    test = fixed.outer[0].test

    flipped = table.copy()
    flipped.loc[test, "cad"] = table.cad.max() - table.cad[test]
    assert learned(develop(flipped, *overrides, scheme=fixed), test) == learned(before, test)

    altered, others = table.copy(), test[3:]
    altered.loc[others, ["age", "st"]] *= 3
    altered.loc[others, "pain"] = "a level that sorts first"
    altered.loc[others[::2], ["chol", "st", "sex"]] = np.nan
    assert learned(develop(altered, *overrides, scheme=fixed), test[:3]) == learned(before, test[:3])


def test_that_comparison_notices_a_leak():
    """Here the inner folds, and only they, train on the held-out patients."""
    table = patients(150)
    honest = develop(table, *TUNED).scheme
    split = honest.outer[0]
    inner = tuple((np.union1d(train, split.test), test) for train, test in split.inner)
    leaky = Scheme((replace(split, inner=inner),), honest.final)
    flipped = table.assign(cad=np.where(np.isin(table.index, split.test), 1 - table.cad, table.cad))
    first, second = (learned(develop(own, *TUNED, scheme=leaky), split.test) for own in (table, flipped))
    assert first != second


@pytest.mark.parametrize("model", ["random_forest", "knn"])
def test_noise_scores_near_a_half_with_smote(model):
    """One cohort of noise strays by 0.04 or so, hence the mean of several."""
    random, aucs = np.random.default_rng(1), []
    for folder in "abcdefghijkl":
        noise = (
            pd.DataFrame(random.normal(size=(600, 10))).add_prefix("x").assign(cad=random.random(600) < 0.2)
        )
        run_file(noise, *small(model), *LIGHT, "augmentation=smote", *UNTUNED, into=folder)
        aucs.append(estimate(folder, "roc_auc"))
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.04)


def test_smote_is_recalibrated_by_default():
    rare = patients(1000, intercept=-3.0)
    assert rare.cad.mean() == pytest.approx(0.1, abs=0.02)
    run_file(rare, *QUICK, "augmentation=smote")
    run_file(rare, *QUICK, "augmentation=smote", "decision.calibration=none", into="raw")
    assert 0.9 < estimate("run", "observed_expected") < 1.1
    assert estimate("raw", "observed_expected") < 0.5
    events = rare.cad.sum()
    final = read("run/tables/folds.csv").iloc[-1]
    assert (final.classes_before, final.classes_after) == (
        str([1000 - int(events), int(events)]),
        str([1000 - int(events)] * 2),
    )
