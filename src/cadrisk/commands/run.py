"""A study from start to finish: config, cohort, folds, engine, predictions, analyses, report."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import cadrisk
from cadrisk.analyses.common.registry import prepare
from cadrisk.cohort.cohort import Cohort
from cadrisk.cohort.load import load_cohort
from cadrisk.config.compose import Job, compose
from cadrisk.engine.fits import digest
from cadrisk.engine.pool import Pool
from cadrisk.engine.queue import Engine, Progress
from cadrisk.errors import counted
from cadrisk.evaluation.evaluation import Development, Evaluation, evaluate
from cadrisk.evaluation.preflight import check_fit, check_models
from cadrisk.findings import Stop, log_warnings
from cadrisk.folds.schemes import make_scheme
from cadrisk.report.assemble import write_results
from cadrisk.report.page import Page
from cadrisk.store.folder import claim, leave_findings, new_folder, write_manifest
from cadrisk.store.models import keeps_rows, save_model
from cadrisk.store.patients import patients_table
from cadrisk.store.runs import Run
from cadrisk.store.tables import write_csv

log = logging.getLogger("cadrisk")


def run(
    *overrides: str,
    data: pd.DataFrame | None = None,
    study: str | Path | None = None,
    folder: str | Path | None = None,
) -> Run:
    """Run a study as `cadrisk run` does. `data` takes the place of `dataset.path`."""
    own = (
        ["dataset=file"] * (data is not None)
        + [*overrides]
        + [f"hydra.run.dir={folder}"] * (folder is not None)
    )
    with Pool() as pool:
        return run_job(compose(own, None if study is None else Path(study)), overrides, pool, frame=data)


def run_job(
    job: Job,
    overrides: Sequence[str],
    pool: Pool,
    progress: Progress | None = None,
    frame: pd.DataFrame | None = None,
) -> Run:
    config, start = job.config, time.perf_counter()
    check_models(config)
    try:
        cohort = load_cohort(config.dataset, frame, date_column=config.validation.date)
        scheme = make_scheme(config.validation, cohort, config.seed)
        check_fit(config, cohort, scheme)
    except Stop as stopped:
        leave_findings(job.folder or new_folder(config.name), stopped.findings)
        raise
    analyses = {name: prepare(name, options, cohort) for name, options in config.analyses.items()}
    log.info(
        "%s: %s, %s", cohort.title, counted(len(cohort), "row"), counted(len(cohort.columns), "predictor")
    )

    identity = digest(config.model_dump(exclude={"engine"}), cohort.digest, cadrisk.__version__)
    with (
        Engine(config.engine, pool, progress) as engine,
        claim(folder := job.folder or new_folder(config.name), identity) as draft,
    ):
        development = evaluate(config, cohort, scheme, engine)
        log_warnings(development.findings)
        fitted = time.perf_counter()
        keeping_rows = _save_models(development, draft) if config.save_models else None
        page = Page(draft, engine.local.submit if engine.local.count > 1 else None)
        seconds = write_results(
            development, analyses, page, f"Predicting {cohort.outcome.label}", keeping_rows
        )
        timings = {
            "evaluation": round(fitted - start, 3),
            **seconds,
            "total": round(time.perf_counter() - start, 3),
        }
        saved = list(development.predictions) if config.save_models else []
        finish(
            development,
            draft,
            "run",
            identity,
            overrides=list(overrides),
            saved_models=saved,
            timings=timings,
            fits=engine.counts,
        )
    return Run.open(folder)


def _save_models(development: Development, folder: Path) -> list[str]:
    """Returns the labels of the models that hold patients' rows."""
    keeping_rows = []
    for name, label in development.labels.items():
        model = development.final_model(name)
        keeping_rows += [label] * keeps_rows(model)
        save_model(folder / "models", name, label, model, development.cohort)
    return keeping_rows


def finish(evaluation: Evaluation, folder: Path, kind: str, identity: str, **content: Any) -> None:
    cohort = evaluation.cohort
    patients, salt = patients_table(cohort)
    write_csv(folder / "patients.csv", patients)
    write_manifest(
        folder,
        kind,
        identity,
        config=evaluation.config.model_dump(mode="json"),
        data={
            "title": cohort.title,
            "digest": cohort.digest,
            "cells": _cells_digest(cohort),
            "rows": len(cohort),
            "salt": salt,
        },
        labels=evaluation.labels,
        failures=[finding.message for finding in evaluation.findings if finding.severity == "error"],
        **content,
    )


def _cells_digest(cohort: Cohort) -> str:
    """The same for two runs on one table, whichever of its columns they used."""
    return digest(*(np.asarray(pd.util.hash_array(cells)) for cells in cohort.table.cells.values()))
