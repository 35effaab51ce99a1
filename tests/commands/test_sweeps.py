"""Sweeps and `compare`."""

import time
from pathlib import Path

import psutil
import pytest
from sklearn.metrics import roc_auc_score

from cadrisk import Run
from helpers import QUICK, cadrisk, patients, read, run_file

FILE = ("dataset.path=cohort.csv", "dataset.target=cad")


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


def test_runs_are_paired_only_if_they_share_patients_and_folds(no_figures):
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


def test_a_killed_submitit_job_costs_the_sweep_only_that_job(no_figures, monkeypatch):
    submitit = pytest.importorskip("submitit")
    patients().to_csv("cohort.csv", index=False)
    submit = submitit.AutoExecutor.map_array

    def submit_and_kill_the_first(executor, *arguments):
        jobs = submit(executor, *arguments)
        controller = psutil.Process(int(jobs[0].job_id))
        while not controller.children():
            time.sleep(0.01)
        controller.children()[0].kill()
        jobs[0]._results_timeout_s = 0  # so that the launcher gives up while the other job runs
        return jobs

    monkeypatch.setattr(submitit.AutoExecutor, "map_array", submit_and_kill_the_first)
    Path("sweep/.launcher").mkdir(parents=True)
    Path("sweep/.launcher/0.txt").write_text("mine")
    swept = ("validation=holdout", "seed=1,2", "hydra.sweep.dir=sweep", "hydra/launcher=submitit_local")
    done = cadrisk("run", "-m", *FILE, *QUICK, *swept)
    assert done.status == 1 and "Traceback" not in done.stderr, done.stderr
    (failure,) = Run.open("sweep").failures
    assert failure.startswith("Job 0") and "did not finish" in failure
    assert Path("sweep/report.html").exists() and Path("sweep/.launcher/0.txt").read_text() == "mine"


def test_a_launcher_that_does_not_exist_is_refused():
    assert cadrisk("run", "-m", "seed=1,2", "hydra/launcher=absent").refused("could not start", "absent")
