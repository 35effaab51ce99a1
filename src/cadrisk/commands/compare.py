"""Finished runs side by side, with paired differences where they share patients and folds."""

from collections.abc import Sequence
from pathlib import Path

from cadrisk.engine.fits import digest
from cadrisk.errors import UserError
from cadrisk.reading.text import natural
from cadrisk.report.comparison import write_comparison
from cadrisk.store.folder import claim, new_folder, write_manifest
from cadrisk.store.runs import Run


def compare(*runs: str | Path | Run, folder: str | Path | None = None) -> Run:
    """Compare runs, or all the jobs of a sweep, in a new folder with its own report."""
    found = [job for given in runs for job in _runs_in(given)]
    if not found:
        raise UserError("Name the runs, or the sweep, to compare.")
    return combine(found, new_folder("comparison") if folder is None else Path(folder), [])


def combine(runs: list[Run], folder: Path, failures: Sequence[str], identity: str | None = None) -> Run:
    identity = identity or digest([run.manifest["identity"] for run in runs])
    with claim(folder, identity) as draft:
        failures = [*failures, *write_comparison(runs, draft, failures)]
        write_manifest(
            draft, "comparison", identity, runs=[str(run.folder) for run in runs], failures=failures
        )
    return Run.open(folder)


def _runs_in(given: str | Path | Run) -> list[Run]:
    folder = given.folder if isinstance(given, Run) else Path(given).expanduser()
    if (folder / "manifest.json").exists() and Run.open(folder).manifest["kind"] != "comparison":
        return [Run.open(folder)]
    jobs = sorted((path.parent for path in folder.glob("*/manifest.json")), key=lambda job: natural(job.name))
    runs = [run for run in map(Run.open, jobs) if run.manifest["kind"] != "comparison"]
    if not runs:
        raise UserError(
            f"{folder} is neither a finished run nor a folder of them: there is no manifest.json of a run."
        )
    return runs
