import os
from pathlib import Path

import pytest
from hypothesis import settings
from matplotlib.figure import Figure

from cadrisk.memory import tune_memory
from cadrisk.report.figures import Drawing
from helpers import QUICK, cadrisk, patients

tune_memory()  # as the command line does
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _own_cache(tmp_path_factory):
    os.environ["CADRISK_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes most of a small run's time."""
    monkeypatch.setattr("cadrisk.report.figures.render", lambda exhibit: Drawing(b"", b"", 1))


@pytest.fixture
def sketched_figures(monkeypatch):
    """Each plot's own code runs, and can fail, but nothing is laid out or saved."""

    def sketch(exhibit):
        exhibit.draw(Figure(layout="constrained"), exhibit.table)
        return Drawing(b"", b"", 1)

    monkeypatch.setattr("cadrisk.report.figures.render", sketch)


@pytest.fixture
def reference():
    """A public data file that the project does not ship, so that no test downloads it."""

    def find(name):
        path = Path(os.environ.get("CADRISK_DATA_DIR", "absent")) / name
        if not path.is_file():
            pytest.skip(f"{name} is not in CADRISK_DATA_DIR")
        return path

    return find


@pytest.fixture(scope="session")
def trained(tmp_path_factory, _own_cache):
    """A folder with `cohort.csv`, and the finished `run` on it."""
    folder = tmp_path_factory.mktemp("trained")
    patients().to_csv(folder / "cohort.csv", index=False)
    done = cadrisk(
        "run", f"dataset.path={folder}/cohort.csv", "dataset.target=cad", *QUICK, into=folder / "run"
    )
    assert done.status == 0, done.stderr
    return folder
