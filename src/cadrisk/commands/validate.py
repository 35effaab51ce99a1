"""External validation: the same evidence for a saved model, on other patients."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cadrisk.analyses.common.registry import needs_development, prepare
from cadrisk.cohort.cohort import Cohort
from cadrisk.cohort.load import interpret, unless_stopped
from cadrisk.commands.run import finish
from cadrisk.config.compose import compose, dataset_settings
from cadrisk.config.dataset import DatasetConfig
from cadrisk.engine.fits import digest
from cadrisk.errors import UserError, counted
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.findings import Finding, log_warnings, stop
from cadrisk.reading.dataset import open_dataset
from cadrisk.reading.table import Table
from cadrisk.reading.text import level_keys
from cadrisk.report.assemble import write_results
from cadrisk.report.page import Page
from cadrisk.stats.sample import Predicted
from cadrisk.store.folder import claim, new_folder
from cadrisk.store.models import SavedModel, open_model
from cadrisk.store.patients import fingerprints
from cadrisk.store.runs import Run


def validate(
    run: str | Path | Run,
    data: str | Path | pd.DataFrame,
    *overrides: str,
    model: str | None = None,
    folder: str | Path | None = None,
) -> Run:
    """Test a run's saved model on another table. `overrides` are `dataset.*` settings for that table."""
    source = Run.open(run)
    saved, trained_on = open_model(source, model), source.manifest["config"]["dataset"]
    frame = data if isinstance(data, pd.DataFrame) else None
    base: dict[str, Any] = {key: trained_on[key] for key in ("target", "label", "count", "pretest")}
    origin = "The model was developed on {rows:,} rows of {title}.".format(**source.manifest["data"])
    dataset = dataset_settings(
        overrides, base | {"notes": origin, "path": None if frame is not None else str(data)}
    )
    table = open_dataset(dataset, frame)
    dataset = _as_in_training(dataset, table, saved, trained_on)
    cohort = unless_stopped(interpret(table, dataset, saved.columns))
    if cohort.classes != len(saved.outcome.classes):
        raise UserError(
            f"The model predicts {len(saved.outcome.classes)} classes "
            f"and the file's outcome has {cohort.classes}. "
            "Match them with dataset.grades or dataset.positive."
        )
    cohort = _without_training_patients(cohort, source)

    log_warnings(cohort.findings)

    config = compose(["dataset=file", "models=[logistic]"]).config
    options: dict[str, Any] = {
        name: own for name, own in config.analyses.items() if not needs_development(name)
    } | {"updating": {}}
    config = config.model_copy(
        update={"name": "validation", "dataset": dataset, "models": {}, "analyses": options}
    )
    risks, rows = saved.model.risks(cohort.X), np.arange(len(cohort))
    predictions = {saved.name: [Predicted(rows, rows * 0, risks, saved.model.decision_.call(risks))]}
    evaluation = Evaluation(config, cohort, predictions, {saved.name: saved.label}, list(cohort.findings))
    analyses = {name: prepare(name, own, cohort) for name, own in options.items()}

    identity = digest(source.manifest["identity"], saved.name, cohort.digest)
    with claim(folder := new_folder("validation") if folder is None else Path(folder), identity) as draft:
        write_results(
            evaluation, analyses, Page(draft), f"External validation: predicting {saved.outcome.label}"
        )
        finish(evaluation, draft, "validation", identity, validates=source.manifest["identity"])
    return Run.open(folder)


def _as_in_training(
    dataset: DatasetConfig, table: Table, saved: SavedModel, trained_on: dict[str, Any]
) -> DatasetConfig:
    """Read the outcome, the centre and the patient as the training run did, where this file allows."""
    update: dict[str, Any] = {
        key: trained_on[key]
        for key in ("site", "patient_id")
        if not getattr(dataset, key) and table.find(trained_on[key] or "")
    }
    if dataset.target == trained_on["target"] and not (dataset.positive or dataset.grades or dataset.count):
        cells = table.distinct(table.require(str(dataset.target), "the outcome; name another with --target"))[
            1
        ]
        present = set(level_keys(cells)) - {None}
        spelled = [[{"no": "0", "yes": "1"}.get(v, v) for v in values] for values in saved.outcome.classes]
        grades = tuple(
            tuple(str(k) for k in level_keys(values, like=cells) if k in present) for values in spelled
        )
        if all(grades) and present == {key for values in grades for key in values}:
            update["grades"] = grades
    return dataset.model_copy(update=update)


def _without_training_patients(cohort: Cohort, source: Run) -> Cohort:
    known = source.read("patients.csv")["fingerprint"].dropna()
    if known.empty:
        message = (
            "The predictors are too few to recognise patients of the training data, so none were left out."
        )
        return replace(
            cohort, findings=(*cohort.findings, Finding("training_overlap", "warning", "", message))
        )
    seen = pd.Series(fingerprints(cohort.X, source.manifest["data"]["salt"])).isin(known).to_numpy()
    seen = np.isin(cohort.patient, cohort.patient[seen])
    message = f"Left out {counted(seen.sum(), 'row')} of patients who were in the training data."
    if np.bincount(cohort.y[~seen], minlength=cohort.classes).min() < 2:
        lead = f"{message} " * bool(seen.any())
        raise stop(
            "too_few_events", "", f"{lead}Too few new patients of each outcome remain to validate the model."
        )
    if not seen.any():
        return cohort
    findings = (*cohort.findings, Finding("training_overlap", "warning", "", message))
    return replace(
        cohort.take(~seen),
        flow=(*cohort.flow, ("Left out: in the training data", int(seen.sum()))),
        findings=findings,
    )
