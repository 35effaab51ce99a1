"""Files that declare their types: value labels, date formats and decimals."""

from datetime import date, time
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from cadrisk.reading.dates import holds_dates, read_dates
from cadrisk.reading.files import read_table
from cadrisk.reading.numbers import read_numbers
from cadrisk.reading.table import from_frame

WRITERS = {
    ".sav": pyreadstat.write_sav,
    ".dta": pyreadstat.write_dta,
    ".xpt": pyreadstat.write_xport,
}
WEIGHTS = list(range(54, 130, 2))


def saved(values, ending, **options):
    path = Path(f"a{ending}")
    WRITERS[ending](pd.DataFrame({"x": values, "cad": 1}), path, **options)
    return read_table(path, ["cad"])


@pytest.mark.parametrize("ending", [".sav", ".dta"])
@pytest.mark.parametrize(
    ("measured", "missing", "kept"),
    [
        (WEIGHTS, {888: "Not measured", 0: "not done"}, {}),
        (WEIGHTS, {99: "nicht gemessen", -1: "verweigert", 0: "fehlt", 500: "unplausibel"}, {}),
        (WEIGHTS, {888: "888. nicht gemessen"}, {}),
        ([0, 1], {7: "Refused", 8: "weiß nicht", 9: "keine Angabe"}, {}),
        ([1, 2, 3, 4], {}, {0: "kein", 10: "stärkster"}),
        ([2, 3, 4, 6, 7, 8], {99: "?"}, {1: "best", 5: "middling", 9: "worst"}),
        (list(range(40, 99)), {999: "sin dato"}, {99: "99 o más"}),
        (list(range(50, 100)), {}, {0: "normal", 100: "occluded"}),
        ([0], {}, {1: "yes"}),
    ],
)
def test_a_labelled_code_among_numbers_is_missing_or_a_true_value(measured, missing, kept, ending):
    table = saved([*missing, *kept, *measured * 3], ending, variable_value_labels={"x": missing | kept})
    expected = [*[np.nan] * len(missing), *kept, *measured * 3]
    np.testing.assert_array_equal(table.cells["x"], expected)
    codes = {finding.code for finding in table.findings}
    assert ("labelled_missing" in codes, "labelled_value" in codes) == (bool(missing), bool(kept))
    assert not table.level_order


@pytest.mark.parametrize("ending", [".sav", ".dta"])
def test_a_mostly_labelled_variable_is_a_category_in_the_order_of_its_codes(ending):
    labels = {10: "non-anginal", 1: "typical", 2: "atypical"}
    table = saved([10, 2, 1, 4, 1], ending, variable_value_labels={"x": labels})
    assert table.cells["x"].tolist() == ["non-anginal", "atypical", "typical", "4", "typical"]
    assert table.level_order == {"x": ("typical", "atypical", "4", "non-anginal")}


def test_sas_labels_come_from_the_catalogue_beside_the_file(monkeypatch):
    # pyreadstat cannot write a catalogue, so this stands in for what it reads from one.
    contents = SimpleNamespace(value_labels={"PAINF.": {1.0: "typical", 2.0: "atypical"}})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda path: (None, contents))
    assert saved([2, 1], ".xpt", variable_format={"x": "PAINF8."}).cells["x"].tolist() == [2, 1]
    Path("formats.sas7bcat").touch()
    assert saved([2, 1], ".xpt", variable_format={"x": "PAINF8."}).cells["x"].tolist() == [
        "atypical",
        "typical",
    ]


def test_labels_that_are_numbers_stay_numbers():
    table = saved([1, 2, 3], ".sav", variable_value_labels={"x": {1: "10", 2: "20", 3: "80"}})
    assert read_numbers(table, "x").values.tolist() == [10, 20, 80]
    assert not table.level_order


def test_only_an_ordered_categorical_declares_an_order():
    grades = pd.Categorical(["mild", "none"], ["none", "mild", "severe"], ordered=True)
    pd.DataFrame({"grade": grades, "ward": grades.as_unordered()}).to_parquet("a.parquet")
    assert read_table(Path("a.parquet"), []).level_order == {"grade": ("none", "mild", "severe")}


SPSS_SECONDS = int((np.datetime64("2018-01-01") - np.datetime64("1582-10-14")).astype("m8[s]").astype(int))


@pytest.mark.parametrize(
    ("ending", "form", "count", "expected"),
    [
        (".dta", "%tdDD/NN/CCYY", 21185, "2018-01-01"),
        (".dta", "%-td", 21185, "2018-01-01"),
        (".dta", "%dM_d,_CY", -1, "1959-12-31"),
        (".dta", "%tcCCYY-NN-DD_HH:MM", 21185 * 86_400_000 + 60_000, "2018-01-01 00:01"),
        (".dta", "%tw", 58 * 52 + 1, "2018-01-08"),
        (".dta", "%tm", 58 * 12 + 1, "2018-02-01"),
        (".dta", "%tq", 58 * 4 + 1, "2018-04-01"),
        (".dta", "%th", 58 * 2 + 1, "2018-07-01"),
        (".sav", "MOYR8", SPSS_SECONDS, "2018-01-01"),
        (".sav", "QYR8", SPSS_SECONDS, "2018-01-01"),
        (".sav", "EDATE9", SPSS_SECONDS, "2018-01-01"),
        (".xpt", "MONYY7.", 21185, "2018-01-01"),
        (".xpt", "WORDDATE18.", 21185, "2018-01-01"),
        (".xpt", "DTDATE9.", 21185 * 86_400, "2018-01-01"),
        (".xpt", "DATETIME23.", 21185 * 86_400, "2018-01-01"),
    ],
)
def test_any_date_format_gives_dates(ending, form, count, expected):
    table = saved([count, np.nan], ending, variable_format={"x": form})
    assert holds_dates(table, "x")
    assert pd.DatetimeIndex(read_dates(table, "x")).tolist() == [pd.Timestamp(expected), pd.NaT]


@pytest.mark.parametrize(("ending", "form"), [(".dta", "%9.0g"), (".sav", "DOLLAR8"), (".xpt", "DAYSOFF.")])
def test_other_formats_stay_numbers(ending, form):
    assert saved([21185], ending, variable_format={"x": form}).cells["x"].tolist() == [21185]


@pytest.mark.parametrize(("ending", "form"), [(".sav", "TIME8"), (".xpt", "HHMM5.")])
def test_a_time_format_gives_times_of_day(ending, form):
    assert saved([3660, np.nan], ending, variable_format={"x": form}).cells["x"].tolist() == [time(1, 1), ""]


def test_a_stata_date_may_be_a_whole_number_or_a_labelled_code():
    days = pd.Series([21185, None, 9], dtype=object)
    table = saved(days, ".dta", variable_format={"x": "%td"}, variable_value_labels={"x": {9: "unknown"}})
    assert table.cells["x"].tolist() == [date(2018, 1, 1), "", ""]


def test_typed_numbers_are_never_parsed_as_text():
    frame = pd.DataFrame({"x": [Decimal("1.688"), None, Decimal("2.000")], "bmi": "27,5"})
    frame.to_parquet("a.parquet")
    mixed = frame.assign(x=pd.Series([np.float32(1.688), None, np.int8(2)], dtype=object))
    for table in (read_table(Path("a.parquet"), []), from_frame(mixed)):
        np.testing.assert_array_equal(read_numbers(table, "x").values, [1.688, np.nan, 2])
