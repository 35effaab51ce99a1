"""Several runs from one command, here or through one of Hydra's launchers, and their combined report."""

import logging
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import hydra
import psutil
from hydra.core.override_parser.types import Quote, QuotedString

from cadrisk.commands.compare import combine
from cadrisk.commands.run import run_job
from cadrisk.config.catalogue import Catalogue
from cadrisk.config.compose import compose
from cadrisk.config.overrides import FOLDER_KEYS, split
from cadrisk.config.sweeps import expand
from cadrisk.engine.fits import digest
from cadrisk.engine.pool import Pool
from cadrisk.engine.queue import Progress
from cadrisk.errors import UserError
from cadrisk.store.folder import claim, new_folder
from cadrisk.store.runs import Run

log = logging.getLogger("cadrisk")


def sweep(
    overrides: Sequence[str],
    study: Path | None,
    config_dir: Path | None,
    pool: Pool,
    progress: Progress | None,
) -> Run:
    """Run every combination of the values in `overrides`, and compare the jobs that finish.

    Args:
        overrides: The command line's settings. Those of Hydra's launcher send the jobs through it.
        study: A study file, under the overrides.
        config_dir: The user's own experiments and models.
        pool: The workers of jobs that run here.
        progress: Told how far each of those has come.
    """
    for_launcher = [override for override in overrides if _is_for_launcher(override)]
    for_jobs = [override for override in overrides if override not in for_launcher]
    combinations = expand(for_jobs, Catalogue(config_dir))
    # A mistyped key stops the sweep before any fit.
    jobs = [compose(combination, study, config_dir, in_sweep=True) for combination in combinations]
    typed = [_without_folders(combination) for combination in combinations]
    folder = jobs[0].folder or new_folder(f"{jobs[0].config.name}_sweep")
    jobs = [replace(job, folder=folder.resolve() / str(number)) for number, job in enumerate(jobs)]

    def attempt(number: int, pool: Pool, progress: Progress | None = None) -> str | None:
        """The reason, if the job failed."""
        log.info("Job %d (of 0 to %d): %s", number, len(jobs) - 1, " ".join(typed[number]))
        try:
            run_job(jobs[number], typed[number], pool, progress)
        except UserError as error:
            return str(error)
        except Exception as error:  # one job must not cost the others their results
            return f"{type(error).__name__}: {error}"
        return None

    identity = digest([job.config.model_dump(exclude={"engine"}) for job in jobs])
    with claim(folder, identity) as draft:
        if for_launcher:
            errors = _launch(attempt, len(jobs), for_launcher, folder)
        else:
            errors = [attempt(number, pool, progress) for number in range(len(jobs))]
        runs = []
        failures = []
        for number, error in enumerate(errors):
            if error:
                failures.append(f"Job {number} ({' '.join(typed[number])}) failed: {error}")
            else:
                runs.append(Run.open(str(jobs[number].folder)))
        if not runs:
            raise UserError(failures[0])
        failures += [f"Job {run.folder.name}: {failure}" for run in runs for failure in run.failures]
        combine(runs, draft, identity, failures=failures)
    return Run.open(folder)


def _is_for_launcher(override: str) -> bool:
    return split(override)[0].startswith(("hydra/launcher", "hydra.launcher."))


def _without_folders(overrides: list[str]) -> list[str]:
    return [override for override in overrides if split(override)[0] not in FOLDER_KEYS]


def _launch(
    attempt: Callable[[int, Pool], str | None], count: int, overrides: list[str], folder: Path
) -> list[str | None]:
    """The configs are composed already, so Hydra's launcher is handed only the job numbers."""
    launches = folder.resolve() / ".launcher"
    launches.mkdir(exist_ok=True)
    notes = Path(tempfile.mkdtemp(dir=launches))  # new, so that nothing in it is stale or someone else's

    def task(config: Any) -> None:
        with Pool() as pool:
            (notes / f"{config.job}.txt").write_text(attempt(config.job, pool) or "", "utf-8")

    quoted_notes = QuotedString(notes.as_posix(), Quote.single).with_quotes()
    arguments = [f"hydra.sweep.dir={quoted_notes}", "hydra.output_subdir=null", f"+job=range({count})"]
    try:
        with _hydra_command_line(["--multirun", *arguments, *overrides]):
            hydra.main(version_base="1.3", config_path=None)(task)()
    except Exception as error:  # the launcher gives up at the first job that dies
        log.debug("The launcher stopped", exc_info=True)
        if not _wait_for_submitit(notes, dict(map(split, overrides))) and not any(notes.glob("*.txt")):
            reason = str(error).strip().partition("\n")[0]
            raise UserError(
                f"The launcher could not start ({reason}). Submitit needs: pip install '.[cluster]'"
            ) from error
    return [_error_in(notes / f"{number}.txt") for number in range(count)]


@contextmanager
def _hydra_command_line(arguments: list[str]) -> Iterator[None]:
    """Hydra reads `arguments` as the program's, and raises its errors in place of ending the process."""
    our_arguments = sys.argv
    sys.argv = ["cadrisk", *arguments]
    os.environ["HYDRA_FULL_ERROR"] = "1"
    try:
        yield
    finally:
        sys.argv = our_arguments
        del os.environ["HYDRA_FULL_ERROR"]


def _wait_for_submitit(notes: Path, settings: dict[str, str]) -> bool:
    """Wait until every job has ended, one way or another. False if none was submitted."""
    job_folder = settings.get("hydra.launcher.submitit_folder", str(notes / ".submitit" / "%j"))
    submitted = Path(job_folder.partition("%j")[0]).rglob("*_submitted.pkl")
    job_ids = {path.name.removesuffix("_submitted.pkl") for path in submitted}
    if not job_ids:
        return False
    if settings.get("hydra/launcher") == "submitit_local":  # where a job's id is that of its process
        psutil.wait_procs([child for child in psutil.Process().children() if str(child.pid) in job_ids])
    else:
        from submitit import SlurmJob

        for job_id in job_ids:
            SlurmJob(job_folder, job_id).wait()
    return True


def _error_in(note: Path) -> str | None:
    if not note.exists():
        return f"it did not finish. The launcher's logs are in {note.parent}."
    return note.read_text("utf-8") or None
