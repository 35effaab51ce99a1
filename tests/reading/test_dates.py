import pandas as pd
import pytest

from helpers import QUICK, patients, read, run_file


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y%m%d"])
def test_validation_in_time_tests_the_later_patients(form):
    table = patients().assign(visit_date=pd.date_range("2020-01-01", periods=200).strftime(form))
    timed = ("validation=temporal", "validation.date=visit_date", "validation.cutoff=2020-05-30")
    assert run_file(table, *QUICK, *timed).status == 0
    assert read("run/predictions.csv").row.tolist() == list(range(150, 200))


def test_day_and_month_are_never_guessed():
    table = patients().assign(visit_date=["01/02/2020", "03/04/2021"] * 100)
    timed = ("validation=temporal", "validation.date=visit_date", "validation.cutoff=2021-01-01")
    assert run_file(table, *QUICK, *timed).refused("line 2", "01/02/2020")
