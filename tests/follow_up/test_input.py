"""Follow-up as people record it, and what is said when it cannot be used."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import LIGHT, cadrisk, read, run_file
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
