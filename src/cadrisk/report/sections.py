"""The sections that every report has, whichever analyses ran."""

import numpy as np
import pandas as pd

from cadrisk.analyses.common.section import Exhibit, Section, in_words, interval
from cadrisk.evaluation.evaluation import Development, Evaluation
from cadrisk.evaluation.records import folds_table, spread_table
from cadrisk.findings import Finding, findings_table


def flow(evaluation: Evaluation) -> Section:
    cohort = evaluation.cohort
    steps = [*cohort.flow, ("Analysed", len(cohort))]
    steps += [
        (f"Outcome: {name}", int((cohort.y == at).sum())) for at, name in enumerate(cohort.outcome.names)
    ]
    steps += [("Distinct patients", cohort.patients), ("Rows tested", len(evaluation.tested))]
    table = pd.DataFrame(steps, columns=["step", "count"])
    return Section("Patient flow", [], [Exhibit("patient_flow", "From the file to the analysis.", table)])


def performance(evaluation: Evaluation) -> Section:
    metrics = list(dict.fromkeys(evaluation.metrics["metric"]))
    models, exhibits = list(evaluation.labels), []
    for at in range(0, len(models), 4):  # four models fit across a page
        table = pd.DataFrame({"metric": metrics})
        for model in models[at : at + 4]:
            own = (
                evaluation.metrics[evaluation.metrics["model"] == model].set_index("metric").reindex(metrics)
            )
            table = table.assign(
                **interval(evaluation.labels[model], own[["estimate", "low", "high"]].to_numpy().T)
            )
        caption = "Performance in patients that the model had not seen, with 95% intervals."
        exhibits.append(Exhibit(f"performance{f'_{at // 4 + 1}' * bool(at)}", caption, table))
    return Section("Performance", [], exhibits)


def published(evaluation: Evaluation) -> Section | None:
    if not (study := evaluation.config.published):
        return None
    rows = []
    for model in (model for model in study.figures if model in evaluation.predictions):
        for metric, figure in study.figures[model].items():
            ours = evaluation.metric(model, metric)
            rows.append(
                {"model": evaluation.labels[model], "metric": metric}
                | interval("published", [*figure, np.nan, np.nan, np.nan][:3])
                | interval("ours", ours)
                | {"published_figure_is": position(figure, ours)}
            )
    text = [
        f"Study {study.study}: {study.source}. {study.note}",
        "No seed or grid was chosen to approach these figures.",
    ]
    exhibit = Exhibit("published", "The published figures beside ours.", pd.DataFrame(rows))
    return Section("Beside the published study", text, [exhibit]) if rows else None


def position(figure: tuple[float, ...], ours: tuple[float, float, float]) -> str:
    if not figure:
        return "not reported"
    return f"{'above' if figure[0] > ours[2] else 'below' if figure[0] < ours[1] else 'within'} our interval"


def choices(development: Development) -> Section:
    folds, spread = folds_table(development), spread_table(development)
    text = ["Class counts are in the order of the outcome's classes, before and after resampling."]
    exhibits = [
        Exhibit(
            "folds",
            "What each training set chose. The last row of a model is its final fit.",
            folds,
            folded=True,
        ),
        Exhibit("fold_spread", "The spread of each metric over the folds.", spread, folded=True),
    ]
    return Section("Fold by fold", text, exhibits)


def usable_model(development: Development, keeping_rows: list[str]) -> Section:
    threshold = development.final[development.primary].decision.threshold
    text = [
        "The final models are in the folder models/, each with its "
        "schema. The command cadrisk predict scores new "
        "patients: it imputes missing values as in training, and flags unseen "
        "levels and values far outside the training range."
    ]
    if not development.cohort.outcome.graded:
        text.append(
            f"{development.labels[development.primary]} calls a risk of {threshold:.3f} or more positive."
        )
    if keeping_rows:
        text.append(
            "By their nature, these models hold patients' rows, and must "
            f"be shared as data: {in_words(keeping_rows)}."
        )
    return Section("Using the model", text, [])


def data_checks(findings: list[Finding]) -> Section:
    table = findings_table(findings)
    return Section(
        "Data checks", [], [Exhibit("data_checks", "What the checks found, and what was done.", table)]
    )
