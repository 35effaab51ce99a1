"""The sections that every report has, whichever analyses ran."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cadrisk.analyses.common.section import Exhibit, Section, interval
from cadrisk.evaluation.evaluation import Evaluation, Interval
from cadrisk.evaluation.records import folds_table, spread_table
from cadrisk.evaluation.study import Study
from cadrisk.findings import Finding, findings_table
from cadrisk.scores.wording import unlike_thresholds
from cadrisk.store.models import SavedModel
from cadrisk.words import in_words

_MODELS_ACROSS_A_PAGE = 4


def flow(evaluation: Evaluation) -> Section:
    cohort = evaluation.cohort
    steps = [*cohort.flow, ("Analysed", len(cohort))]
    steps += [(f"Outcome: {name}", int(mask.sum())) for name, mask in cohort.by_outcome.items()]
    steps += [("Distinct patients", cohort.patients), ("Rows tested", len(evaluation.tested))]
    table = pd.DataFrame(steps, columns=["step", "count"])
    return Section("Patient flow", [], [Exhibit("patient_flow", "From the file to the analysis.", table)])


def performance(evaluation: Evaluation) -> Section:
    metrics = list(dict.fromkeys(evaluation.metrics["metric"]))
    by_model = evaluation.metrics.set_index(["model", "metric"])
    models = list(evaluation.labels)
    caption = ["Performance in patients that the model had not seen, with 95% intervals."]
    caption += unlike_thresholds(evaluation.config, evaluation.labels)
    exhibits: list[Exhibit] = []
    for first in range(0, len(models), _MODELS_ACROSS_A_PAGE):
        columns: dict[str, object] = {"metric": metrics}
        for model in models[first : first + _MODELS_ACROSS_A_PAGE]:
            columns |= interval(evaluation.labels[model], by_model.loc[model].reindex(metrics).to_numpy().T)
        name = f"performance_{len(exhibits) + 1}" if exhibits else "performance"
        exhibits.append(Exhibit(name, " ".join(caption), pd.DataFrame(columns)))
    text = []
    if evaluation.cohort.times:
        text.append(
            f"These and all later results are at {evaluation.cohort.outcome.time_span()}, with weights that "
            "make up for censoring."
        )
    return Section("Performance", text, exhibits)


def published(evaluation: Evaluation) -> Section | None:
    paper = evaluation.config.published
    if not paper:
        return None
    rows = []
    for model, label in evaluation.labels.items():
        for metric, figure in paper.figures.get(model, {}).items():
            ours = evaluation.metric(model, metric)
            theirs = [*figure, np.nan, np.nan, np.nan][:3]
            row = {
                "model": label,
                "metric": metric,
                **interval("published", theirs),
                **interval("ours", ours),
            }
            rows.append(row | {"published_figure_is": position(figure, ours)})
    if not rows:
        return None
    text = [
        f"Study {paper.study}: {paper.source}. {paper.note}",
        "No seed or grid was chosen to approach these figures.",
    ]
    exhibit = Exhibit("published", "The published figures beside ours.", pd.DataFrame(rows))
    return Section("Beside the published study", text, [exhibit])


def position(figure: tuple[float, ...], ours: Interval) -> str:
    """Where a published figure lies."""
    if not figure:
        return "not reported"
    _, low, high = ours
    if figure[0] > high:
        return "above our interval"
    return "below our interval" if figure[0] < low else "within our interval"


def choices(study: Study) -> Section:
    text = ["Class counts are in the order of the outcome's classes, before and after resampling."]
    about_folds = "What each training set chose. The last row of a model is its final fit."
    exhibits = [
        Exhibit("folds", about_folds, folds_table(study), folded=True),
        Exhibit("fold_spread", "The spread of each metric over the folds.", spread_table(study), folded=True),
    ]
    return Section("Fold by fold", text, exhibits)


def usable_model(saved: Sequence[SavedModel]) -> Section:
    text = [
        "The final models are in the folder models/, each with its schema. The command cadrisk predict "
        "scores new patients: it imputes missing values as in training and says so, flags unseen levels "
        "and values far outside the training range, and refuses a column in another coding or unit."
    ]
    first = saved[0]
    if (threshold := first.model.decision.threshold) is not None:
        text.append(f"{first.label} calls a risk of {threshold:.3f} or more positive.")
    if keeping_rows := [one.label for one in saved if one.model.keeps_rows]:
        text.append(
            f"These models hold patients' rows, or may, and must be shared as data: {in_words(keeping_rows)}."
        )
    return Section("Using the model", text, [])


def data_checks(findings: Sequence[Finding]) -> Section:
    exhibit = Exhibit("data_checks", "What the checks found, and what was done.", findings_table(findings))
    return Section("Data checks", [], [exhibit])
