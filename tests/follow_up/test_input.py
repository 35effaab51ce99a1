"""Follow-up as people record it, and what is said when it cannot be used."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import LIGHT, cadrisk, cohort_of, patients, read, run_file
from regressions import followed

COX = (*LIGHT, "models=[cox]", "models.cox.grid.C=[1]")
YEARS = ("dataset.time=years", "dataset.horizon=5")


def with_dates(table):
    start = pd.Timestamp("2005-01-01") + pd.to_timedelta(np.arange(len(table)) * 7 % 900, "D")
    days = pd.to_timedelta((table.years * 365.25).round(), "D")
    return table.drop(columns="years").assign(enrolled=start, last_seen=start + days)


def with_cell(value):
    table = followed().astype({"years": object})
    table.loc[10, "years"] = value
    return table


def test_two_dates_give_the_risks_of_their_difference_in_years():
    table = followed()
    table["years"] = (table.years * 365.25).round() / 365.25
    assert run_file(table, *COX, *YEARS, into="numbers").status == 0
    dates = ("dataset.time=last_seen", "dataset.start=enrolled", "dataset.horizon=5")
    assert run_file(with_dates(table), *COX, *dates).status == 0
    np.testing.assert_allclose(read("run/predictions.csv").risk, read("numbers/predictions.csv").risk)
    assert "within 5 years" in Path("run/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("table", "settings", "words"),
    [
        (followed(), ["dataset.time=years"], ["dataset.horizon=N", "allows up to"]),
        (followed(), ["dataset.time=years", "dataset.horizon=1826"], ["Too few patients reach", "1,826"]),
        (followed(), ["dataset.time=years", "dataset.horizon=0.02"], ["events", "longer dataset.horizon"]),
        (followed(), ["dataset.horizon=5"], ["dataset.time"]),
        (with_cell(-2), YEARS, ["line 12", "negative time"]),
        (with_cell("lost"), YEARS, ["line 12", "not a number"]),
        (with_cell(None), YEARS, ["line 12", "missing", "dataset.blank_time=leave_out"]),
        (with_dates(followed()), ["dataset.time=last_seen", "dataset.horizon=5"], ["dataset.start"]),
        (
            with_dates(followed()),
            ["dataset.time=enrolled", "dataset.start=last_seen", "dataset.horizon=5"],
            ["before the start"],
        ),
        (followed(competing=True), [*YEARS, "dataset.positive=1"], ["dataset.competing"]),
        (followed(), [*YEARS, "augmentation=smote"], ["cannot be used with follow-up"]),
        (followed().drop(columns="years"), [], ["needs follow-up"]),
    ],
)
def test_what_cannot_be_used_is_refused_plainly(table, settings, words):
    assert run_file(table, *COX, *settings).refused(*words)


def test_rows_without_a_time_are_left_out_only_when_asked():
    assert run_file(with_cell(None), *COX, *YEARS, "dataset.blank_time=leave_out").status == 0
    assert set(range(300)) - set(read("run/predictions.csv").row) == {10}


def test_init_drafts_the_follow_up_and_leaves_the_horizon_to_the_user():
    followed().rename(columns={"years": "follow_up_years"}).to_csv("cohort.csv", index=False)
    assert cadrisk("init", "cohort.csv", "--target", "cad", "-o", "study.yaml").status == 0
    assert cadrisk("run", "--study", "study.yaml", *COX, into="run").refused("dataset.horizon=N")
    assert cadrisk("run", "--study", "study.yaml", *COX, "dataset.horizon=5", into="run").status == 0
    assert "c_index" in set(read("run/metrics.csv").metric)


def with_other_outcomes(n=600, seed=0):
    """Angina and death are recorded beside the event, each with its time. No name gives them away."""
    random = np.random.default_rng(seed)
    table = patients(n, seed).drop(columns="cad")
    left, event, angina, death = random.exponential([[4000], [4000], [9000], [7000]], (4, n)).round() + 1
    last = np.minimum(left.clip(max=3650), death)
    ends = {"days": np.minimum(event, last), "x1": np.minimum(angina, last), "x2": last}
    return table.assign(**ends, cad=(event <= last) * 1, x3=(angina <= last) * 1, x4=(death == last) * 1)


DAYS = ("dataset.time=days", "dataset.horizon=1826")


@pytest.mark.parametrize("seed", range(3))
def test_other_outcomes_and_their_times_are_one_question(seed):
    table = with_other_outcomes(seed=seed)
    assert run_file(table, *COX, *DAYS).refused("dataset.drop=[x1,x2,x3")
    assert run_file(table, *COX, *DAYS, "dataset.drop=[x1,x2,x3,x4]").status == 0


def test_a_competing_event_may_have_its_own_column(no_figures):
    table = with_other_outcomes().drop(columns=["x1", "x2", "x3"])
    assert run_file(table, *COX, *DAYS, "dataset.competing=1", "dataset.competing_column=x4").status == 0
    merged = table.assign(cad=np.where(table.cad, 1, 2 * table.x4)).drop(columns="x4")
    assert run_file(merged, *COX, *DAYS, "dataset.positive=1", "dataset.competing=2", into="one").status == 0
    pd.testing.assert_frame_equal(read("run/predictions.csv"), read("one/predictions.csv"))

    with_other_outcomes(seed=1).to_csv("other.csv", index=False)
    assert cadrisk("validate", "run", "other.csv", "-o", "other").status == 0
    assert set(read("other/predictions.csv").outcome) == {0, 1, 2}


def test_later_visits_with_the_first_visits_time_are_asked_about():
    first = followed().assign(patient_id=range(300), visit=1)
    table = pd.concat([first, first.assign(visit=2, age=first.age + 4)])
    assert run_file(table, *COX, *YEARS).refused("later_visits")
    assert run_file(table, *COX, *YEARS, "dataset.where.visit=[1]").status == 0
    assert run_file(table, *COX, *YEARS, "dataset.confirm=[years]", into="confirmed").status == 0
    own_times = table.assign(years=table.years / table.visit)
    assert run_file(own_times, *COX, *YEARS, into="own").status == 0


def test_many_events_at_the_start_are_pointed_out():
    table = followed()
    assert "events_at_start" not in run_file(table, *COX, *YEARS).stderr
    table.loc[:20, ["years", "cad"]] = 0, 1
    assert "events_at_start" in run_file(table, *COX, *YEARS, into="prevalent").stderr


@pytest.mark.parametrize(
    ("days", "said"), [(365, "1 year"), (1825, "5 years"), (1827, "5 years"), (1800, "1,800 days")]
)
def test_a_horizon_of_whole_years_is_named_in_years(days, said):
    table = followed(600).eval("days = years * 365.25").drop(columns="years")
    cohort = cohort_of(table, "dataset.time=days", f"dataset.horizon={days}")
    assert cohort.outcome.label.endswith(f"within {said}")
    assert cohort.outcome.horizon == days
