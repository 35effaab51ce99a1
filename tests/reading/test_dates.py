from datetime import date, datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cadrisk.config.dataset import DatasetConfig
from cadrisk.findings import Stop
from cadrisk.reading.dataset import open_dataset
from cadrisk.reading.dates import holds_dates, read_dates
from helpers import QUICK, patients, read, run_file

TIMED = ("validation=temporal", "validation.date=seen", "validation.cutoff=2020-05-30")
DAYS = pd.date_range("2020-01-01", periods=200)


def table_of(cells, order=None):
    frame = pd.DataFrame({"seen": pd.Series(cells, dtype=object)})
    return open_dataset(DatasetConfig(target="seen", date_order=order), frame)


def dates(cells, order=None):
    return pd.DatetimeIndex(read_dates(table_of(cells, order), "seen")).tolist()


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y, 00:00", "%m/%d/%Y", "%Y%m%d"])
def test_validation_in_time_tests_the_later_patients(form):
    assert run_file(patients().assign(seen=DAYS.strftime(form)), *QUICK, *TIMED).status == 0
    assert read("run/predictions.csv").row.tolist() == list(range(150, 200))


def test_day_and_month_are_never_guessed():
    table = patients().assign(seen=["01/02/2020", "03/04/2021"] * 100)
    assert run_file(table, *QUICK, *TIMED).refused("line 2", "01/02/2020", "dataset.date_order=mdy")


def test_a_year_of_two_digits_is_asked_about_and_answered():
    table = patients().assign(seen=DAYS.strftime("%y-%m-%d"))
    assert run_file(table, *QUICK, *TIMED).refused("ambiguous_date", "dataset.date_order=ymd")
    assert run_file(table, *QUICK, *TIMED, "dataset.date_order=ymd").status == 0
    assert read("run/predictions.csv").row.tolist() == list(range(150, 200))


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2020-01-31T14:05:09.25+01:00", "2020-01-31 14:05:09"),
        ("2020-01-31T14:05Z", "2020-01-31 14:05"),
        ("1/31/2020 12:05 AM", "2020-01-31 00:05"),
        ("1/31/2020 2:05:09 p.m.", "2020-01-31 14:05:09"),
        ("31JAN2020:14:05:09", "2020-01-31 14:05:09"),
        ("Fri Jan 31 14:05:09 CET 2020", "2020-01-31 14:05:09"),
        ("Friday, January 31st, 2020", "2020-01-31"),
        ("31-Jan-20", "2020-01-31"),
        ("31. März 2020", "2020-03-31"),
        ("31 de enero de 2020", "2020-01-31"),
        ("2020年1月31日", "2020-01-31"),
        ("31/12/55", "1955-12-31"),
        ("02/02/2020", "2020-02-02"),
        ("2020-03", "2020-03-01"),
        ("Sept 2020", "2020-09-01"),
        (2020, "2020-01-01"),
        (20200131.0, "2020-01-31"),
        (43861.5, "2020-01-31 12:00"),
        (date(2020, 1, 31), "2020-01-31"),
        (pd.Timestamp("2020-01-31 23:30", tz="Asia/Tokyo"), "2020-01-31 23:30"),
    ],
)
def test_dates_as_written(cell, expected):
    assert dates([cell, "n/a", None]) == [pd.Timestamp(expected), pd.NaT, pd.NaT]


@given(
    st.lists(st.dates(date(1960, 1, 1), date(2025, 12, 31)), min_size=1, max_size=6),
    st.sampled_from(["dmy", "mdy", "ymd"]),
    st.sampled_from("-/."),
    st.sampled_from("yY"),
    st.sampled_from(["", " 00:00", ", 0:00:00", "T00:00"]),
)
def test_a_column_is_read_rightly_or_asked_about(days, order, mark, year, time):
    form = mark.join(f"%{letter}" for letter in order.replace("y", year)) + time
    cells = [day.strftime(form) for day in days]
    expected = list(map(pd.Timestamp, days))
    assert holds_dates(table_of(cells), "seen")
    assert dates(cells, order) == expected
    try:
        assert dates(cells) == expected
    except Stop as question:
        assert f"dataset.date_order={order}" in str(question)


@pytest.mark.parametrize(
    ("cells", "order"),
    [
        (["31/01/2020", "01/31/2020"], None),
        (["01/02/2020", "31/01/2020"], "mdy"),
        (["2020-01-31", "2020-02-30"], None),
        (["2020-01-31", "cancelled"], None),
        ([None, 21185], None),  # 2018 to Stata and SAS, and 1957 to a spreadsheet
    ],
)
def test_a_cell_that_is_no_date_is_named_but_not_stored(cells, order):
    with pytest.raises(Stop, match=r"line 2.*not_a_date") as stopped:
        dates(cells, order)
    assert str(cells[1]) not in stopped.value.findings[0].message


def test_dates_that_a_spreadsheet_swapped_are_asked_about_and_put_back():
    cells = [datetime(2020, day.day, day.month) if day.day <= 12 else f"{day:%d/%m/%Y}" for day in DAYS]
    with pytest.raises(Stop, match=r"swapped.*date_order=dmy"):
        dates(cells)
    assert dates(cells, "dmy") == DAYS.tolist()


@pytest.mark.parametrize(
    "cell", ["120/80", "2 out of 10", "2020.1", 2020, 43861, "may", "AB-2020-01", "40-50", "1:160", ""]
)
def test_other_figures_are_not_dates(cell):
    assert not holds_dates(table_of([cell] * 5), "seen")
