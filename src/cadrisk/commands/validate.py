"""External validation: the same evidence for a saved model or a score, on patients it has not seen."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import cadrisk
from cadrisk.analyses.common.registry import needs_study, prepare
from cadrisk.cohort.cohort import Cohort
from cadrisk.cohort.load import interpret, unless_stopped
from cadrisk.cohort.outcome import as_in_training
from cadrisk.cohort.times import at_trained_horizon
from cadrisk.columns.mapping import apply_mapping
from cadrisk.commands.results import write_results
from cadrisk.config.compose import Job, compose, dataset_settings
from cadrisk.config.dataset import DatasetConfig, Pretest
from cadrisk.config.overrides import split
from cadrisk.config.schema import Config
from cadrisk.engine.fits import digest
from cadrisk.engine.pool import Pool
from cadrisk.engine.queue import Engine
from cadrisk.errors import UserError, counted
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.evaluation.study import told_apart
from cadrisk.findings import Finding, Stop, log_warnings, stop
from cadrisk.reading.dataset import open_dataset
from cadrisk.reading.table import Table
from cadrisk.report.build import build_report
from cadrisk.report.figures import Figures
from cadrisk.scores.cohort import cohort_for, with_risks
from cadrisk.scores.models import check_scores, predict_scores
from cadrisk.scores.published import HISTORY
from cadrisk.stats.sample import Predicted
from cadrisk.store.folder import claim, leave_findings, new_folder
from cadrisk.store.models import SavedModel, open_model
from cadrisk.store.patients import in_training
from cadrisk.store.runs import Run

# With one patient in a class, a bootstrap has nothing to vary.
_FEWEST_IN_A_CLASS = 2
# The report on fewer rows is done before workers would have made up for their start.
_FEWEST_FOR_WORKERS = 10_000


def validate(
    run: str | Path | Run,
    data: str | Path | pd.DataFrame,
    *overrides: str,
    model: str | None = None,
    folder: str | Path | None = None,
) -> Run:
    """Test a run's saved model on another table.

    Args:
        run: A finished run, or its folder.
        data: The other patients: a file, or a DataFrame.
        *overrides: `dataset.*` settings for `data`, such as its outcome's name or a column's coding.
            `models=[esc_2024,given]` puts scores beside the saved model. `engine.workers` limits the cores.
        model: The model's name. By default, the run's first.
        folder: Where to write the report. By default, a new folder under `outputs/`.
    """
    source = Run.open(run)
    saved = open_model(source, model)
    about_scores = [one for one in overrides if split(one)[0].partition(".")[0] == "models"]
    about_workers = [one for one in overrides if split(one)[0] == "engine.workers"]
    about_data = [one for one in overrides if one not in (*about_scores, *about_workers)]
    dataset, cohort = _read_as_in_training(source, saved, data, about_data)
    config = _settings(about_scores, about_workers, dataset, source, saved)
    recognisable = _with_all_predictors(source, saved, data, about_data) if saved.offered else cohort
    cohort = _without_training_patients(with_risks(cohort, config), recognisable, source)
    log_warnings(cohort.findings)

    risks = saved.model.risks(cohort.X)
    predictions = {saved.name: [Predicted.of(np.arange(len(cohort)), risks, saved.model.call(risks))]}
    predictions |= predict_scores(config, cohort)
    labels = told_apart({saved.name: saved.label} | _labels(config))
    evaluation = Evaluation(config, cohort, predictions, labels, cohort.findings)
    validates = source.manifest["identity"]
    identity = digest(validates, saved.name, cohort.digest, *about_scores)
    folder = new_folder("validation") if folder is None else Path(folder)
    with Pool() as pool:
        return _report(evaluation, folder, identity, pool, means=[source], validates=validates)


def validate_scores(job: Job, overrides: Sequence[str], pool: Pool, frame: pd.DataFrame | None = None) -> Run:
    """Run a study whose models all learn nothing.

    Args:
        job: Its settings.
        overrides: As typed, for the manifest.
        pool: The workers for its report.
        frame: The patients, in place of the dataset's file.
    """
    config = _without_training(job.config)
    check_scores(config)
    try:
        cohort = cohort_for(config, frame)
        _require_both_outcomes(cohort)
    except Stop as stopped:
        leave_findings(job.folder or new_folder(config.name), stopped.findings)
        raise
    log_warnings(cohort.findings)
    predictions = predict_scores(config, cohort)
    evaluation = Evaluation(config, cohort, predictions, told_apart(_labels(config)), cohort.findings)
    identity = digest(config.model_dump(exclude={"engine"}), cohort.digest, cadrisk.__version__)
    folder = job.folder or new_folder(config.name)
    return _report(evaluation, folder, identity, pool, overrides=list(overrides))


def _report(
    evaluation: Evaluation,
    folder: Path,
    identity: str,
    pool: Pool,
    *,
    means: Sequence[object] = (),
    **more: Any,
) -> Run:
    """The analyses may ask for `means`. `identity` and `more` go into the manifest."""
    cohort = evaluation.cohort
    analyses = {name: prepare(name, options, cohort) for name, options in evaluation.config.analyses.items()}
    with _engine(evaluation, pool) as engine, claim(folder, identity) as draft:
        evaluation = evaluation.measured(engine.errands)
        figures = Figures(engine.errands)
        title = f"External validation: predicting {cohort.outcome.label}"
        report = build_report(title, evaluation, analyses, figures, means=means)
        write_results(draft, evaluation, report, figures, kind="validation", identity=identity, **more)
    return Run.open(folder)


def _engine(evaluation: Evaluation, pool: Pool) -> Engine:
    """Nothing is fitted, so it only lends its local workers."""
    settings = evaluation.config.engine
    workers = settings.workers if len(evaluation.cohort) >= _FEWEST_FOR_WORKERS else 1
    return Engine(settings.model_copy(update={"workers": workers, "cache": False, "scheduler": None}), pool)


def _labels(config: Config) -> dict[str, str]:
    return {name: model.label for name, model in config.models.items()}


def _without_training(config: Config) -> Config:
    """With the analyses that need only predictions, and then that of updating, unless there are none."""
    analyses = {name: options for name, options in config.analyses.items() if not needs_study(name)}
    if config.analyses:
        analyses.setdefault("updating", {})
    return config.model_copy(update={"analyses": analyses})


def _settings(
    about_scores: Sequence[str], others: Sequence[str], dataset: DatasetConfig, source: Run, saved: SavedModel
) -> Config:
    """Those of a validation. Its models are the scores that were asked for."""
    threshold = source.manifest["config"]["decision"]["threshold"]
    config = compose(["dataset=file", f"decision.threshold={threshold}", *about_scores, *others]).config
    scores = config.models if about_scores else {}
    for name, model in scores.items():
        if name == saved.name or not model.is_given:
            raise UserError(
                f"models: '{name}' is not a score to put beside the saved model. List given or published "
                "scores, as in models=[esc_2019], and choose the saved model with --model."
            )
    config = config.model_copy(update={"name": "validation", "dataset": dataset, "models": scores})
    check_scores(config)
    return _without_training(config)


def _read_as_in_training(
    source: Run, saved: SavedModel, data: str | Path | pd.DataFrame, overrides: Sequence[str]
) -> tuple[DatasetConfig, Cohort]:
    """Read the predictors, the outcome, the centre and the patient as the training run did."""
    trained_on = source.manifest["config"]["dataset"]
    inherited = {key: trained_on[key] for key in ("target", "label", "count", "pretest")}
    inherited |= {key: trained_on.get(key) for key in ("time", "start")}
    if trained_on.get("competing_column"):
        inherited |= {key: trained_on[key] for key in ("competing", "competing_column")}
    inherited["notes"] = "The model was developed on {rows:,} rows of {title}.".format(
        **source.manifest["data"]
    )
    if isinstance(data, pd.DataFrame):
        dataset = dataset_settings(overrides, inherited)
        table = open_dataset(dataset, data)
    else:
        dataset = dataset_settings(overrides, inherited | {"path": str(data)})
        table = open_dataset(dataset)

    for key in ("site", "patient_id"):
        if not getattr(dataset, key) and table.find(trained_on[key] or ""):
            dataset = dataset.model_copy(update={key: trained_on[key]})
    if dataset.target == trained_on["target"]:
        dataset = as_in_training(dataset, table, saved.outcome)
    dataset = at_trained_horizon(dataset, table, saved.outcome)
    if dataset.pretest and trained_on["pretest"]:
        pretest = _as_far_as_recorded(dataset.pretest, Pretest(**trained_on["pretest"]), table)
        dataset = dataset.model_copy(update={"pretest": pretest})
    table, columns = apply_mapping(table, saved.columns, dataset.columns)
    cohort = unless_stopped(interpret(table, dataset, columns))
    if cohort.classes != len(saved.outcome.classes):
        raise UserError(
            f"The model predicts {len(saved.outcome.classes)} classes "
            f"and the file's outcome has {cohort.classes}. "
            "Match them with dataset.grades or dataset.positive."
        )
    return dataset, cohort


def _as_far_as_recorded(mapping: Pretest, inherited: Pretest, table: Table) -> Pretest | None:
    """The mapping without the training file's columns that this table lacks, if any score is left."""
    inputs: dict[str, Any] = {}
    for name, source in mapping.mapped.items():
        before = inherited.mapped.get(name, {})
        if isinstance(source, str):
            if table.find(source) or source != before:
                inputs[name] = source
            continue
        gone = {column for column in source if column in before and not table.find(column)}
        is_restated = source != before
        if is_restated or not gone:
            inputs[name] = {column: levels for column, levels in source.items() if column not in gone}
    if not inputs.keys() >= set(HISTORY):
        return None
    return Pretest(**inputs, assume_absent=mapping.assume_absent)


def _with_all_predictors(
    source: Run, saved: SavedModel, data: str | Path | pd.DataFrame, overrides: Sequence[str]
) -> Cohort | None:
    """The same rows with the predictors that a short model left out too, if the table has them."""
    try:
        _, cohort = _read_as_in_training(source, replace(saved, columns=saved.offered), data, overrides)
    except UserError:
        return None
    return None if np.isnan(cohort.X).all(axis=0).any() else cohort


def _without_training_patients(cohort: Cohort, recognisable: Cohort | None, source: Run) -> Cohort:
    """`recognisable` has all of the run's predictors, by which it knows its patients."""
    known = None
    if recognisable is not None and (among_all := in_training(recognisable, source)) is not None:
        known = np.isin(cohort.rows, recognisable.rows[among_all])
    if recognisable is None:
        message = (
            "Patients of the training data are recognised by all of the run's predictors, and some that the "
            "model does not use are absent or unreadable here. So cadrisk cannot tell, and left none out."
        )
    elif known is None:
        message = (
            "The predictors are too few to recognise patients of the training data, so none were left out."
        )
    elif known.any():
        message = f"Left out {counted(known.sum(), 'row')} of patients who were in the training data."
        flow = (*cohort.flow, ("Left out: in the training data", int(known.sum())))
        cohort = replace(cohort.take(~known), flow=flow)
    else:
        message = ""
    _require_both_outcomes(cohort, after=message)
    if not message:
        return cohort
    return replace(cohort, findings=(*cohort.findings, Finding("training_overlap", "warning", "", message)))


def _require_both_outcomes(cohort: Cohort, *, after: str = "") -> None:
    """`after` says who has just been left out."""
    if np.bincount(cohort.y, minlength=cohort.classes).min() < _FEWEST_IN_A_CLASS:
        too_few = "Too few new patients of each outcome remain to validate the model."
        raise stop("too_few_events", "", f"{after} {too_few}".lstrip())
