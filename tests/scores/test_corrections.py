"""`compare` after a table was corrected."""

import base64
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import brier_score_loss

from cadrisk.config.locations import UCI_TABLE
from cadrisk.store.matching import match_rows
from helpers import LIGHT, QUICK, ROOT, cadrisk, graded, patients, read, run_file

pytestmark = pytest.mark.usefixtures("no_figures")


def corrected():
    table = patients()
    table.loc[3, ["chol", "st"]] = [987.654, 3.21]
    table.loc[50, "chol"] = 333
    table.loc[90, "cad"] = 1 - table.cad[90]
    return table


def compared(trained, table):
    assert run_file(table, *QUICK, into="new").status == 0
    done = cadrisk("compare", trained / "run", "new", "-o", "both")
    assert done.status == 0, done.stderr
    return Path("both/report.html").read_text("utf-8")


def counts():
    changes = read("both/tables/changed_cells.csv")
    return dict(zip(changes.column.fillna(changes.change), changes["count"], strict=True))


def test_cells_and_rows_are_counted_and_shared_patients_paired(trained):
    table = pd.concat([corrected().drop(index=[7, 8, 9]), patients(2, seed=9).set_axis([200, 201])])
    table = table.sample(frac=1, random_state=0)
    html = compared(trained, table[table.columns[::-1]])
    assert counts() == {"rows in both": 197, "rows added": 2, "rows removed": 3, "chol": 2, "st": 1, "cad": 1}
    assert "Not paired" not in html and "another order" in html and "987.6" not in html

    before = read(trained / "run/predictions.csv").drop(index=[7, 8, 9, 90])
    after = read("new/predictions.csv").set_axis(table.index).loc[before.index]
    gap = brier_score_loss(after.outcome, after.risk) - brier_score_loss(before.outcome, before.risk)
    paired = read("both/tables/paired_differences.csv").set_index("metric")
    assert paired.estimate["brier"] == pytest.approx(gap)
    assert read("both/tables/changed_risks.csv").mean_move[0] == pytest.approx(
        (after.risk - before.risk).abs().mean()
    )
    assert "roc_auc" in set(read("both/tables/changed_results.csv").metric)


def test_saving_a_table_another_way_changes_no_cell(trained):
    table = patients().assign(sex=lambda rows: rows.sex.str.upper()).rename(columns={"age": "Age"})
    table.to_csv("other.csv", index=False, sep=";", decimal=",")
    assert "What changed" not in compared(trained, "other.csv")


def test_without_the_key_rows_are_matched_by_their_numbers(trained, monkeypatch, tmp_path):
    monkeypatch.setenv("CADRISK_CACHE_DIR", str(tmp_path / "another"))
    html = compared(trained, corrected())
    assert "cannot be counted" in html and "on 199 rows" in html


def test_the_stored_digests_show_no_pattern(trained):
    stored = json.loads((trained / "run/cells.json").read_text("utf-8"))
    digests = np.frombuffer(base64.b64decode(stored["digests"]), "<u4")
    assert len(np.unique(digests)) == len(digests) == 200 * 7  # although half of them are sex, smoker or cad


def test_horizons_are_never_paired():
    table = patients(300).assign(years=np.random.default_rng(0).uniform(0.1, 9, 300))
    for horizon in (4, 5):
        settings = ("models=[given]", "models.given.risk=age/100", "dataset.time=years")
        assert run_file(table, *LIGHT, *settings, f"dataset.horizon={horizon}", into=horizon).status == 0
    assert cadrisk("compare", 4, 5, "-o", "both").status == 0
    assert "Not paired" in Path("both/report.html").read_text("utf-8")


@given(st.integers(0, 1000))
def test_rows_are_found_whatever_was_done_to_the_table(seed):
    random = np.random.default_rng(seed)
    before = random.integers(0, 50, (80, 9), dtype=np.uint32)
    kept = random.permutation(80)[:70]
    after = np.vstack([before[kept], random.integers(0, 50, (6, 9), dtype=np.uint32)])
    after[:, 0] += 100  # another unit
    after[:3, 1:3] += 100
    earlier, later = match_rows(before, after)
    assert later.tolist() == list(range(70)) and earlier.tolist() == kept.tolist()


@pytest.mark.parametrize(
    ("table", "settings"),
    [
        (graded(), ["dataset.grades=[0,1,2]", "validation=holdout"]),
        (
            patients(240).assign(years=np.random.default_rng(0).uniform(0.1, 9, 240)),
            ["dataset.time=years", "dataset.horizon=4"],
        ),
    ],
    ids=["grades", "follow-up"],
)
def test_every_kind_of_outcome_is_paired_after_a_correction(table, settings):
    assert run_file(table, *QUICK, *settings, into="old").status == 0
    assert run_file(table[:-1].assign(st=table.st + 1), *QUICK, *settings, into="new").status == 0
    assert cadrisk("compare", "old", "new", "-o", "both").status == 0
    assert counts() == {"rows in both": 239, "rows added": 0, "rows removed": 1, "st": 239}
    assert read("both/tables/paired_differences.csv").estimate.abs().lt(0.1).tolist() == [True, True]


def test_a_run_of_format_1_is_paired_by_row_numbers():
    table = pd.read_csv(UCI_TABLE).query("dataset == 'Cleveland'").drop(columns=["id", "dataset"])
    table.loc[5, "chol"] = 300
    done = run_file(table, *QUICK, "dataset.positive=[1,2,3,4]", target="num")
    assert done.status == 0, done.stderr
    assert cadrisk("compare", ROOT / "tests/fixtures/format_1/run", "run", "-o", "both").status == 0
    assert "cannot be counted" in Path("both/report.html").read_text("utf-8")
    assert len(read("both/tables/paired_differences.csv")) == 2
