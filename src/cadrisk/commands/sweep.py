"""Several runs from one command, here or through one of Hydra's launchers, and their combined report."""

import logging
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import hydra

from cadrisk.commands.compare import combine
from cadrisk.commands.run import run_job
from cadrisk.config import overrides as grammar
from cadrisk.config.compose import compose
from cadrisk.engine.fits import digest
from cadrisk.engine.pool import Pool
from cadrisk.engine.queue import Progress
from cadrisk.errors import UserError
from cadrisk.store.folder import new_folder
from cadrisk.store.runs import Run

log = logging.getLogger("cadrisk")


def sweep(
    overrides: Sequence[str],
    study: Path | None,
    config_dir: Path | None,
    pool: Pool,
    progress: Progress | None,
) -> Run:
    for_hydra = {
        key: value for key, value in map(grammar.split, overrides) if key.startswith(("hydra.", "hydra/"))
    }
    typed = grammar.expand([o for o in overrides if grammar.split(o)[0] not in for_hydra])
    jobs = [compose(own, study, config_dir) for own in typed]  # a mistyped key stops the sweep before any fit
    folders = [
        grammar.parse(key, for_hydra.pop(key))
        for key in ("hydra.sweep.dir", "hydra.run.dir")
        if key in for_hydra
    ]
    folder = Path(folders[0]).expanduser() if folders else new_folder(f"{jobs[0].config.name}_sweep")
    jobs = [replace(job, folder=folder.resolve() / str(number)) for number, job in enumerate(jobs)]

    def attempt(number: int, pool: Pool, progress: Progress | None = None) -> str | None:
        """The reason, if the job failed."""
        log.info("Job %d (of 0 to %d): %s", number, len(jobs) - 1, " ".join(typed[number]))
        try:
            run_job(jobs[number], typed[number], pool, progress)
        except Exception as error:  # one job must not cost the others their results
            return str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
        return None

    if for_hydra:
        errors = _launch(attempt, len(jobs), for_hydra, folder)
    else:
        errors = [attempt(number, pool, progress) for number in range(len(jobs))]
    failures = [f"Job {n} ({' '.join(typed[n])}) failed: {error}" for n, error in enumerate(errors) if error]
    runs = [Run.open(str(job.folder)) for job, error in zip(jobs, errors, strict=True) if not error]
    if not runs:
        raise UserError(failures[0])
    failures += [f"Job {run.folder.name}: {failure}" for run in runs for failure in run.failures]
    return combine(
        runs, folder, failures, digest([job.config.model_dump(exclude={"engine"}) for job in jobs])
    )


def _launch(
    attempt: Callable[[int, Pool], str | None], count: int, settings: dict[str, str], folder: Path
) -> list[str | None]:
    """The configs are composed already, so Hydra's launcher is handed only the job numbers."""
    notes = folder.resolve() / ".launcher"

    def task(config: Any) -> None:
        with Pool() as pool:
            (notes / f"{config.job}.txt").write_text(attempt(config.job, pool) or "", "utf-8")

    for stale in notes.glob("*.txt"):
        stale.unlink()
    own = [f"hydra.sweep.dir='{notes.as_posix()}'", "hydra.output_subdir=null", f"+job=range({count})"]
    arguments, sys.argv = (
        sys.argv,
        ["cadrisk", "--multirun", *own, *(f"{k}={v}" for k, v in settings.items())],
    )
    try:
        hydra.main(version_base="1.3", config_path=None)(task)()
    except SystemExit:  # Hydra has printed why; the jobs that finished still count
        if not notes.is_dir():
            raise UserError(
                "The launcher could not start. Submitit needs: pip install '.[cluster]'"
            ) from None
    finally:
        sys.argv = arguments
    files = [notes / f"{number}.txt" for number in range(count)]
    return [(file.read_text("utf-8") or None) if file.exists() else "it did not finish" for file in files]
