"""Risk over time in simulations whose true risk is known, and in a real cohort."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cadrisk as api
from helpers import LIGHT, read, refitter_of, run_file

HORIZON = 5
FOLLOWED = ("dataset.time=years", f"dataset.horizon={HORIZON}", "dataset.positive=1")
PATIENTS = 4096
ONE_SPLIT = ("validation=holdout", "validation.inner=2", "decision.threshold=0.2")


@dataclass(frozen=True)
class World:
    longest: float = 12  # of follow-up
    death_rate: float = 0
    crossing: bool = False  # men's hazard falls over time and women's rises
    leaving_with_risk: float = 0  # how much sooner high-risk patients are censored

    def cohort(self):
        """The table, and the share who have the event by the horizon, seen or not."""
        # Evenly spread draws, as chance alone would move the observed risk of so few by about 0.007.
        draws = stats.qmc.Sobol(5, rng=0).random(PATIENTS).T
        x = stats.norm.ppf(draws[0])
        male = (draws[1] < 0.5).astype(int)
        shape = np.where(male, 0.5, 2.5) if self.crossing else 1
        event = HORIZON * (-np.log(draws[2]) / (0.13 * np.exp(0.8 * x))) ** (1 / shape)
        left = self.longest * draws[3] / np.exp(self.leaving_with_risk * x)
        death = -np.log(draws[4]) / max(self.death_rate, 1e-9) / np.exp(0.5 * x)
        ends = np.array([left, event, death])
        table = pd.DataFrame({"x": x, "male": male, "years": ends.min(axis=0), "cad": ends.argmin(axis=0)})
        return table, np.mean((event <= HORIZON) & (event < death))


WORLDS = {
    "short follow-up": World(longest=6),
    "long follow-up": World(longest=40),
    "competing deaths": World(death_rate=0.1),
    "crossing hazards": World(crossing=True),
    "censoring that depends on a predictor": World(leaving_with_risk=0.5),
}


@pytest.mark.parametrize("name", WORLDS)
def test_the_mean_risk_is_the_true_one(name):
    world = WORLDS[name]
    table, truth = world.cohort()
    settings = [*FOLLOWED, *ONE_SPLIT, "validation.test_size=0.9"]
    settings += ["models.recommended.members.logistic_spline.grid.C=[1]", "models.cox.grid.C=[1]"]
    settings.append("models.recommended.members.random_boosting.grid.n_estimators=[120]")
    if world.death_rate:
        settings.append("dataset.competing=2")
    refitter = refitter_of(table, *settings)
    assert list(refitter.study.labels) == ["recommended", "cox"]
    for model in refitter.study.labels:
        assert refitter.final_model(model).risk(refitter.study.cohort.X).mean() == pytest.approx(
            truth, abs=0.01
        )

    observed = refitter.study.cohort.observed
    assert observed.censoring.is_modelled == bool(world.leaving_with_risk)
    assert observed.prevalence(np.arange(PATIENTS)) == pytest.approx(truth, abs=0.01)


def test_with_complete_follow_up_the_metrics_are_the_yes_no_ones():
    random = np.random.default_rng(0)
    x = random.normal(size=400)
    event = random.exponential(8 / np.exp(x))
    table = pd.DataFrame({"x": x, "risk": 1 - np.exp(-0.5 * np.exp(x)), "cad": (event <= HORIZON) * 1})
    given = (*LIGHT, "models=[given]", "models.given.risk=risk")
    assert run_file(table, *given, into="yes_no").status == 0
    assert run_file(table.assign(years=event.clip(max=HORIZON)), *given, *FOLLOWED).status == 0
    over_time = read("run/metrics.csv").query("metric != 'c_index'").reset_index(drop=True)
    pd.testing.assert_frame_equal(over_time, read("yes_no/metrics.csv"))


def test_the_mean_risk_in_smart_is_kaplan_meiers(reference):
    path = reference("follow-up/smart.csv")
    assert (
        run_file(
            path,
            "dataset.time=TEVENT",
            "dataset.horizon=1826",
            *LIGHT,
            *ONE_SPLIT,
            "validation.test_size=0.5",
            target="EVENT",
        ).status
        == 0
    )
    for model in ("recommended", "cox"):
        assert api.predict("run", pd.read_csv(path), model).risk.mean() == pytest.approx(0.142, abs=0.01)
    assert "14.2% by Kaplan-Meier" in Path("run/report.html").read_text("utf-8")
