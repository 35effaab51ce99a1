"""The printed equation, evaluated as a reader would from the CSV files alone, against `predict`."""

import csv
import html
import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cadrisk.equation.derive import equation_of
from cadrisk.equation.equation import NoEquation
from cadrisk.model.predictors.linear import Linear
from cadrisk.pipeline.formulas import compile_formula
from cadrisk.store.models import open_model
from cadrisk.store.runs import Run
from helpers import estimate, read
from regressions import CASES, WITHOUT_EQUATION, finished, new_patients, predicted


def rows_of(folder, table):
    path = folder / "tables" / f"{table}.csv"
    return list(csv.DictReader(path.read_text("utf-8").splitlines())) if path.exists() else []


def numbers(row, heading):
    return np.array([float(cell) for name, cell in row.items() if name.startswith(heading)])


class Cell(str):
    """In a formula, a yes/no column counts as 1 or 0."""

    def __radd__(self, other):
        return other + (self == "yes")


def value_of(formula, patient):
    code = re.sub(r"`([^`]*)`", lambda name: f"patient[{name[1]!r}]", formula)
    return eval(
        code, {"log": math.log}, {**{k: v for k, v in patient.items() if k != "max"}, "patient": patient}
    )


def sums_of(folder, name, patient):
    given = {column: Cell(cell) if isinstance(cell, str) else cell for column, cell in patient.items()}
    given["statin"] = given.get("statin") if pd.notna(given.get("statin")) else "no"
    absent = [column for column, cell in given.items() if pd.isna(cell)]
    terms = rows_of(folder, f"equation_{name}")
    total = 0
    for row in rows_of(folder, f"inputs_{name}"):
        predictor = row["predictor"]
        fill = row.get("if_missing", "").removeprefix("'")  # which keeps a spreadsheet from running it
        if not any(re.search(rf"(?<!\w){re.escape(column)}(?!\w)", predictor) for column in absent):
            continue
        total += numbers(row, "add")
        if predictor.startswith("("):
            terms = [term | {"term": term["term"].replace(predictor, f"({fill})")} for term in terms]
        else:
            given[predictor.strip("`")] = float(fill) if re.fullmatch(r"-?[\d.]+", fill) else Cell(fill)
    return total + sum(value_of(term["term"], given) * numbers(term, "coefficient") for term in terms)


def logistic(x):
    return 1 / (1 + np.exp(-x))


def over_time(sums, baseline):
    if "cumulative_hazard" in baseline[0]:
        return 1 - np.exp(-float(baseline[-1]["cumulative_hazard"]) * np.exp(sums))
    risk = 0
    free = 1
    for row in baseline:
        if "hazard_event" in row:
            a, b = numbers(row, "hazard") * np.exp(sums)
            risk += free * (1 - math.exp(-a - b)) * a / (a + b) if a else 0
            free *= math.exp(-a - b)
        else:
            odds = np.exp(sums + numbers(row, "add"))
            risk += free * odds[0] / (1 + odds.sum())
            free /= 1 + odds.sum()
    return np.array([risk])


def risks_of(folder, name, patient):
    sums = sums_of(folder, name, patient)
    baseline = rows_of(folder, f"baseline_{name}")
    if baseline and "up_to" in baseline[0]:
        risks = over_time(sums, baseline)
    elif baseline:
        risks = logistic(sums + [float(row["add"]) for row in baseline])
    elif len(sums) > 1 and name == "logistic":
        risks = np.cumsum(np.exp(sums[::-1]))[::-1] / (1 + np.exp(sums).sum())
    else:
        risks = logistic(sums)
    if curve := rows_of(folder, f"recalibration_{name}"):
        x = np.log(risks / (1 - risks))
        table = pd.DataFrame(curve).astype(float)
        if "slope" in table:
            risks = logistic(table["intercept"] + table["slope"] * x).to_numpy()
        else:
            risks = np.interp(x, table["input"], table["risk"])
    return np.minimum.accumulate(risks)


@pytest.mark.parametrize(("run", "name"), CASES)
def test_it_gives_the_risks_of_predict(run, name, tmp_path_factory):
    folder = finished(run, tmp_path_factory)
    table = new_patients(run, name)
    ours = predicted(folder, name, table).dropna(subset="risk")  # a row without any value has none
    theirs = np.array(
        [risks_of(folder, name, patient) for patient in table.loc[ours.index].to_dict("records")]
    )
    assert len(ours) > 20 and ours.risk.std() > 0.03
    np.testing.assert_allclose(theirs[:, 0], ours.risk, rtol=0, atol=1e-6)
    if "p_grade_2" in ours:
        np.testing.assert_allclose(theirs[:, 1], ours.p_grade_2, rtol=0, atol=1e-6)


@pytest.fixture
def folder(tmp_path_factory):
    return finished("yes_no", tmp_path_factory)


def page_of(folder):
    return html.unescape((folder / "report.html").read_text("utf-8"))


def test_every_term_compiles_and_the_page_has_every_digit(folder):
    columns = open_model(Run.open(folder), "formulas").columns
    constant, *terms = rows_of(folder, "equation_formulas")
    assert list(constant) == ["term", "coefficient"] and constant["term"] == "1"
    page = page_of(folder)
    for row in terms:
        assert compile_formula(row["term"], columns, key="term")
        assert row["term"] in page and f">{row['coefficient']}<" in page


def test_a_model_without_an_equation_is_said_to_have_none(folder):
    page = page_of(folder)
    assert "Decision tree has no equation, because it is not a regression" in page
    assert "Normal has no equation, because it uses a quantile transform" in page
    assert "Borrowed has no equation" in page
    assert not any((folder / f"tables/equation_{name}.csv").exists() for name in WITHOUT_EQUATION)


def test_a_multiply_imputed_model_offers_no_value_for_a_gap(folder):
    assert list(rows_of(folder, "inputs_imputed")[0]) == ["predictor", "meaning"]
    assert "Imputed. The sum is the log-odds: risk = 1 / (1 + exp(−sum)). The equation holds for" in page_of(
        folder
    )


def test_the_best_model_with_an_equation_stands_in_with_its_cost(folder):
    aucs = {name: estimate(folder, "roc_auc", name) for run, name in CASES if run == "yes_no"}
    best = max(aucs, key=aucs.get)
    page = page_of(folder)
    assert f"The best model that has one is {Run.open(folder).manifest['labels'][best]}." in page
    change = re.search(r"changes ROC-AUC by (\S+) \(95% CI", page)[1].replace("−", "-")
    assert float(change) == pytest.approx(
        aucs[best] - estimate(folder, "roc_auc", "decision_tree"), abs=0.002
    )


def test_an_equation_that_differs_from_its_model_is_refused(folder):
    class Bent(Linear):
        def output(self, Z):
            return super().output(Z) ** 1.00001

    saved = open_model(Run.open(folder), "logistic")
    body = saved.model.body
    bent = replace(saved.model, body=replace(body, predictor=Bent(**vars(body.predictor))))
    with pytest.raises(NoEquation, match="six decimals"):
        equation_of(bent, saved.columns, saved.synthetic)


def test_the_worked_example_is_what_predict_gives(tmp_path_factory):
    folder = finished("follow_up", tmp_path_factory)
    *parts, total, risk = rows_of(folder, "example_cox")
    patient = pd.DataFrame([{row["step"]: row["value"] for row in parts[1:]}])
    assert sum(float(row["adds"]) for row in parts) == pytest.approx(float(total["adds"]), abs=1e-5)
    assert float(risk["value"]) == pytest.approx(predicted(folder, "cox", patient).risk[0], abs=1e-6)


@pytest.mark.parametrize(("run", "name"), [("follow_up", "cox"), ("grades", "ordinal_logistic")])
def test_the_nomogram_read_with_a_ruler_gives_the_risk(run, name, tmp_path_factory):
    folder = finished(run, tmp_path_factory)
    marks = read(folder / f"tables/nomogram_{name}.csv")
    scales = marks[marks.kind.isin(["level", "number", "missing"])].groupby("scale")
    assert scales.points.max().max() == pytest.approx(100, abs=1)
    chosen = pd.concat([scales.sample(random_state=seed).assign(patient=seed) for seed in range(30)])
    table = chosen.pivot(index="patient", columns="scale", values="label").replace("not measured", "")
    totals = chosen.groupby("patient").points.sum().to_numpy()

    ruler = marks[marks.scale == marks[marks.kind == "risk"].scale.iloc[0]]
    risks = ruler.label.str.rstrip("%").astype(float) / 100
    on_ruler = (totals > ruler.points.min()) & (totals < ruler.points.max())
    assert on_ruler.sum() > 20
    read_off = np.interp(totals, ruler.points, risks)
    np.testing.assert_allclose(read_off[on_ruler], predicted(folder, name, table).risk[on_ruler], atol=0.01)
