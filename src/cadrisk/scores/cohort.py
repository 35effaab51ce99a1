"""The cohort of a study with scores: without their own columns, and with a risk for every row."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.cohort.load import interpret, unless_stopped
from cadrisk.cohort.questions import extended
from cadrisk.cohort.times import check_horizon
from cadrisk.config.schema import Config
from cadrisk.errors import UserError, counted
from cadrisk.findings import Finding, stop
from cadrisk.reading.dataset import open_dataset
from cadrisk.reading.table import Table
from cadrisk.scores.given import given_inputs, own_column
from cadrisk.scores.inputs import read_inputs, used_by
from cadrisk.scores.models import published_in, risks_of, scores_in
from cadrisk.scores.published import SCORES
from cadrisk.words import in_words


def cohort_for(config: Config, frame: pd.DataFrame | None = None) -> Cohort:
    """The cohort that all of a config's models can be compared on. `frame` stands for the dataset's file."""
    dataset = config.dataset
    table = open_dataset(dataset, frame)
    own = _own_columns(config, table)
    if len(scores_in(config)) == len(config.models):
        # There is no other model to keep them from, and they may be all that describes the patients.
        dropped = tuple(name for name in dataset.drop if table.find(name) not in own)
        dataset = dataset.model_copy(update={"drop": dropped, "confirm": (*dataset.confirm, *own)})
        return with_risks(unless_stopped(interpret(table, dataset, is_learned_from=False)), config)

    confirmed = set(map(table.find, dataset.confirm))
    withheld = [name for name in own if name not in confirmed]
    cohort = unless_stopped(interpret(table, dataset, date_column=config.validation.date, withheld=withheld))
    findings = [
        Finding(
            "score_column",
            "info",
            name,
            f"'{name}' holds a given score, so it is no predictor for the other models. To make it one, "
            f"use {extended(dataset, 'confirm', [name])}.",
        )
        for name in withheld
    ]
    return with_risks(replace(cohort, findings=(*cohort.findings, *findings)), config)


def with_risks(cohort: Cohort, config: Config) -> Cohort:
    """With the `scores` of `config`, and without the rows that lack one, so that all models stay paired."""
    scores = scores_in(config)
    if scores and cohort.outcome.graded:
        raise UserError(
            f"models.{next(iter(scores))} gives one risk, and the outcome has {cohort.classes} grades. "
            "Say which of them mean disease with dataset.positive."
        )
    if not scores:
        return cohort
    cohort = replace(cohort, scores={name: risks_of(name, config, cohort) for name in scores})
    kept = np.ones(len(cohort), bool)
    flow = list(cohort.flow)
    findings = []
    for name, risks in cohort.scores.items():
        rows = np.isnan(risks)
        if (left_out := rows & kept).any():
            flow.append((f"Left out: no risk from {name}", int(left_out.sum())))
            findings.append(_about_unscored(name, left_out, cohort, config))
            kept &= ~rows
    if len(np.unique(cohort.y[kept])) < cohort.classes:
        told = " ".join(finding.message for finding in findings)
        raise stop("risk_missing", "", f"{told} The rest do not have both outcomes.")
    if kept.all():
        return replace(cohort, findings=(*cohort.findings, *_about_published(cohort, config)))
    cohort = cohort.take(kept)
    findings += _about_published(cohort, config)
    if cohort.times:
        findings += check_horizon(cohort.times, cohort.outcome, "patients with a risk")
    return unless_stopped(replace(cohort, flow=tuple(flow), findings=(*cohort.findings, *findings)))


def _own_columns(config: Config, table: Table) -> list[str]:
    formulas = [model.risk for model in config.models.values() if model.risk]
    names = [own_column(formula, table, config.dataset) for formula in formulas]
    return list(dict.fromkeys(filter(None, names)))


def _about_unscored(name: str, rows: Array, cohort: Cohort, config: Config) -> Finding:
    model = config.models[name]
    if model.score:
        inputs = read_inputs(cohort, config.dataset, [model.score])
    else:
        inputs = given_inputs(str(model.risk), cohort, config.dataset, key=f"models.{name}.risk")
    gaps = [key for key, values in inputs.items() if np.isnan(values[rows]).any()]
    reason = f"it lacks {' or '.join(gaps)}" if gaps else "its formula gives no number"
    message = (
        f"The score {name} gives no risk in {counted(rows.sum(), 'row')} ({rows.mean():.0%}), the first on "
        f"line {cohort.table.lines[rows][0]}, as {reason}. They are left out for every model."
    )
    return Finding("risk_missing", "warning", "", message)


def _about_published(cohort: Cohort, config: Config) -> list[Finding]:
    scores = published_in(config)
    mapping = config.dataset.pretest
    if not scores or not mapping:
        return []
    findings = []
    ages = np.floor(read_inputs(cohort, config.dataset, scores)["age"])
    for score in map(SCORES.__getitem__, scores):
        youngest, oldest = score.ages
        if outside := int(((ages < youngest) | (ages > oldest)).sum()):
            message = (
                f"The table of {score.label} does not cover the age in {counted(outside, 'row')}. "
                "Its nearest age band is used."
            )
            findings.append(Finding("age_outside_score", "warning", mapping.age, message))
    if assumed := [name for name in mapping.assume_absent if name in used_by(scores)]:
        message = (
            f"The published scores assume that nobody has {in_words(assumed)}, which lowers their risks."
        )
        findings.append(Finding("input_assumed", "warning", "", message))
    if cohort.times:
        message = "The published scores estimate disease that is present now, not an event during follow-up."
        findings.append(Finding("score_not_prognostic", "warning", "", message))
    return findings
