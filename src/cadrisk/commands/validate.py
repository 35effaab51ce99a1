"""External validation: the same evidence for a saved model, on other patients."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cadrisk.analyses.common.registry import needs_study, prepare
from cadrisk.cohort.cohort import Cohort
from cadrisk.cohort.load import interpret, unless_stopped
from cadrisk.cohort.outcome import as_in_training
from cadrisk.cohort.times import at_trained_horizon
from cadrisk.columns.mapping import apply_mapping
from cadrisk.commands.results import write_results
from cadrisk.config.compose import compose, dataset_settings
from cadrisk.config.dataset import DatasetConfig
from cadrisk.engine.fits import digest
from cadrisk.errors import UserError, counted
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.findings import Finding, log_warnings, stop
from cadrisk.reading.dataset import open_dataset
from cadrisk.report.build import build_report
from cadrisk.report.figures import Figures
from cadrisk.stats.sample import Predicted
from cadrisk.store.folder import claim, new_folder
from cadrisk.store.models import SavedModel, open_model
from cadrisk.store.patients import in_training
from cadrisk.store.runs import Run

# With one patient in a class, a bootstrap has nothing to vary.
_FEWEST_IN_A_CLASS = 2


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
        model: The model's name. By default, the run's first.
        folder: Where to write the report. By default, a new folder under `outputs/`.
    """
    source = Run.open(run)
    saved = open_model(source, model)
    dataset, cohort = _read_as_in_training(source, saved, data, overrides)
    cohort = _without_training_patients(cohort, source)
    log_warnings(cohort.findings)

    config = compose(["dataset=file", "models=[logistic]"]).config
    options: dict[str, Any] = {
        name: settings for name, settings in config.analyses.items() if not needs_study(name)
    }
    options["updating"] = {}
    config = config.model_copy(
        update={"name": "validation", "dataset": dataset, "models": {}, "analyses": options}
    )
    rows = np.arange(len(cohort))
    risks = saved.model.risks(cohort.X)
    predictions = {saved.name: [Predicted.of(rows, risks, saved.model.call(risks))]}
    evaluation = Evaluation(config, cohort, predictions, {saved.name: saved.label}, cohort.findings)
    analyses = {name: prepare(name, settings, cohort) for name, settings in options.items()}

    identity = digest(source.manifest["identity"], saved.name, cohort.digest)
    folder = new_folder("validation") if folder is None else Path(folder)
    with claim(folder, identity) as draft:
        figures = Figures()
        title = f"External validation: predicting {saved.outcome.label}"
        report = build_report(title, evaluation, analyses, figures)
        validates = source.manifest["identity"]
        write_results(
            draft, evaluation, report, figures, kind="validation", identity=identity, validates=validates
        )
    return Run.open(folder)


def _read_as_in_training(
    source: Run, saved: SavedModel, data: str | Path | pd.DataFrame, overrides: Sequence[str]
) -> tuple[DatasetConfig, Cohort]:
    """Read the predictors, the outcome, the centre and the patient as the training run did."""
    trained_on = source.manifest["config"]["dataset"]
    inherited = {key: trained_on[key] for key in ("target", "label", "count", "pretest")}
    inherited |= {key: trained_on.get(key) for key in ("time", "start")}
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
    table, columns = apply_mapping(table, saved.columns, dataset.columns)
    cohort = unless_stopped(interpret(table, dataset, columns))
    if cohort.classes != len(saved.outcome.classes):
        raise UserError(
            f"The model predicts {len(saved.outcome.classes)} classes "
            f"and the file's outcome has {cohort.classes}. "
            "Match them with dataset.grades or dataset.positive."
        )
    return dataset, cohort


def _without_training_patients(cohort: Cohort, source: Run) -> Cohort:
    known = in_training(cohort, source)
    if known is None:
        message = (
            "The predictors are too few to recognise patients of the training data, so none were left out."
        )
    elif known.any():
        message = f"Left out {counted(known.sum(), 'row')} of patients who were in the training data."
        flow = (*cohort.flow, ("Left out: in the training data", int(known.sum())))
        cohort = replace(cohort.take(~known), flow=flow)
    else:
        message = ""
    if np.bincount(cohort.y, minlength=cohort.classes).min() < _FEWEST_IN_A_CLASS:
        too_few = "Too few new patients of each outcome remain to validate the model."
        raise stop("too_few_events", "", f"{message} {too_few}".lstrip())
    if not message:
        return cohort
    return replace(cohort, findings=(*cohort.findings, Finding("training_overlap", "warning", "", message)))
