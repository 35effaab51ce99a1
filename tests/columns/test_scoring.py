"""A risk is right, flagged or refused."""

import numpy as np
import pandas as pd
import pytest

import cadrisk as api
from cadrisk.columns.column import Column
from cadrisk.columns.scoring import read_predictors
from cadrisk.commands.predict import score
from cadrisk.config.compose import dataset_settings
from cadrisk.reading.table import from_frame
from cadrisk.store.models import open_model
from helpers import QUICK, cadrisk, patients, read


def clinic(n, seed):
    random = np.random.default_rng(seed)
    return patients(n, seed).assign(
        sex=lambda t: (t.sex == "female") * 1,
        diabetes=random.integers(0, 2, n),
        origin=random.integers(1, 3, n),
        crp=[f"{value:.1f} mg/L" for value in random.gamma(2, 12, n)],
        bnp=random.gamma(1.2, 900, n).round(),
        ef=[f"{value}%" for value in random.integers(25, 70, n)],
        share=random.integers(5, 95, n) / 100,
        stent=random.choice(["", "placed"], n),
        murmur=random.choice(["-", "+"], n),
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clinic") / "run"
    named = "dataset.columns.sex.levels={0: male, 1: female}"
    return api.run("dataset.target=cad", *QUICK, named, data=clinic(300, 0), folder=folder)


@pytest.fixture(scope="module")
def scored(run):
    """Scores a table, or gives None if it is refused."""
    saved, pipeline = open_model(run), api.load_model(run)

    def scored(table, *overrides):
        try:
            added = score(saved, from_frame(table), dataset_settings(overrides), explain=False)
        except api.UserError:
            with pytest.raises(api.UserError):
                pipeline.predict_proba(table)
            return None
        return pd.DataFrame(added, index=table.index)

    return scored


def one_patient(name, *cells):
    return (
        clinic(1, 1)
        .assign(chol=200, stent="placed")
        .iloc[[0] * len(cells)]
        .assign(**{name: cells})
        .reset_index(drop=True)
    )


def from_command_line(run, table, *overrides):
    table.to_csv("new.csv", index=False)
    return cadrisk("predict", run.folder, "new.csv", *overrides)


def test_a_woman_typed_as_f_is_a_woman(run):
    assert from_command_line(run, one_patient("sex", "F", "1", "female", "M", "0")).status == 0
    risks = read("new_risks.csv").risk
    assert risks[0] == risks[1] == risks[2] != risks[3] == risks[4]


@pytest.mark.parametrize(
    ("name", "cells", "code"),
    [
        ("diabetes", [1, 1, 1, 2], "coding_mismatch"),
        ("diabetes", ["F", "F"], "coding_mismatch"),
        ("diabetes", ["+", "-"], "coding_mismatch"),
        ("sex", ["H", "M"], "coding_mismatch"),
        ("origin", [0, 1], "coding_mismatch"),
        ("origin", ["urban", "rural"] * 3, "coding_mismatch"),
        ("pain", [1, 2, 3], "coding_mismatch"),
        ("crp", ["30 mg/L", "20 mg/L", "3.28 mg/dL"], "unit_mismatch"),
        ("bnp", ["1.250", "980"], "ambiguous_number"),
        ("bnp", ["1,250", "0,5"], "ambiguous_number"),
    ],
)
def test_what_is_refused(name, cells, code, run):
    assert from_command_line(run, one_patient(name, *cells)).refused(code, f"column '{name}'")


@pytest.mark.parametrize(
    ("name", "cells", "meant", "override"),
    [
        ("diabetes", [1, 2], [0, 1], "dataset.columns.diabetes.levels={1:0,2:1}"),
        ("diabetes", [1, 9], [1, None], "dataset.columns.diabetes.missing=[9]"),
        ("origin", [0, 1], [1, 2], "dataset.columns.origin.levels={0: 1, 1: 2}"),
        ("crp", ["30 mg/litre"], [30], "dataset.columns.crp.unit=mg/L"),
        ("bnp", ["1.250"], [1250], "dataset.decimal=comma"),
    ],
)
def test_what_the_user_states_settles_it(name, cells, meant, override, run, scored):
    assert from_command_line(run, one_patient(name, *cells), override).status == 0
    np.testing.assert_allclose(read("new_risks.csv").risk, scored(one_patient(name, *meant)).risk)


def test_a_stated_unit_must_be_the_models(run):
    assert from_command_line(run, one_patient("crp", 3), "dataset.columns.crp.unit=mg/dL").refused("Convert")


def test_percentages_and_fractions(scored):
    on_fractions = scored(one_patient("share", "55%", 0.55))
    assert on_fractions.risk[0] == on_fractions.risk[1] and not on_fractions["flags"].any()
    on_percentages = scored(one_patient("ef", "55%", 55, 0.55))
    assert on_percentages.risk[0] == on_percentages.risk[1]
    assert on_percentages["flags"].astype(bool).tolist() == [False, False, True]


CELLS = {
    "crp": ["30 mg/L", "30", "3 mg/dL", "1,250", "0,5", "1.5", "<5", "5O", "12 approx", "", -9],
    "bnp": ["1,250", "1.250", "1,250.5", "0,5", "0.5", "980", "30 ng/L", "30 pg/mL", "high", -1],
    "chol": ["1,250", "0,240", "240", "240 mg/dL", "6,2", "6.2", "?", 0],
    "diabetes": ["0", "1", "2", "F", "T", "M", "-", "+", "yes", "", "unknown"],
    "murmur": ["-", "+", "no", "yes", "", "F"],
    "stent": ["", "placed", "no", "yes", "removed"],
}


@pytest.mark.parametrize("name", CELLS)
def test_a_cell_is_read_alike_or_refused_whatever_the_other_rows_hold(name, run):
    column = next(column for column in open_model(run).columns if column.name == name)
    random = np.random.default_rng(0)
    for cell in CELLS[name]:
        values = set()
        for others in [[], *([other] * random.integers(1, 7) for other in CELLS[name])]:
            predictors = read_predictors(from_frame(pd.DataFrame({name: [cell, *others]})), [column])
            if all(finding.severity != "error" for finding in predictors.findings):
                values.add(str(predictors.X[0, 0]))
        assert len(values) <= 1, cell


RECODINGS = {
    "sex": [{0: "M", 1: "F"}, {0: 1, 1: 2}, {0: "Male ", 1: "WOMAN"}, {0: "H", 1: "M"}, {0: "0.0", 1: "1,0"}],
    "diabetes": [{0: 1, 1: 2}, {0: "N", 1: "Y"}, {0: "F", 1: "T"}, {0: "-", 1: "+"}, {0: False, 1: True}],
    "origin": [{1: 0, 2: 1}, {1: "urban", 2: "rural"}, {1: 2, 2: 3}],
    "pain": [str.upper, {"none": 1, "atypical": 2, "typical": 3}, {"none": "none", "typical": "classic"}],
    "smoker": [{"no": 0, "yes": 1}, {"no": 2, "yes": 1}, {"no": "nein", "yes": "ja"}, {"yes": "x"}],
    "murmur": [{"-": "neg", "+": "pos"}, {"-": 1, "+": 2}],
    "stent": [{"": "no", "placed": "yes"}, {"": 0, "placed": 1}, {"": 1, "placed": 2}],
    "crp": [lambda cell: cell.split()[0], str.upper, lambda cell: f"{float(cell.split()[0]) / 10:.2f} mg/dL"],
    "bnp": ["{:,.0f}".format, lambda cell: f"{cell:,.0f}".replace(",", "."), "{:.0f} ng/L".format],
    "ef": [lambda cell: int(cell[:-1]) / 100, lambda cell: cell[:-1]],
    "share": ["{:.0%}".format, lambda cell: str(cell).replace(".", ",")],
    "st": [lambda cell: str(cell).replace(".", ","), "{:.3f}".format],
    "age": ["{} years".format, lambda cell: cell * 365],
}


@pytest.fixture(scope="module")
def clean(scored):
    table = clinic(60, 2).drop(columns="cad").fillna({"chol": 200})
    return table, scored(table).risk


@pytest.mark.parametrize("seed", range(100))
def test_every_risk_of_a_recoded_respelled_emptied_or_cut_file_is_unchanged_flagged_or_refused(
    seed, clean, scored
):
    random = np.random.default_rng(seed)
    table, risks = clean
    # Twenty rows hold both codes of a pair. A file of nothing but 1s cannot show that they mean no.
    table = table.sample(random.integers(20, 60), random_state=seed).astype(object)
    touched = random.choice(list(RECODINGS), random.integers(1, 3), replace=False)
    for name in touched:
        table[name] = table[name].map(RECODINGS[name][random.integers(len(RECODINGS[name]))]).astype(object)
    emptied = random.choice(table.columns.drop("stent"))
    blank = random.choice(["", "NA", "?", "-9"])
    table.loc[random.random(len(table)) < random.choice([0, 0.2, 1]), emptied] = blank

    result = scored(table[random.permutation(table.columns)])
    if result is not None:
        changed = ~np.isclose(result.risk, risks[table.index], rtol=0, atol=1e-9)
        names = "|".join([*touched, emptied])
        assert result["flags"][changed].str.contains(f"(?:{names}):").all()


def test_a_model_stored_without_the_newer_fields_reads_as_it_did():
    stored = [
        {"name": "murmur", "label": "", "levels": ["no", "yes"], "level_names": ["no", "yes"]},
        {"name": "st", "label": "", "seen": [0, 4.5]},
        {"name": "ef", "label": "", "seen": [0.25, 0.7]},
    ]
    table = from_frame(pd.DataFrame({"murmur": ["-", "+"], "st": ["-1", "1.250"], "ef": ["55%", "0.6"]}))
    predictors = read_predictors(table, [Column.from_json(column) for column in stored]).unless_refused()
    assert predictors.X.tolist() == [[0, -1, 0.55], [1, 1.25, 0.6]]
    assert predictors.flags().tolist() == ["st: far outside the training range", ""]
