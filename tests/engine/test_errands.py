"""Metrics, analyses and figures: done by workers or taken from the cache, and the same either way."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cadrisk import Run
from cadrisk.engine import errands, tasks
from cadrisk.engine.fingerprint import fingerprint
from cadrisk.report import figures
from helpers import QUICK, cohort_of, patients, run_file

ANALYSES = ("analyses=[subgroups,importance,shap]", "analyses.subgroups.by=[ward]", "dataset.drop=[ward]")


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CADRISK_CACHE_DIR", str(tmp_path / "cache"))


def on_wards(*names):
    return patients().assign(ward=[*names] * (200 // len(names)))


def finished(*overrides, table=None):
    """The analyses that a run had to do, and its results."""
    folder = Path(f"run{len(list(Path().glob('run*')))}")
    done = run_file(on_wards("a", "b") if table is None else table, *QUICK, *overrides, into=folder)
    assert done.status == 0, done.stderr
    manifest = Run.open(folder).manifest
    analysed = {name for name in manifest["config"]["analyses"] if manifest["timings"][name]}
    files = [folder / "metrics.csv", *folder.glob("tables/*"), *folder.glob("figures/*")]
    return analysed, {file.name: file.read_bytes() for file in files}


def test_workers_and_the_cache_change_no_table_or_figure(monkeypatch):
    settings = ("analyses=[calibration,importance]", "analyses.importance.top=3")
    analysed, alone = finished(*settings, "engine.cache=false")
    assert analysed == {"calibration", "importance"} and "calibration.pdf" in alone
    assert finished(*settings, "engine.workers=2") == (analysed, alone)
    monkeypatch.setattr(errands, "_do", None)
    assert finished(*settings) == (set(), alone)


def test_only_a_new_or_changed_analysis_is_done(no_figures):
    finished("analyses=[calibration]")
    assert finished("analyses=[calibration,errors]")[0] == {"errors"}
    assert finished("analyses=[calibration,errors]", "analyses.calibration.strata=[0.5]")[0] == {
        "calibration"
    }


@pytest.mark.parametrize(
    ("change", "table"),
    [
        ("bootstrap=60", None),
        ("analyses.shap.patients=50", None),  # importance reads it too
        ("dataset.columns.age.label=Years", None),
        ("seed=42", on_wards("a", "a", "b", "b")),  # in a column that is no predictor
    ],
    ids=["setting", "other option", "label", "cell"],
)
def test_a_change_is_never_served_a_stale_section(change, table, no_figures):
    _, before = finished(*ANALYSES)
    _, after = finished(*ANALYSES, change, table=table)
    assert before != after == finished(*ANALYSES, change, "engine.cache=false", table=table)[1]


def test_other_software_is_never_served_a_stale_section(no_figures, monkeypatch):
    code = Path("code/module.py")
    code.parent.mkdir()
    code.write_text("first = 1")
    monkeypatch.setattr("cadrisk.engine.software._PACKAGE", code.parent)
    monkeypatch.setattr("cadrisk.engine.software._own_code", str)
    monkeypatch.syspath_prepend(Path.cwd())
    finished("analyses=[calibration]")
    code.write_text("first = 2")
    assert finished("analyses=[calibration]")[0]
    Path("library-2.0.dist-info").mkdir()
    assert finished("analyses=[calibration]")[0]
    assert not finished("analyses=[calibration]")[0]


def test_a_new_font_draws_the_figures_again(monkeypatch):
    def render(exhibit):
        return figures.Drawing(figures.installed_fonts()[0].encode(), b"", 1)

    monkeypatch.setattr(figures, "render", render)
    finished("analyses=[calibration]")
    monkeypatch.setattr(figures, "installed_fonts", lambda: ["New"])
    assert finished("analyses=[calibration]")[1]["calibration.png"] == b"New"


def test_a_section_that_lacked_a_fit_is_not_kept(monkeypatch):
    def out_of_memory(*_):
        raise MemoryError

    finished("analyses=[errors]")
    with monkeypatch.context() as patch:
        patch.setattr(tasks, "_fit", out_of_memory)
        assert "complete_case.csv" not in finished("analyses=[complete_case]")[1]
    assert "complete_case.csv" in finished("analyses=[complete_case]")[1]


def test_a_fingerprint_sees_the_last_digit_of_a_long_table():
    table = pd.DataFrame({"risk": [0.1] * 2000})
    other = table.copy()
    assert fingerprint(table) == fingerprint(other)
    other.loc[1000, "risk"] += 2e-17
    assert fingerprint(table) != fingerprint(other)


def test_workers_know_what_censoring_depends_on():
    table = patients(400)
    left = np.random.default_rng(0).exponential(np.where(table.smoker == "yes", 2, 30))
    event = np.where(table.cad, np.random.default_rng(1).uniform(0, 6, 400), 9)
    table = table.assign(
        cad=event <= np.minimum(left, 8), years=np.minimum(event, left).clip(0.01, 8).round(2)
    )
    settings = ("dataset.time=years", "dataset.horizon=5", "analyses=[decision_curve]", "engine.cache=false")
    assert cohort_of(table, *settings).observed.censoring.is_modelled
    assert finished(*settings, table=table) == finished(*settings, "engine.workers=2", table=table)
