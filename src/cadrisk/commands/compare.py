"""Finished runs side by side, with paired differences where they share patients and folds."""

from collections.abc import Sequence
from pathlib import Path

from cadrisk.engine.fits import digest
from cadrisk.errors import UserError
from cadrisk.reading.text import natural
from cadrisk.report.comparison import write_comparison
from cadrisk.store.drafts import DRAFT
from cadrisk.store.folder import claim, new_folder, write_manifest
from cadrisk.store.runs import Run


def compare(*runs: str | Path | Run, folder: str | Path | None = None) -> Run:
    """Compare runs in a folder with its own report.

    Args:
        runs: Finished runs, or sweeps, which stand for all their jobs.
        folder: Where to write. By default, a new folder under `outputs`.
    """
    compared = [job for given in runs for job in _runs_in(given)]
    if not compared:
        raise UserError("Name the runs, or the sweep, to compare.")
    folder = new_folder("comparison") if folder is None else Path(folder).expanduser()
    identity = digest([run.manifest["identity"] for run in compared])
    with claim(folder, identity) as draft:
        combine(compared, draft, identity)
    return Run.open(folder)


def combine(runs: list[Run], draft: Path, identity: str, *, failures: Sequence[str] = ()) -> None:
    """Write the comparison of `runs` into a claimed folder's `draft`. Its report lists `failures`."""
    failures = [*failures, *write_comparison(runs, draft, failures)]
    write_manifest(draft, "comparison", identity, runs=[str(run.folder) for run in runs], failures=failures)


def _runs_in(given: str | Path | Run) -> list[Run]:
    folder = given.folder if isinstance(given, Run) else Path(given).expanduser()
    if (folder / "manifest.json").exists() and (run := Run.open(folder)).manifest["kind"] != "comparison":
        return [run]
    jobs = [path.parent for path in folder.glob("*/manifest.json") if path.parent.name != DRAFT]
    jobs.sort(key=lambda job: natural(job.name))
    runs = [run for run in map(Run.open, jobs) if run.manifest["kind"] != "comparison"]
    if not runs:
        raise UserError(
            f"{folder} is neither a finished run nor a folder of them: there is no manifest.json of a run."
        )
    return runs
