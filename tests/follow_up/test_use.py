"""Models with follow-up: what they may see, and every command on them."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import cadrisk as api
from cadrisk.folds.schemes import Scheme
from helpers import LIGHT, cadrisk, develop, estimate, read, run_file, small
from regressions import followed

YEARS = ("dataset.time=years", "dataset.horizon=5", "dataset.positive=1", "dataset.competing=2")
COX = ("models=[cox]", "models.cox.grid.C=[0.03,1]")
LOGISTIC = ("models=[logistic]", "models.logistic.grid.C=[0.03,1]")
PROCEDURES = {
    "cox": COX,
    "periods": LOGISTIC,
    "calibration": (*LOGISTIC, "decision.calibration=platt", "decision.threshold=sensitivity"),
    "a stack": small("recommended"),
    "a score": ("models=[ridge]",),
    "model choice": ("models=[best,cox,decision_tree]",),
    "selection": (*COX, "models.cox.max_predictors=3"),
}


def learned(study):
    fold = study.folds[study.primary][0]
    return fold.risks.tolist(), fold.decision.threshold, fold.model, fold.trained.chosen


@pytest.mark.parametrize("procedure", PROCEDURES)
def test_held_out_times_and_events_change_nothing_that_is_learned(procedure):
    table = followed(240, competing=True)
    overrides = (*YEARS, *PROCEDURES[procedure], "validation.folds=3")
    before = develop(table, *overrides)
    fixed = Scheme(before.scheme.outer[:2], before.scheme.final)
    split = fixed.outer[0]

    def changed_in(rows):
        changed = table.copy()
        changed.loc[rows, "cad"] = (table.cad[rows] + 1) % 3
        changed.loc[rows, "years"] = table.years[rows] * np.exp((table.age[rows] - 57) / 15)
        return learned(develop(changed, *overrides, scheme=fixed))

    assert changed_in(split.test) == learned(before)
    assert changed_in(split.train[:20]) != learned(before)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("followed") / "run"
    return api.run("dataset.target=cad", *YEARS, *COX, *LIGHT, data=followed(competing=True), folder=folder)


def test_predict_needs_no_time_and_no_outcome(run):
    new = followed(50, seed=1)
    new.drop(columns=["years", "cad"]).to_csv("new.csv", index=False)
    assert cadrisk("predict", run.folder, "new.csv", "-o", "risks.csv").status == 0
    np.testing.assert_allclose(
        read("risks.csv").risk, api.load_model(run).predict_proba(new)[:, 1], atol=1e-6
    )


def test_validate_converts_the_horizon_to_the_files_unit(run, no_figures):
    new = followed(400, seed=1, competing=True)
    in_years = api.validate(run, new, folder="years")
    new.rename(columns={"years": "days"}).eval("days = days * 365.25").to_csv("days.csv", index=False)
    done = cadrisk("validate", run.folder, "days.csv", "dataset.time=days", "-o", "days")
    assert done.status == 0, done.stderr
    np.testing.assert_allclose(read("days/metrics.csv").estimate, in_years.metrics.estimate)
    assert estimate("days", "observed_expected") == pytest.approx(1, abs=0.25)
    assert cadrisk("validate", run.folder, "days.csv", "dataset.time=days", "dataset.horizon=365").refused(
        "no other horizon"
    )


def test_a_clone_is_refitted_to_times_and_events(run):
    table = followed(competing=True)
    saved = api.load_model(run)
    refitted = clone(saved).fit(table, table[["years", "cad"]])
    np.testing.assert_allclose(refitted.predict_proba(table), saved.predict_proba(table))
    with pytest.raises(ValueError, match="two columns"):
        clone(saved).fit(table, table.cad == 1)


def test_compare_pairs_runs_with_follow_up(run, no_figures):
    other = api.run("dataset.target=cad", *YEARS, *LOGISTIC, *LIGHT, data=followed(competing=True))
    paired = api.compare(run, other, folder="both").read("tables/paired_differences.csv")
    gap = estimate(run.folder, "roc_auc") - estimate(other.folder, "roc_auc")
    assert abs(paired.set_index("metric").estimate["roc_auc"]) == pytest.approx(abs(gap))


def test_a_sweep_over_the_horizon_gives_rising_risks(no_figures):
    followed().to_csv("cohort.csv", index=False)
    settings = ("dataset.path=cohort.csv", "dataset.target=cad", "dataset.time=years", "dataset.horizon=2,5")
    done = cadrisk("run", "-m", *settings, *COX, *LIGHT, "hydra.sweep.dir=sweep")
    assert done.status == 0, done.stderr
    short, long = (read(path).risk.mean() for path in sorted(Path("sweep").glob("*/predictions.csv")))
    assert short < 0.7 * long
    assert not Path("sweep/tables/paired_differences.csv").exists()


def test_over_time(no_figures):
    table = followed()
    table["cad"] = (table.years < 6).astype(int)  # nobody is censored before the horizon
    assert run_file(table, *YEARS[:2], *COX, *LIGHT, "analyses=[over_time]").status == 0
    predictions = read("run/predictions.csv")
    highest = predictions[predictions.risk > predictions.risk.quantile(0.75)]
    curve = read("run/tables/risk_curves.csv").query("group.str.startswith('Over')").set_index("time")
    assert curve.observed_risk[2.5] == pytest.approx((highest.time <= 2.5).mean())
    assert curve.at_risk[2.5] == (highest.time >= 2.5).sum()
    by_time = read("run/tables/over_time.csv").set_index("time")
    assert by_time.brier[5] == pytest.approx(((predictions.risk - (predictions.time <= 5)) ** 2).mean())
    assert by_time.index.tolist() == [1, 2, 3, 4, 5]
