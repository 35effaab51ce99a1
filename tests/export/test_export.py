"""The command, and what it refuses."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import cadrisk as api
from helpers import LIGHT, QUICK, ROOT, cadrisk, patients, small

FIXTURES = ROOT / "tests/fixtures"


def test_the_api_stays_a_function_and_writes_what_the_command_does(trained):
    assert cadrisk("export", trained / "run", "-o", "command.html").status == 0
    assert api.export(trained / "run", "first.HTML") == Path("first.HTML")
    api.export(api.Run.open(trained / "run"), Path("second.html"), model="logistic")
    assert (
        Path("command.html").read_bytes()
        == Path("first.HTML").read_bytes()
        == Path("second.html").read_bytes()
    )


def test_only_an_untouched_export_is_replaced(trained):
    for name in ("notes.html", "notes.xlsx", "notes.docx"):
        Path(name).write_text("mine")
        assert cadrisk("export", trained / "run", "-o", name).refused(name, "another name")
        assert Path(name).read_text() == "mine"
    assert cadrisk("export", trained / "run", "-o", trained / "run/report.html").refused("another name")

    for _ in range(2):
        assert cadrisk("export", trained / "run", "-o", "calculator.html").status == 0
    Path("calculator.html").write_text("edited")
    assert cadrisk("export", trained / "run", "-o", "calculator.html").refused("has changed")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-o", "model.pdf"], [".html for a calculator", ".xlsx", ".docx"]),
        (["-o", "absent/calculator.html"], ["a folder that exists"]),
        (["-o", "calculator.html", "--model", "logistik"], ["Did you mean 'logistic'"]),
        (["-o", "paper.docx", "--model", "logistic"], ["Leave out --model"]),
    ],
)
def test_a_mistake_leaves_no_file(trained, arguments, words):
    assert cadrisk("export", trained / "run", *arguments).refused(*words)
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("archive", "refusals"),
    [
        (
            "families",
            {
                "knn": "nearest neighbours",
                "svm": "a support vector machine",
                "mlp": "a neural network",
                "stack_two_levels": "a neural network",
            },
        ),
        ("steps", {"recommended": "would put the patients' values in the page"}),
    ],
)
def test_a_model_without_a_calculator_is_refused_by_name(archive, refusals):
    shutil.unpack_archive(FIXTURES / f"format_2/{archive}.zip")
    for model, words in refusals.items():
        assert cadrisk("export", "run", "--model", model, "-o", "page.html").refused(f"'{model}'", words)
    assert not Path("page.html").exists()


def test_a_strangers_estimator_and_trees_that_give_other_risks_are_refused():
    settings = [
        *small("lightgbm_regressor", "logistic"),
        "models.lightgbm_regressor.params.objective=poisson",
        "models.logistic={estimator:sklearn.naive_bayes.GaussianNB}",
        "models.logistic.params=null",
        "models.logistic.grid=null",
    ]
    run = api.run(
        "dataset.target=cad", *settings, *LIGHT, "validation=holdout", data=patients(), folder="run"
    )
    with pytest.raises(api.UserError, match="give other risks"):
        api.export(run, "calculator.html")
    with pytest.raises(api.UserError, match="uses GaussianNB"):
        api.export(run, "calculator.html", "logistic")


def test_the_patients_values_in_a_model_of_format_1_stay_out_of_the_page():
    shutil.unpack_archive(FIXTURES / "format_1/families.zip")
    page = api.export("run", "calculator.html", "logistic").read_text("utf-8")
    data = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
    cohort = patients(120)
    stored_rows = np.array(json.loads(Path("run/models/logistic.json").read_text())["check"]["rows"], float)
    for name in ("age", "chol", "st"):
        position = cohort.columns.get_loc(name)
        assert np.isin(stored_rows[:, position], cohort[name]).any()
        assert not np.isin(np.array(data["background"], float)[:, position], cohort[name]).any()
    assert data["fields"][cohort.columns.get_loc("chol")]["seen"][0] % 10 == 0


def test_a_model_no_better_than_chance_says_so_at_the_top(trained):
    noise = patients().assign(cad=np.random.default_rng(1).integers(2, size=200))
    useless = api.run("dataset.target=cad", *QUICK, data=noise, folder="run")
    for run, is_useless in [(useless, True), (trained / "run", False)]:
        header, _ = api.export(run, "calculator.html").read_text("utf-8").split("</header>")
        assert ("not shown to do better than chance" in header) == is_useless
