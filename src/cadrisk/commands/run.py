"""A study from start to finish: config, cohort, folds, engine, evaluation, analyses, report."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

import cadrisk
from cadrisk.analyses.common.registry import prepare
from cadrisk.cohort.cohort import Cohort
from cadrisk.commands.results import write_results
from cadrisk.commands.validate import validate_scores
from cadrisk.config.compose import Job, compose
from cadrisk.engine.fits import digest
from cadrisk.engine.pool import Pool
from cadrisk.engine.queue import Engine, Progress
from cadrisk.errors import counted
from cadrisk.evaluation.preflight import check_fit, check_models
from cadrisk.evaluation.refitter import Refitter
from cadrisk.evaluation.study import run_study
from cadrisk.explain.explainer import Explainer
from cadrisk.findings import Finding, Stop, log_warnings
from cadrisk.folds.schemes import Scheme, make_scheme
from cadrisk.report.build import build_report
from cadrisk.report.figures import Figures
from cadrisk.scores.cohort import cohort_for
from cadrisk.store.folder import claim, leave_findings, new_folder
from cadrisk.store.models import SavedModel, save_model
from cadrisk.store.runs import Run
from cadrisk.store.synthetic import synthetic_rows

log = logging.getLogger("cadrisk")


def run(
    *overrides: str,
    data: pd.DataFrame | None = None,
    study: str | Path | None = None,
    folder: str | Path | None = None,
) -> Run:
    """Run a study as `cadrisk run` does.

    Args:
        *overrides: Settings as on the command line, such as `"models=[logistic]"`.
        data: The patients, in place of `dataset.path`.
        study: A study file, on which the overrides go.
        folder: Where to write. By default, a new folder under `outputs/`.
    """
    settings = list(overrides)
    if data is not None:
        settings.insert(0, "dataset=file")
    if folder is not None:
        settings.append(f"hydra.run.dir={folder}")
    job = compose(settings, None if study is None else Path(study))
    with Pool() as pool:
        return run_job(job, overrides, pool, frame=data)


def run_job(
    job: Job,
    overrides: Sequence[str],
    pool: Pool,
    progress: Progress | None = None,
    frame: pd.DataFrame | None = None,
) -> Run:
    """`overrides` are recorded in the manifest, and `frame` takes the place of the dataset's file."""
    start = time.perf_counter()
    config = job.config
    if all(model.is_given for model in config.models.values()):
        return validate_scores(job, overrides, pool, frame)
    cohort, scheme = _checked(job, frame)
    analyses = {name: prepare(name, options, cohort) for name, options in config.analyses.items()}
    log.info(
        "%s: %s, %s", cohort.title, counted(len(cohort), "row"), counted(len(cohort.columns), "predictor")
    )
    log_warnings(cohort.findings)

    folder = job.folder or new_folder(config.name)
    identity = digest(config.model_dump(exclude={"engine"}), cohort.digest, cadrisk.__version__)
    with Engine(config.engine, pool, progress) as engine, claim(folder, identity) as draft:
        study = run_study(config, cohort, scheme, engine).measured(engine.errands)
        evaluated = time.perf_counter()
        refitter = Refitter(study, engine)
        saved, findings = _save_models(refitter, draft / "models")
        figures = Figures(engine.errands)
        title = f"Predicting {cohort.outcome.label}"
        means = [refitter, Explainer(refitter)]
        report = build_report(
            title, study, analyses, figures, means=means, saved=saved, more_findings=findings
        )
        log_warnings(report.findings[len(cohort.findings) :])
        timings = {"evaluation": evaluated - start, **report.seconds, "total": time.perf_counter() - start}
        write_results(
            draft,
            study,
            report,
            figures,
            kind="run",
            identity=identity,
            overrides=list(overrides),
            saved_models=[model.name for model in saved],
            timings={step: round(seconds, 3) for step, seconds in timings.items()},
            fits=engine.counts,
        )
    return Run.open(folder)


def _checked(job: Job, frame: pd.DataFrame | None) -> tuple[Cohort, Scheme]:
    """All that can go wrong before a fit. A check that stops the run leaves its findings."""
    config = job.config
    check_models(config)
    try:
        cohort = cohort_for(config, frame)
        scheme = make_scheme(config.validation, cohort, config.seed)
        check_fit(config, cohort, scheme)
    except Stop as stopped:
        leave_findings(job.folder or new_folder(config.name), stopped.findings)
        raise
    return cohort, scheme


def _save_models(refitter: Refitter, folder: Path) -> tuple[list[SavedModel], list[Finding]]:
    """The final models that could be saved, and what there is to say about saving them."""
    study = refitter.study
    if not study.config.save_models:
        return [], []
    cohort = study.cohort
    synthetic = synthetic_rows(cohort.X, cohort.columns)
    refitting = study.config.decision.model_dump() | {"random_state": study.config.seed}
    saved = []
    findings = []
    for name, label in study.labels.items():
        model = SavedModel(
            name=name,
            label=label,
            model=refitter.final_model(name),
            columns=cohort.columns,
            outcome=cohort.outcome,
            synthetic=synthetic,
            recipe=study.final[name].trained.recipe,
            refitting=refitting,
        ).narrowed()
        about_it = save_model(folder, model)
        findings += about_it
        if not any(finding.severity == "error" for finding in about_it):
            saved.append(model)
    return saved, findings
