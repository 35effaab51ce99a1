"""A patient's own words reach no file of a run."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pytest

from helpers import LIGHT, cadrisk, patients, read, run_file

TOKEN = "qzxjv"
MODEL = ("models=[logistic]", "models.logistic.grid=null")
TABLES = "analyses=[characteristics,odds_ratios,centres]"

# A figure shows only what its table holds, and no search could read it.
pytestmark = pytest.mark.usefixtures("no_figures")


def unpacked(content):
    yield content
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for name in archive.namelist():
                yield from unpacked(archive.read(name))


def files_with_the_token(folder):
    spellings = [TOKEN.encode(encoding) for encoding in ("utf-8", "utf-16-le", "utf-32-le")]
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return [
        path
        for path in files
        for content in unpacked(path.read_bytes())
        if TOKEN in path.name or any(spelling in content.lower() for spelling in spellings)
    ]


def visits(seed):
    """Two visits for each of 150 patients."""
    table = patients(150, seed).assign(
        patient_id=np.arange(150) + 1000, centre=["north", "south", "east"] * 50
    )
    table = table.assign(
        diabetes=table.index % 2,
        bp=[f"{100 + n % 83}/{55 + n % 41}" for n in table.index],
        notes="",
        stent="",
    )
    table.loc[::4, "stent"] = "placed"
    table["crp"] = (table.st * 7).round(1).astype(str) + " mg/L"
    return table.loc[table.index.repeat(2)].reset_index(drop=True).astype(object)


def plant(table, name, random):
    """In the rows of up to four patients: alone, as a remark, as a unit, or as a slip in a common level."""
    rows = np.isin(table.index // 2, random.choice(150, random.integers(1, 5), replace=False))
    forms = [TOKEN, f"Mrs {TOKEN.title()} rang", f"12 {TOKEN}", f"{table[name][0]}{TOKEN}", f"{TOKEN}/1"]
    table.loc[rows, name] = forms[random.integers(len(forms))]


@pytest.mark.parametrize("seed", range(6))
def test_a_token_in_rare_cells_of_any_column_reaches_no_file(seed):
    random, table = np.random.default_rng(seed), visits(seed)
    for name in table.columns.drop("cad") if seed % 2 else table.columns.drop(["cad", "crp"]):
        plant(table, name, random)
    settings = (*MODEL, *LIGHT, TABLES, "dataset.patient_id=patient_id")

    spoilt = table.copy()
    plant(spoilt, "cad", random)
    assert run_file(spoilt, *settings, "dataset.positive=1", into="stopped").status in (0, 2)
    assert not files_with_the_token("stopped")

    # Whatever stops a run is settled as a user would, so that every seed reaches the models.
    kinds = [f"dataset.columns.{name}.kind=number" for name in ("age", "chol", "st")]
    done = run_file(table.drop(columns="crp") if seed % 2 else table, *settings, *kinds)
    assert Path("run/models/logistic.json").exists(), done.stderr
    assert not files_with_the_token("run")


def test_nor_does_it_reach_a_study_file_or_a_validation(trained):
    random, table = np.random.default_rng(0), visits(9).drop(columns="crp")
    for name in table.columns.drop("cad"):
        plant(table, name, random)
    table.to_csv("other.csv", index=False)
    Path("shared").mkdir()
    assert cadrisk("init", "other.csv", "--target", "cad", "-o", "shared/study.yaml").status == 0
    done = cadrisk("validate", trained / "run", "other.csv", "-o", "shared/external")
    assert done.status == 0 and TOKEN in done.stderr.lower(), done.stderr
    assert not files_with_the_token("shared")


def test_the_search_finds_a_level_that_the_user_listed():
    table = patients()
    table.loc[0, "pain"] = TOKEN
    assert (
        run_file(table, *MODEL, *LIGHT, f"dataset.columns.pain.levels=[none,atypical,typical,{TOKEN}]").status
        == 0
    )
    assert any(
        zipfile.is_zipfile(path) or path.suffix == ".json" for path in files_with_the_token("run/models")
    )


def test_a_rare_level_is_scored_as_in_training_and_flagged():
    table = patients()
    table.loc[:2, "pain"] = ["crushing", "crushing", "burning"]
    assert run_file(table, *MODEL, *LIGHT).status == 0
    table.iloc[[0, 0, 0]].assign(chol=200, pain=["crushing", "never seen", "none"]).to_csv(
        "new.csv", index=False
    )
    assert cadrisk("predict", "run", "new.csv").status == 0
    scored = read("new_risks.csv")
    assert scored.risk[0] == scored.risk[1] != scored.risk[2]
    assert scored["flags"].fillna("").str.startswith("pain: rare or unseen level").tolist() == [
        True,
        True,
        False,
    ]
