"""`init`, `validate`, sweeps and `compare`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import cadrisk as api
from helpers import QUICK, cadrisk, estimate, patients, read, run_file

FILE = ("dataset.path=cohort.csv", "dataset.target=cad")


def test_a_fresh_study_file_changes_nothing_and_its_edits_count():
    table = patients().assign(
        id=np.arange(200) // 2, site=["a", "b"] * 100, grade=["010", "No", "off", "x: y"] * 50
    )
    table = table.rename(columns={"age": "${age}", "st": "No"}).fillna(-9)
    run_file(table, *QUICK, into="direct")
    Path("plans").mkdir()
    assert cadrisk("init", "cohort.csv", "--target", "cad", "-o", "plans/study.yaml").status == 0
    assert cadrisk("run", "--study", "plans/study.yaml", *QUICK, into="planned").status == 0
    pd.testing.assert_frame_equal(read("planned/predictions.csv"), read("direct/predictions.csv"))

    study = Path("plans/study.yaml")
    assert "is an identifier" in study.read_text("utf-8")
    edited = study.read_text("utf-8").replace('label: "No", unit: ""', "label: ST depression, unit: mm")
    study.write_text(edited, "utf-16")
    cadrisk("run", "--study", study, *QUICK, "analyses=[characteristics]", into="edited")
    assert "ST depression (mm)" in Path("edited/report.html").read_text("utf-8")
    assert cadrisk("init", "cohort.csv", "--target", "cad", "-o", study).refused("exists")
    study.write_text(edited.replace("seed:", "sead:"), "utf-8")
    assert cadrisk("run", "--study", study).refused("'seed'")


def test_init_writes_down_what_will_stop_the_run():
    patients().assign(stent=patients().cad).to_csv("cohort.csv", index=False)
    assert cadrisk("init", "cohort.csv", "--target", "cad").status == 0
    assert "THE RUN WILL STOP" in Path("study.yaml").read_text("utf-8")
    assert cadrisk("run", "--study", "study.yaml", *QUICK).refused("stent")
    assert cadrisk("run", "--study", "study.yaml", *QUICK, "dataset.drop=[stent]").status == 0


def test_external_validation_leaves_out_training_patients_and_finds_the_shift(trained):
    new = patients(600, seed=9, intercept=-1.0)
    both = pd.concat([patients().head(25), new]).assign(cad=lambda t: t.cad.map({0: "no", 1: "yes"}))
    both.iloc[:, ::-1].to_csv("other.csv", sep=";", decimal=",", index=False)
    done = cadrisk("validate", trained / "run", "other.csv", "-o", "external")
    assert done.status == 0 and "Left out 25 rows" in done.stderr, done.stderr
    assert read("external/predictions.csv").row.tolist() == list(range(25, 625))
    assert estimate("external", "roc_auc") == pytest.approx(
        roc_auc_score(new.cad, api.predict(trained / "run", new).risk)
    )
    updating = read("external/tables/updating.csv").set_index("update")
    assert updating.intercept["Intercept"] == pytest.approx(-1, abs=0.4)
    assert updating.brier["Intercept"] < updating.brier["None"]
    assert {"calibration.png", "decision_curve.png", "roc.png"} <= {
        p.name for p in Path("external/figures").iterdir()
    }
    assert not [path for path in (trained / "run/models").iterdir() if b"fingerprint" in path.read_bytes()]


def test_external_validation_notices_another_unit(trained, monkeypatch):
    monkeypatch.setattr("cadrisk.report.page.render", lambda exhibit: (b"", b"", 1))
    external = api.validate(trained / "run", patients(seed=9).assign(chol=lambda t: t.chol / 38.67))
    assert external.findings.query("code == 'far_outside'").column.tolist() == ["chol"]


def test_a_model_is_not_validated_on_its_own_training_data(trained):
    assert cadrisk("validate", trained / "run", trained / "cohort.csv").refused("200 rows", "training data")


def test_a_sweep_ends_with_one_table_plots_and_paired_differences():
    patients().to_csv("cohort.csv", index=False)
    swept = ("augmentation=moving_average", "augmentation.factor=0,1,99", "hydra.sweep.dir=sweep")
    done = cadrisk("run", "-m", *FILE, *QUICK, *swept)
    assert done.status == 1 and "Job 2" in done.stderr and "'factor'" in done.stderr
    assert read("sweep/metrics.csv").query("metric == 'roc_auc'").run.tolist() == [0, 1]
    assert Path("sweep/figures/by_run_roc_auc.png").exists() and "Job 2" in Path(
        "sweep/report.html"
    ).read_text("utf-8")

    def by_fold(job):
        return (
            read(f"sweep/{job}/predictions.csv")
            .groupby("fold")
            .apply(lambda f: roc_auc_score(f.outcome, f.risk))
        )

    paired = read("sweep/tables/paired_differences.csv").query("metric == 'roc_auc'")
    assert paired.estimate.tolist() == pytest.approx([(by_fold(1) - by_fold(0)).mean()])


def test_runs_are_paired_only_if_they_share_patients_and_folds(monkeypatch):
    monkeypatch.setattr("cadrisk.report.page.render", lambda exhibit: (b"", b"", 1))
    run_file(patients(), *QUICK, into="full")
    run_file(patients(), *QUICK, "dataset.drop=[age,st,pain]", into="fewer")
    run_file(patients(), *QUICK, "seed=1", into="other_folds")
    run_file(patients(seed=4).assign(cad=patients().cad), *QUICK, into="other_patients")
    assert cadrisk("compare", "full", "fewer", "other_folds", "other_patients", "-o", "all").status == 0
    paired = read("all/tables/paired_differences.csv")
    assert len(paired) == 2 and paired.model.str.contains("fewer").all() and set(paired.verdict) == {"worse"}
    assert "Not paired" in Path("all/report.html").read_text("utf-8")
    assert cadrisk("compare", "full", "nowhere").refused("nowhere")


def test_a_finished_run_is_never_replaced_by_another():
    run_file(patients(), *QUICK)
    before = Path("run/predictions.csv").read_bytes()
    assert run_file(patients(), *QUICK, "seed=1").refused("already holds")
    assert run_file(patients().assign(stent=patients().cad), *QUICK).refused("stent")
    assert Path("run/predictions.csv").read_bytes() == before
    assert run_file(patients(), *QUICK).status == 0
