"""What happens if patients under a threshold are sent home."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from cadrisk.analyses.common.displays import which_question
from cadrisk.analyses.common.groups import groups_by, usual_column
from cadrisk.analyses.common.section import Exhibit, Section, interval
from cadrisk.arrays import Array
from cadrisk.config.schema import Share
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.evaluation.study import Study
from cadrisk.folds.splits import inner_folds
from cadrisk.pipeline.decision import at_sensitivity
from cadrisk.stats.inference import ratio_of_shares
from cadrisk.stats.sample import Predicted, Sample

_FOLDS = 5


def analyse(evaluation: Evaluation, thresholds: list[Share], sensitivities: list[Share]) -> Section | None:
    learned = _thresholds_for(sensitivities, evaluation)
    rules = [f"Risk under {100 * threshold:g}%" for threshold in thresholds]
    limits = np.tile(thresholds, (len(evaluation.primary_repeats), len(evaluation.cohort), 1))
    if learned is not None:
        rules += [f"{100 * sensitivity:g}% sensitivity" for sensitivity in sensitivities]
        limits = np.concatenate([limits, learned], axis=2)
    if not rules:
        return None

    tables = [
        pd.DataFrame({"group": group, "rule": rules} | _consequences(evaluation, limits, mask))
        for group, mask in _groups(evaluation).items()
        if mask[evaluation.tested].any()
    ]
    caption = f"{evaluation.primary_label}: ruling out below a threshold, with 95% intervals."
    exhibits = [Exhibit("rule_out", caption, tables[0].drop(columns="group"))]
    if tables[1:]:
        exhibits.append(
            Exhibit("rule_out_by_sex", "The same thresholds by sex.", pd.concat(tables[1:]), folded=True)
        )
    text = [
        "Missed cases are those who are ruled out and have the outcome, per 1,000 patients assessed. A "
        "threshold for a sensitivity is chosen without the patients it is tried on, so they may fall short "
        "of it. Its mean is shown."
    ]
    return Section("Ruling out", text + which_question(evaluation), exhibits)


def _groups(evaluation: Evaluation) -> dict[str, Array]:
    cohort = evaluation.cohort
    groups = {"All": np.ones(len(cohort), bool)}
    if sex := usual_column(cohort, "sex"):
        label, levels = groups_by(cohort, sex, (), "analyses.rule_out")
        groups |= {f"{label}: {level}": mask for level, mask in levels.items()}
    return groups


def _thresholds_for(sensitivities: list[float], evaluation: Evaluation) -> Array | None:
    """By (repeat, row, sensitivity). None if the training sets have no out-of-fold risks to choose on."""
    thresholds = np.full(
        (len(evaluation.primary_repeats), len(evaluation.cohort), len(sensitivities)), np.nan
    )
    for repeat, chosen_on, tried_on in _choices(evaluation):
        if chosen_on is None:
            return None
        sample = evaluation.cohort.observed.within(chosen_on.rows).yes_no(chosen_on)
        thresholds[repeat, tried_on] = [at_sensitivity(sample, sensitivity) for sensitivity in sensitivities]
    return thresholds


def _choices(evaluation: Evaluation) -> Iterator[tuple[int, Predicted | None, Array]]:
    """A repeat, the risks to choose a threshold on, and the rows to try it on."""
    if isinstance(evaluation, Study) and evaluation.primary in evaluation.folds:
        for fold in evaluation.folds[evaluation.primary]:
            inner = fold.trained.inner
            risks = None if inner is None else Predicted.of(fold.split.train, fold.decision.risks(inner))
            yield fold.split.repeat, risks, fold.split.test
        return
    cohort = evaluation.cohort
    for repeat, fixed in enumerate(evaluation.primary_repeats):
        if min(cohort.observed.counts(fixed.rows)) < _FOLDS:
            yield repeat, None, fixed.rows
        for train, test in inner_folds(fixed.rows, cohort.y, cohort.patient, _FOLDS, evaluation.config.seed):
            yield repeat, fixed.take(np.isin(fixed.rows, train)), test


def _consequences(evaluation: Evaluation, limits: Array, mask: Array) -> dict[str, Array]:
    """The table's columns. `limits` are by (repeat, row, rule)."""
    samples = []
    thresholds = []
    for repeat, predicted in enumerate(evaluation.primary_repeats):
        for sample in evaluation.samples([predicted], within=mask):
            thresholds.append(limits[repeat, sample.predicted.rows])
            ruled_out = (sample.risk[:, None] < thresholds[-1]).astype(float)
            samples.append(Sample(sample.y, replace(sample.predicted, risks=ruled_out), sample.weights))
    overlooked, cleared, ruled_out, missed = np.split(evaluation.bootstrap.shares(_parts, samples).table, 4)
    found = 1 - overlooked[:, [0, 2, 1]]
    flagged = 1 - cleared[:, [0, 2, 1]]
    return {
        "threshold": np.vstack(thresholds).mean(axis=0),
        **interval("sensitivity", found.T),
        **interval("specificity", cleared.T),
        **interval("positive_likelihood_ratio", ratio_of_shares(found, flagged).T),
        **interval("negative_likelihood_ratio", ratio_of_shares(overlooked, cleared).T),
        **interval("share_ruled_out", ruled_out.T),
        **interval("missed_per_1000", 1000 * missed.T),
    }


def _parts(sample: Sample) -> tuple[Array, Array]:
    """Here `risks` marks who each rule rules out. They are shares of the sick, of the well, and of all."""
    marks = np.column_stack([sample.predicted.risks, np.ones(len(sample.y))])
    sick, well = np.split(
        np.hstack([marks * sample.y[:, None], marks * (1 - sample.y[:, None])]).T @ sample.weights, 2
    )
    everyone = sick + well
    tops = [sick[:-1], well[:-1], everyone[:-1], sick[:-1]]
    bottoms = np.repeat([sick[-1], well[-1], everyone[-1], everyone[-1]], len(marks.T) - 1, axis=0)
    return np.vstack(tops), bottoms
