"""What a clinician should know before trusting the page: whom the model was built on, and how it did."""

from collections.abc import Iterator

import pandas as pd

from cadrisk.errors import counted
from cadrisk.outcomes.follow_up import QUESTIONS
from cadrisk.report.evidence import (
    HOW_TO_READ,
    INTERNAL,
    ONLY_INTERNAL,
    WHERE,
    Figure,
    about_calibration,
    alarms,
)
from cadrisk.store.models import SavedModel
from cadrisk.store.runs import Run
from cadrisk.words import in_words, with_interval


def title(saved: SavedModel) -> str:
    outcome = saved.outcome
    if outcome.graded:
        return f"Risk of {outcome.label}: {parts(saved)[1]} or worse"
    return f"Risk of {outcome.label}"


def subtitle(run: Run, saved: SavedModel) -> str:
    return f"{saved.label}, built on {_patients(run)} ({run.manifest['data']['title']})."


def parts(saved: SavedModel) -> list[str]:
    """The labels of the figures that stand below the risk."""
    if saved.outcome.graded:
        return [f"Grade {name}" if name.isdigit() else name for name in saved.outcome.names]
    if saved.outcome.horizon:
        times = [saved.outcome.horizon * part / QUESTIONS for part in range(1, QUESTIONS + 1)]
        return [f"Within {saved.outcome.as_people_say(time)}" for time in times]
    return []


def about(run: Run, saved: SavedModel) -> dict[str, list[str]]:
    """Headings, each with its sentences."""
    estimates = _estimates(run, saved)
    return {
        "Whom it was built on": list(_cohort(run)),
        "How it validated": list(_validation(run, saved, estimates)),
        "What the threshold means": list(_threshold(run, saved, estimates)),
    }


def cautions(run: Run, saved: SavedModel) -> Iterator[str]:
    """What nobody should have to scroll down for."""
    return alarms(_scheme(run), _figures(saved, _estimates(run, saved)))


def _scheme(run: Run) -> str:
    return run.manifest["config"]["validation"]["scheme"]


def _estimates(run: Run, saved: SavedModel) -> pd.DataFrame:
    metrics = run.metrics
    of_model = metrics[metrics["model"].astype(str) == saved.name]
    return of_model.set_index("metric")[["estimate", "low", "high"]]


def _figures(saved: SavedModel, estimates: pd.DataFrame) -> Figure:
    ending = "_grade_1" if saved.outcome.graded else ""
    return lambda metric: tuple(estimates.loc[metric + ending])


def _flow(run: Run) -> dict[str, int]:
    return dict(run.read("tables/patient_flow.csv").itertuples(index=False, name=None))


def _patients(run: Run) -> str:
    rows = run.manifest["data"]["rows"]
    patients = _flow(run)["Distinct patients"]
    if patients < rows:
        return f"{rows:,} records of {counted(patients, 'patient')}"
    return counted(patients, "patient")


def _cohort(run: Run) -> Iterator[str]:
    data = run.manifest["data"]
    dataset = run.manifest["config"]["dataset"]
    flow = _flow(run)
    yield f"{data['title']}: {_patients(run)}."
    outcomes = [
        f"“{step.removeprefix('Outcome: ')}” in {rows:,} ({rows / data['rows']:.0%})"
        for step, rows in flow.items()
        if step.startswith("Outcome: ")
    ]
    yield f"The outcome was {in_words(outcomes)}."
    yield from (f"{step} ({rows:,})." for step, rows in flow.items() if step.startswith("Left out"))
    yield from dataset["notes"]
    yield "The risks hold only for patients who are selected as these were."
    if dataset["credit"]:
        yield f"Data: {dataset['credit']}."


def _validation(run: Run, saved: SavedModel, estimates: pd.DataFrame) -> Iterator[str]:
    scheme = _scheme(run)
    figure = _figures(saved, estimates)
    yield f"{WHERE[scheme]}, its AUC is {with_interval(figure('roc_auc'))}."
    if saved.outcome.graded:
        kappa = with_interval(estimates.loc["quadratic_kappa"], lead="")
        yield f"Its likeliest grade agrees with the observed one with a quadratic kappa of {kappa}."
    yield from about_calibration(scheme, figure)
    yield HOW_TO_READ
    if scheme in INTERNAL:
        yield ONLY_INTERNAL


def _threshold(run: Run, saved: SavedModel, estimates: pd.DataFrame) -> Iterator[str]:
    threshold = saved.model.decision.threshold
    if threshold is None:
        return
    decision = run.manifest["config"]["decision"]
    origin = {
        "youden": "This best balances sensitivity and specificity, and is not a threshold for treatment.",
        "sensitivity": f"This was chosen to find {decision['sensitivity']:.0%} of patients with the outcome.",
    }.get(decision["threshold"], "The study's authors set this threshold.")

    def share(metric: str) -> str:
        return with_interval(estimates.loc[metric], ".0%", lead="")

    yield f"A risk of {threshold:.1%} or more is called positive. {origin}"
    yield (
        f"In validation, the call found {share('recall')} of patients with the outcome, "
        f"and cleared {share('specificity')} of those without."
    )
    yield (
        f"The share of positive calls that were right was {share('precision')}, and of negative calls "
        f"{share('npv')}."
    )
