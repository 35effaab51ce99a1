"""Workbooks that are filled in, and recalculated by LibreOffice, against `predict`."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from helpers import cadrisk, read
from regressions import CASES, ODD_LEVELS, ODD_NAME, finished, new_patients, predicted

ROWS = 75
SAME_FORMULAS = ("logistic_spline", "ridge", "resampled", "coded", "short")  # as a yes/no model that is tried
TRIED = [(run, name) for run, name in CASES if run != "yes_no" or name not in SAME_FORMULAS]

# Changes to a complete patient.
AS_TYPED = [{"sex": " M ", "smoker": True}, {"chol": "n/a"}, {"chol": 0}, {"ward": "elsewhere"}]
INVALID = [{"age": "fifty"}, {"age": 300}, {"pain": "sharp"}, {"max": "ab"}, {"chol": "#REF!"}]


def with_mistakes(table):
    first = table.iloc[10].to_dict()
    return pd.concat(
        [table, pd.DataFrame([first | change for change in AS_TYPED + INVALID])], ignore_index=True
    )


def fill_in(path, table):
    book = openpyxl.load_workbook(path)
    sheet = book["Patients"]
    for heading in sheet[1]:
        for row, value in enumerate(table.get(heading.value, []), 2):
            cell = sheet.cell(row, heading.column, None if pd.isna(value) else value)
            if cell.data_type == "f":
                cell.data_type = "s"
    book.save(path)


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory):
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    folder = tmp_path_factory.mktemp("workbooks")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cadrisk.exports.spreadsheet._FEWEST_ROWS", ROWS)
        patch.setattr("cadrisk.exports.spreadsheet._MOST_ROWS", ROWS)
        for run, name in TRIED:
            path = folder / f"{run}_{name}.xlsx"
            done = cadrisk("export", finished(run, tmp_path_factory), "--model", name, "-o", path)
            assert done.status == 0, done.stderr
            fill_in(path, with_mistakes(new_patients(run)) if run == "yes_no" else new_patients(run))
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    as_csv = "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,false,false"
    command = ["soffice", profile, "--headless", "--convert-to", as_csv, *folder.glob("*.xlsx")]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=200)

    def results(run, name):
        table = pd.read_csv(folder / f"{run}_{name}.csv", keep_default_na=False, dtype=str)[:ROWS]
        for column in table.filter(regex="^risk$|^p_grade"):
            table[column] = pd.to_numeric(table[column].str.removesuffix("%")) / 100
        return table

    return results


@pytest.mark.parametrize(("run", "name"), [case for case in TRIED if "imputed" not in case])
def test_it_gives_the_risks_of_predict(run, name, recalculated, tmp_path_factory):
    table = new_patients(run)
    ours = predicted(finished(run, tmp_path_factory), name, table)
    theirs = recalculated(run, name)[: len(table)]
    for column in ours.filter(regex="^risk$|^p_grade"):
        np.testing.assert_allclose(theirs[column], ours[column], rtol=0, atol=1e-6)
    assert theirs.call.astype(int).tolist() == ours.call.tolist()


def test_a_multiply_imputed_model_scores_only_complete_rows(recalculated, tmp_path_factory):
    table = new_patients("yes_no")
    complete = table.drop(columns="statin").notna().all(axis=1)
    ours = predicted(finished("yes_no", tmp_path_factory), "imputed", table)
    theirs = recalculated("yes_no", "imputed")[: len(table)]
    np.testing.assert_allclose(theirs.risk, ours.risk.where(complete), rtol=0, atol=1e-6)
    assert set(theirs["flags"][~complete]) == {"No risk: this model needs every value."}


def test_the_total_of_points_leads_to_the_risk_in_the_reports_table(recalculated, tmp_path_factory):
    by_total = read(finished("yes_no", tmp_path_factory) / "tables/points_risk_points.csv").set_index("total")
    theirs = recalculated("yes_no", "points").dropna(subset="risk")
    np.testing.assert_allclose(by_total.risk[theirs.points.astype(int)], theirs.risk, rtol=0, atol=1e-6)


def test_cells_are_read_as_predict_reads_them_or_get_no_risk(recalculated, tmp_path_factory):
    table = with_mistakes(new_patients("yes_no"))
    valid = len(table) - len(INVALID)
    ours = predicted(finished("yes_no", tmp_path_factory), "logistic", table[:valid])
    theirs = recalculated("yes_no", "logistic")
    np.testing.assert_allclose(theirs.risk[:valid], ours.risk, rtol=0, atol=1e-6)
    assert theirs["flags"][valid - 2].endswith("1 missing, so imputed.")
    assert theirs["flags"][valid - 1].startswith("Check ward")
    assert theirs["flags"][21].startswith("Check chol")

    assert theirs.risk[valid:].isna().all() and (theirs.call[valid:] == "").all()
    refusals = [f"No risk: {next(iter(change))} is not valid." for change in INVALID]
    assert theirs["flags"][valid:].tolist() == refusals + [""] * (ROWS - len(table))


def test_text_stays_text_levels_are_offered_and_no_viewer_shows_a_false_zero(tmp_path_factory, monkeypatch):
    monkeypatch.setattr("cadrisk.exports.spreadsheet._MOST_ROWS", ROWS)
    done = cadrisk("export", finished("yes_no", tmp_path_factory), "-o", "model.xlsx")
    assert "Decision tree has no equation, so the spreadsheet holds Logistic regression" in done.stderr
    book = openpyxl.load_workbook("model.xlsx")
    sheet = book["Patients"]
    headings = {cell.value: cell for cell in sheet[1]}
    assert headings[ODD_NAME].data_type == "s" and sheet["B2"].data_type == "f"
    assert not any(
        cell.data_type == "f" for name in ("About", "Equation", "Lists") for row in book[name] for cell in row
    )
    rule = next(rule for rule in sheet.data_validations.dataValidation if headings["max"].offset(1) in rule)
    offered = book["Lists"][rule.formula1.removeprefix("Lists!")]
    assert {cell.value for (cell,) in offered} == set(ODD_LEVELS)
    cached = openpyxl.load_workbook("model.xlsx", data_only=True)["Patients"]
    assert {cell.value for cell in cached["B"][1:]} <= {None, ""}


def test_another_family_is_refused_by_name(tmp_path_factory):
    done = cadrisk(
        "export", finished("yes_no", tmp_path_factory), "--model", "decision_tree", "-o", "model.xlsx"
    )
    assert done.refused("Decision tree", "not a regression", "'logistic'")
    assert not list(Path().iterdir())
