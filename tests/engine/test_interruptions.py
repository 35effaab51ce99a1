"""Whatever happens to a run, the same command ends with the predictions of an undisturbed one."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from cadrisk import Run
from cadrisk.analyses import discrimination
from cadrisk.engine.pool import Pool, usable_cores
from helpers import COMMAND, LIGHT, QUICK, cadrisk, patients, read, run_file

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")

GRID = "models.catboost.grid={iterations:[200,300],depth:[3,4],learning_rate:[0.05]}"
STUDY = ("run", "experiment=catboost_smote", GRID, "validation.inner=null", "analyses=[]", "bootstrap=50")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    assert cadrisk(*STUDY, "engine.workers=1", "engine.cache=false", into=folder).status == 0
    return (folder / "predictions.csv").read_bytes()


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CADRISK_CACHE_DIR", str(tmp_path / "cache"))


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def start_and_let_it_fit(*overrides):
    command = [*COMMAND, *STUDY, "engine.workers=2", "hydra.run.dir=run", *overrides]
    process = psutil.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    wait_for(lambda: len(list(Path("cache/fits").glob("*"))) >= 4)
    return process


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def predictions():
    return Path("run/predictions.csv").read_bytes()


def test_two_workers_give_the_same_file_as_one(undisturbed):
    assert cadrisk(*STUDY, "engine.workers=2", into="run").status == 0
    assert predictions() == undisturbed


@pytest.mark.parametrize("how", ["Ctrl-C", "kill -9"])
def test_an_interrupted_run_carries_on(how, undisturbed):
    process = start_and_let_it_fit()
    children = process.children(recursive=True)
    assert len(children) >= 2
    os.killpg(process.pid, signal.SIGINT) if how == "Ctrl-C" else process.kill()
    stderr = process.communicate()[1]
    if how == "Ctrl-C":
        assert process.returncode == 130 and "Traceback" not in stderr
    wait_for(lambda: all(map(gone, children)), 10)
    assert not Path("run/manifest.json").exists()
    assert cadrisk("predict", "run", "any.csv").refused("not a finished run")

    assert cadrisk(*STUDY, "engine.workers=1", into="run").status == 0
    assert predictions() == undisturbed
    assert Run.open("run").manifest["fits"]["from_cache"] >= 3


def test_a_dead_worker_is_replaced(undisturbed):
    process = start_and_let_it_fit()
    assert cadrisk(*STUDY, into="run").refused("Another run")
    max(process.children(recursive=True), key=lambda child: child.memory_info().rss).kill()
    stderr = process.communicate()[1]
    assert process.returncode == 0, stderr
    assert predictions() == undisturbed


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the workers start one by one")
def test_workers_that_start_together_die_alone_and_end_with_their_pool():
    with Pool() as pool:
        pool.start(4)
        workers = [psutil.Process(pool.call(os.getpid)) for _ in range(4)]
        assert len(set(workers)) == 4
        assert [worker.ppid() for worker in workers[1:]] == [workers[0].pid] * 3
        *dying, survivor = workers
        for worker in dying:
            worker.kill()
        answered = [pool.call(os.getpid) for _ in workers]
        assert answered[-1] == survivor.pid
    wait_for(lambda: gone(survivor), 10)


def test_a_full_disk_ends_plainly_and_the_run_carries_on(undisturbed):
    import resource

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    done = cadrisk(*STUDY, "engine.workers=1", into="run", process=True, preexec_fn=no_room)
    assert done.status == 1 and "Free some space" in done.stderr and "Traceback" not in done.stderr
    assert not Path("run/manifest.json").exists()
    assert cadrisk(*STUDY, "engine.workers=1", into="run").status == 0
    assert predictions() == undisturbed


def test_a_dask_cluster_survives_the_death_of_a_worker(undisturbed):
    pytest.importorskip("distributed")
    import json

    dask = [sys.executable, "-m", "dask"]
    shared, quiet = (
        ["--host=127.0.0.1", "--no-dashboard", "--scheduler-file=scheduler.json"],
        subprocess.DEVNULL,
    )
    shared += ["--dashboard-address=127.0.0.1:0"]
    cluster = [subprocess.Popen([*dask, "scheduler", "--port=0", *shared], stderr=quiet)]
    try:
        wait_for(lambda: Path("scheduler.json").exists() and Path("scheduler.json").read_text().endswith("}"))
        cluster += [
            subprocess.Popen([*dask, "worker", "--nthreads=1", "--no-nanny", *shared], stderr=quiet)
            for _ in "12"
        ]
        process = start_and_let_it_fit(
            f"engine.scheduler={json.loads(Path('scheduler.json').read_text())['address']}"
        )
        assert not process.children()
        cluster[1].kill()
        stderr = process.communicate()[1]
    finally:
        for member in cluster:
            member.kill()
            member.wait()
    assert process.returncode == 0, stderr
    assert predictions() == undisturbed


def test_a_sweep_runs_through_submitit():
    pytest.importorskip("submitit")
    run_file(patients(), *QUICK, "seed=2", "engine.cache=false")
    sweep = (
        "run",
        "-m",
        "dataset.path=cohort.csv",
        "dataset.target=cad",
        *QUICK,
        "seed=1,2",
        "hydra.sweep.dir=sweep",
    )
    done = cadrisk(*sweep, "hydra/launcher=submitit_local", process=True)
    assert done.status == 0, done.stderr
    assert Path("sweep/1/predictions.csv").read_bytes() == predictions()
    assert Path("sweep/report.html").exists()


def test_a_failing_model_and_analysis_cost_the_others_nothing(monkeypatch):
    run_file(patients(), *QUICK, into="alone")
    monkeypatch.setattr(discrimination, "roc_curve", lambda *_, **__: 1 / 0)
    broken = (
        "models=[knn,logistic]",
        "models.knn.grid.n_neighbors=[5,5000]",
        "analyses=[discrimination,errors]",
    )
    done = run_file(patients(), *QUICK, *broken)
    assert done.status == 1 and "'knn' failed" in done.stderr and "'discrimination' failed" in done.stderr
    assert predictions() == Path("alone/predictions.csv").read_bytes()
    assert {"model_failed", "analysis_failed"} <= set(read("run/findings.csv").code)
    assert Path("run/tables/errors.csv").exists() and Path("run/models/logistic.zip").exists()


def test_a_model_that_kills_its_workers_or_gives_no_finite_risk_fails_alone(monkeypatch):
    Path("faulty.py").write_text(
        "import os\nimport numpy as np\nfrom sklearn.dummy import DummyClassifier\n"
        "class Fatal(DummyClassifier):\n    def fit(self, X, y): os._exit(9)\n"
        "class Blank(DummyClassifier):\n    def predict_proba(self, X): return np.full((len(X), 2), np.nan)\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr("cadrisk.engine.workers._WORTH_STARTING", 0)
    models = [
        f"models.{name}={{estimator:faulty.{kind},grid:null,params:null}}"
        for name, kind in [("knn", "Fatal"), ("svm", "Blank")]
    ]
    done = run_file(patients(), "models=[logistic,knn,svm]", *models, *LIGHT, "engine.workers=2")
    assert done.status == 1 and "worker died" in done.stderr and "not finite" in done.stderr
    assert set(read("run/metrics.csv").model) == {"logistic"}


def test_the_cores_of_a_slurm_job_are_respected(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert usable_cores() == 1
