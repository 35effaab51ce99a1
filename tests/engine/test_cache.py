import os
import stat
import subprocess
from pathlib import Path

import numpy as np
import pytest

from cadrisk import Run
from cadrisk.engine import software
from cadrisk.engine.cache import entries, fits_folder
from helpers import COMMAND, QUICK, cadrisk, patients, run_file


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CADRISK_CACHE_DIR", str(tmp_path / "cache"))


def fitted(*overrides, table=None):
    """How many fits a run needs, and its predictions."""
    folder = f"run{len(list(Path().glob('run*')))}"
    done = run_file(patients() if table is None else table, *QUICK, *overrides, into=folder)
    assert done.status == 0, done.stderr
    return Run.open(folder).manifest["fits"]["fitted"], Path(folder, "predictions.csv").read_bytes()


def test_only_what_is_new_is_fitted():
    count, predictions = fitted()
    assert count == 2 * 15 + 1
    assert fitted() == (0, predictions)
    assert fitted("decision.threshold=0.3", "analyses=[discrimination]", "bootstrap=60")[0] in (0, 5)
    assert fitted("decision.calibration=platt", "analyses=[discrimination]")[0] == 0
    assert fitted("models.logistic.grid.C=[0.1,1,0.0001]")[0] == 15
    assert fitted("models=[logistic,decision_tree]", "models.decision_tree.grid=null")[0] == 15 + 1


@pytest.mark.parametrize("change", ["seed=1", "models.logistic.params.tol=0.01", "preprocessing.impute=mean"])
def test_a_changed_setting_is_never_served_a_stale_result(change):
    fitted()
    assert fitted(change) == fitted(change, "engine.cache=false")


def test_a_changed_cell_is_never_served_a_stale_result():
    count, before = fitted()
    table = patients()
    table.loc[7, "st"] += 0.1
    assert fitted(table=table) == fitted("engine.cache=false", table=table) != (count, before)


@pytest.mark.parametrize("change", ["library", "code"])
def test_other_software_is_never_served_a_stale_result(change, monkeypatch):
    count, predictions = fitted()
    with monkeypatch.context() as patch:
        if change == "library":
            patch.setattr(np, "__version__", np.__version__ + ".post1")
        else:
            patch.setattr(software, "_own_code", lambda: "edited")
        again = fitted()
    assert again == (count, predictions)


def test_damaged_entries_are_recomputed():
    _, predictions = fitted()
    paths = sorted(fits_folder().iterdir())
    paths[0].write_bytes(b"")
    paths[1].write_bytes(paths[1].read_bytes()[:-9] + b"scribbled")
    paths[2].write_bytes(paths[3].read_bytes())
    count, again = fitted()
    assert 2 <= count <= 3 and again == predictions


def test_the_cache_is_private_bounded_and_can_be_cleared():
    _, predictions = fitted("engine.cache_gb=0.00001")
    assert 0 < sum(size for _, size, _ in entries(fits_folder())) <= 10_000
    assert os.name == "nt" or stat.S_IMODE(fits_folder().stat().st_mode) == 0o700
    assert fitted()[1] == predictions
    assert ": 0 entries" in cadrisk("cache", "clear").stdout


def test_two_runs_share_the_cache_but_never_a_folder():
    _, predictions = fitted("engine.cache=false")
    command = [*COMMAND, "run", "dataset.path=cohort.csv", "dataset.target=cad", *QUICK]
    assert [run.wait() for run in [subprocess.Popen(command) for _ in range(2)]] == [0, 0]
    assert [path.read_bytes() for path in Path("outputs").glob("*/*/predictions.csv")] == [predictions] * 2
