"""Every command deletes or replaces only what cadrisk wrote."""

import errno
import hashlib
import json
import os
import shutil
import stat
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

from cadrisk import Run
from cadrisk.store.folder import claim, write_manifest
from helpers import QUICK, ROOT, cadrisk, patients, read, run_file

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
TINY = (*QUICK, "validation=holdout", "models.logistic.grid=null")
NOBODY = 65534


def contents(folder="."):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def put(name, text="mine"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def leaking():
    return patients().assign(stent=patients().cad)


pytestmark = pytest.mark.usefixtures("no_figures")


@pytest.mark.parametrize("name", ["patients.csv", "findings.csv", "tables/folds.csv", ".metrics.csv.part"])
@pytest.mark.parametrize("marker", [False, True], ids=["", "marked by 0.1.0"])
def test_an_input_in_the_run_folder_is_never_touched(name, marker):
    put(name, leaking().to_csv(index=False))
    put("figures/mine.png")
    put("models/mine.pkl")
    before = contents()
    if marker:
        Path(".unfinished").touch()
    assert run_file(name, *TINY, into=".").refused()
    done = run_file(name, *TINY, "dataset.drop=[stent]", into=".")
    assert name.startswith(".") or done.refused(name, "no record")
    assert before.items() <= contents().items()


def test_a_run_follows_a_stopped_one_beside_the_users_files():
    assert run_file(leaking(), *TINY).refused("stent")
    assert "stent" in set(read("run/findings.csv").column)
    put("run/figures/mine.png")
    put("run/models/mine.pkl")
    assert run_file(patients(), *TINY).status == 0
    assert "stent" not in set(read("run/findings.csv").column)
    assert Path("run/figures/mine.png").exists() and Path("run/models/mine.pkl").exists()


@pytest.mark.parametrize("command", ["run", "validate", "compare", "sweep"])
def test_a_rerun_keeps_added_files_and_refuses_edited_ones(command, trained):
    patients(seed=3).to_csv("new.csv", index=False)
    study = ("dataset.path=new.csv", "dataset.target=cad", *TINY)
    arguments = {
        "run": ("run", *study, "hydra.run.dir=out"),
        "validate": ("validate", trained / "run", "new.csv", "-o", "out"),
        "compare": ("compare", trained / "run", "-o", "out"),
        "sweep": ("run", "-m", *study, "hydra.sweep.dir=out"),
    }[command]
    assert cadrisk(*arguments).status == 0
    ours = next(Path("out/tables").iterdir())
    put("out/tables/table1_edited.xlsx")
    put("out/.lock")
    assert cadrisk(*arguments).status == 0
    assert Path("out/tables/table1_edited.xlsx").read_text() == Path("out/.lock").read_text() == "mine"

    put(ours)
    before = contents("out")
    assert cadrisk(*arguments).refused(str(ours), "has changed")
    assert contents("out") == before


def test_reproduce_refuses_a_folder_with_the_users_report():
    put("out/report.html")
    assert cadrisk("reproduce", "catboost_smote", "-o", "out").refused("report.html")
    assert contents("out") == {"report.html": b"mine"}


def test_folders_without_a_record_lose_nothing():
    shutil.copytree(ROOT / "tests/fixtures/format_1/run", "old")
    before = contents("old")
    assert run_file(patients(), *TINY, into="old").refused("no record")
    assert run_file(leaking(), *TINY, into="old").refused("stent")
    assert contents("old") == before

    findings = "code,severity,column,message\nleak,error,stent,ask the surgeon\n"
    put("stopped/findings.csv", findings)
    put("stopped/.unfinished", "")
    assert run_file(patients(), *TINY, into="stopped").status == 0
    assert Path("stopped/earlier_findings.csv").read_text() == findings


@pytest.mark.parametrize(
    ("trouble", "status"), [(KeyboardInterrupt(), 130), (OSError(errno.ENOSPC, "No space left"), 1)]
)
def test_a_rerun_that_is_cut_short_leaves_the_finished_run(trouble, status, monkeypatch):
    def cut_short():
        raise trouble

    run_file(patients(), *TINY)
    before = contents("run")
    monkeypatch.setattr("cadrisk.store.folder.software", cut_short)
    done = run_file(patients(), *TINY)
    assert done.status == status and "draft" not in done.stderr
    assert contents("run") == before


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("how", ["kill -9", "Ctrl-C", "full disk"])
def test_at_every_step_of_a_replacement_one_run_is_whole(how, monkeypatch):
    monkeypatch.setattr("cadrisk.store.folder.software", dict)
    monkeypatch.setattr("cadrisk.store.folder._git_commit", str)

    def write(folder, edition):
        with claim(folder, "same") as draft:
            for name in ("report.html", "tables/a.csv", f"figures/{edition}.png"):
                put(draft / name, edition)
            write_manifest(draft, "run", "same", edition=edition)

    def failing(function, calls, step):
        def call(*arguments, **options):
            if next(calls) != step:
                return function(*arguments, **options)
            if how == "kill -9":
                os._exit(1)
            raise KeyboardInterrupt if how == "Ctrl-C" else OSError(errno.ENOSPC, "No space left")

        return call

    editions = set()
    for step in count():
        folder = Path(str(step))
        write(folder, "old")
        if not (child := os.fork()):
            try:
                calls = count()
                for name in ("replace", "unlink", "mkdir", "rmdir"):
                    setattr(os, name, failing(getattr(os, name), calls, step))
                write(folder, "new")
                os._exit(0 if next(calls) <= step else 1)
            finally:
                os._exit(1)
        is_undisturbed = os.waitpid(child, 0)[1] == 0
        assert (folder / "report.html").exists()
        edition = Run.open(folder).manifest["edition"]
        editions.add(edition)
        files = {name: text for name, text in contents(folder).items() if not name.startswith((".", "man"))}
        names = ("report.html", "tables/a.csv", f"figures/{edition}.png")
        assert files == dict.fromkeys(names, edition.encode())
        write(folder, "last")
        assert [path.name for path in folder.glob(".*")] == [".cadrisk.json"]
        if is_undisturbed:
            break
    assert editions == {"old", "new"}


def test_the_cache_counts_trims_and_clears_only_its_entries(monkeypatch):
    monkeypatch.setenv("CADRISK_CACHE_DIR", "cache")
    for name in ("notes.txt", "a" * 64, f"{'b' * 32}.part", "folder/fit.rds"):
        put(f"cache/fits/{name}", "mine" * 10_000)
    theirs = contents("cache")
    key = "c" * 64
    Path("cache/fits", key).write_bytes(hashlib.sha256(f"{key}fit".encode()).digest() + b"fit")  # of 0.1.0
    assert ": 1 entr" in cadrisk("cache").stdout
    assert run_file(patients(), *TINY, "engine.cache_gb=0.00002").status == 0
    assert theirs.items() < contents("cache").items()
    assert ": 0 entries" in cadrisk("cache", "clear").stdout
    Path("cache/compare.key").unlink()
    assert contents("cache") == theirs


@pytest.fixture
def predict(trained):
    patients(20, seed=5).to_csv("new.csv", index=False)
    return lambda output, run=trained / "run": cadrisk("predict", run, "new.csv", "-o", output)


@posix
def test_predict_replaces_no_file_that_it_did_not_write(predict, trained):
    shutil.copytree(trained / "run", "run")
    shutil.copy(trained / "cohort.csv", "cohort.csv")
    put("notes.csv", "id,risk\n1,high\n")
    Path("link.csv").symlink_to("notes.csv")
    predict("locked.csv")
    Path("locked.csv").chmod(0o444)
    before = contents()
    assert predict("cohort.csv").refused("cohort.csv", "trained on")
    assert predict("locked.csv").refused("locked.csv", "read-only")
    for output in ("run/predictions.csv", "run/patients.csv", "notes.csv", "link.csv"):
        assert predict(output, "run").refused(output)
    assert contents() == before


def test_predict_spares_a_cohort_that_was_its_own_output(predict, trained):
    assert cadrisk("predict", trained / "run", trained / "cohort.csv", "-o", "scored.csv").status == 0
    assert run_file("scored.csv", *TINY, "dataset.drop=[risk,call,flags]").status == 0
    Path("scored.csv").rename("moved.csv")
    assert predict("moved.csv", "run").refused("trained on")

    manifest = Run.open("run").manifest
    del manifest["input_sha256"]  # as in a run of 0.1.0, here seen from another working folder
    put("run/manifest.json", json.dumps(manifest))
    Path("study").mkdir()
    Path("moved.csv").rename("study/scored.csv")
    assert predict("study/scored.csv", "run").refused("trained on")


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize("place", [0, None], ids=["first", "last"])
def test_predict_spares_an_output_with_added_columns(predict, recorded, place):
    predict("risks.csv")
    if not recorded:
        Path(".risks.csv.cadrisk").unlink()
    table = read("risks.csv")
    table.insert(table.shape[1] if place is None else place, "phoned", "yes")
    table.to_csv("risks.csv", index=False)
    assert predict("risks.csv").refused("risks.csv")
    assert "phoned" in read("risks.csv")


@posix
@pytest.mark.parametrize("recorded", [True, False])
def test_predict_replaces_its_earlier_output_and_keeps_the_permissions(predict, recorded):
    predict("risks.csv")
    if not recorded:
        Path(".risks.csv.cadrisk").unlink()
    Path("risks.csv").chmod(0o640)
    Path("latest.csv").symlink_to("risks.csv")
    patients(7, seed=6).to_csv("new.csv", index=False)
    assert predict("latest.csv").status == predict("risks.csv").status == 0
    assert len(read("risks.csv")) == 7 and mode("risks.csv") == 0o640 and Path("latest.csv").is_symlink()


@posix
def test_risks_of_a_private_file_are_private(predict):
    predict("earlier.csv")
    Path("earlier.csv").chmod(0o644)
    Path("new.csv").chmod(0o600)
    assert predict("risks.csv").status == predict("earlier.csv").status == 0
    assert (mode("risks.csv"), mode("earlier.csv")) == (0o600, 0o640)


@contextmanager
def not_root():
    """Permissions do not bind root."""
    if os.getuid():
        yield
        return
    os.setresuid(NOBODY, NOBODY, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)


@posix
def test_a_read_only_folder_is_named_in_one_message(trained, monkeypatch):
    study = ("run", "dataset.path=cohort.csv", "dataset.target=cad", *TINY, "engine.cache=false")
    predict = ("predict", "run", "cohort.csv", "-o")
    with tempfile.TemporaryDirectory() as home:
        shutil.copytree(trained, home, dirs_exist_ok=True)
        monkeypatch.chdir(home)
        # Also imports what the commands need, which another user may be unable to read.
        assert cadrisk(*predict, "risks.csv").status == cadrisk("compare", "run", "-o", "all").status == 0
        Path("shelf").mkdir(0o555)
        Path(home).chmod(0o555)
        with not_root():
            results = {
                "error: shelf: ": cadrisk(*study, into="shelf"),
                "error: outputs: ": cadrisk(*study),
                "error: shelf/all: ": cadrisk("compare", "run", "-o", "shelf/all"),
                "error: shelf/risks.csv: ": cadrisk(*predict, "shelf/risks.csv"),
            }
        Path(home).chmod(0o700)
    for words, done in results.items():
        assert done.refused(words, "permissions")
