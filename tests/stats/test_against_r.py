"""Statistics against values frozen from R. from_r/reference.R wrote them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cadrisk.stats import inference
from cadrisk.stats.survival import median_follow_up
from helpers import LIGHT, QUICK, estimate, read, run_file

FOLDER = Path(__file__).parent / "from_r"
PATIENTS = pd.read_csv(FOLDER / "patients.csv")
R = json.loads((FOLDER / "values.json").read_text("utf-8"))
PREDICTORS = ["x", "marker", "sex"]
GIVEN = (*LIGHT, "models=[given]", "models.given.risk=risk")
FOLLOWED = ("dataset.time=months", "dataset.horizon=48")
RATIOS = ["multivariable", "multivariable_low", "multivariable_high"]

pytestmark = pytest.mark.usefixtures("no_figures")


def run(columns, *overrides, rows=None):
    """The first column is the outcome."""
    done = run_file(PATIENTS[columns][:rows], *overrides, target=columns[0])
    assert done.status == 0, done.stderr


def metrics_like(frozen):
    return {metric: estimate("run", metric) for metric in frozen}


def test_competing_events_and_tied_times_match_risk_regression():
    run(["status", "months", "x", "risk"], *GIVEN, *FOLLOWED, "dataset.positive=1", "dataset.competing=2")
    assert metrics_like(R["competing"]) == pytest.approx(R["competing"], abs=1e-6)


def test_tied_times_match_risk_regression():
    run(["event", "months", "x", "risk"], *GIVEN, *FOLLOWED)
    assert metrics_like(R["censored"]) == pytest.approx(R["censored"], abs=1e-6)


def test_median_follow_up_matches_prodlim():
    assert median_follow_up(PATIENTS.months.to_numpy(), PATIENTS.status.to_numpy()) == R["median_follow_up"]


def test_cox_regression_matches_survival():
    analyses = ("analyses=[hazard_ratios,added_value]", "analyses.added_value.markers=[marker]")
    run(["event", "months", *PREDICTORS], *LIGHT, "models=[cox]", *FOLLOWED, *analyses)
    np.testing.assert_allclose(read("run/tables/hazard_ratios.csv")[RATIOS], R["hazard_ratios"], rtol=1e-4)
    checks = read("run/tables/proportional_hazards.csv")
    np.testing.assert_allclose(checks.chi_squared, R["proportionality"], rtol=1e-3)
    assert read("run/tables/added_value.csv").estimate[0] == pytest.approx(R["cox_likelihood_ratio"])


def test_a_validation_matches_rms():
    run(["event", "x", "risk"], *GIVEN)
    for metric, frozen in R["yes_no"].items():
        # A trace of ridge keeps our calibration curve finite.
        assert estimate("run", metric) == pytest.approx(frozen, abs=1e-3 if metric == "ici" else 1e-6)


def test_the_likelihood_ratio_matches_rms():
    run(["event", *PREDICTORS], *QUICK, "analyses=[added_value]", "analyses.added_value.markers=[marker]")
    assert read("run/tables/added_value.csv").estimate[0] == pytest.approx(R["likelihood_ratio"])


def test_profile_intervals_match_logistf():
    run(["event", *PREDICTORS], *QUICK, "analyses=[odds_ratios]", rows=60)
    np.testing.assert_allclose(read("run/tables/odds_ratios.csv")[RATIOS], R["odds_ratios"], rtol=1e-4)


def test_random_effects_match_metafor():
    frozen = R["centres"]
    pooled = inference.random_effects(np.array(frozen["values"]), np.array(frozen["variances"]))
    for name, value in pooled._asdict().items():
        assert value == pytest.approx(frozen[name])


def test_rubins_rules_match_mice():
    frozen = R["imputed"]
    estimates, errors = (np.array(frozen[key])[:, None] for key in ("estimates", "errors"))
    assert inference.rubins_rules(estimates, errors, frozen["freedom"])[0] == pytest.approx(frozen["pooled"])
