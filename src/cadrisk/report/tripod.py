"""The TRIPOD+AI checklist: which items the report answers, where, and what is left to the author."""

from typing import NamedTuple

import pandas as pd

from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.evaluation.study import Study

ANSWERED = "answered"
PARTLY = "in part"
AUTHORS = "for the author"


class _Item(NamedTuple):
    number: str
    topic: str  # in our words
    needs: str = ""  # the sections that answer it together
    left: str = ""  # what the author must add even then
    of_development: bool = False


_ITEMS = (
    _Item("1–4", "Title, abstract, background and objectives"),
    _Item("5, 6", "Data sources, dates, setting, eligibility and treatments"),
    _Item("7", "Data preparation and quality checks", "findings methods"),
    _Item("8, 9", "How the outcome and the predictors were defined and assessed"),
    _Item("10", "Sample size", "sample_size", left="How the study's size was arrived at"),
    _Item("11", "Missing data", "methods characteristics"),
    _Item(
        "12a–c",
        "Partitioning, predictors, tuning and internal validation",
        "methods choices",
        of_development=True,
    ),
    _Item("12d, 23b", "Differences between centres", "centres"),
    _Item(
        "12e", "Measures and plots of performance", "performance discrimination calibration decision_curve"
    ),
    _Item("12f, 24", "Model updating", "updating"),
    _Item("12g", "How predictions were calculated", "methods"),
    _Item("13", "Class imbalance and recalibration", "methods", of_development=True),
    _Item("14", "Fairness", "subgroups", left="Which groups matter, and what was done about them"),
    _Item("15", "Model output and thresholds", "methods", left="The clinical reason for the threshold"),
    _Item(
        "16",
        "Differences between development and evaluation data",
        "case_mix",
        left="Those in setting and definitions",
    ),
    _Item("17–19", "Ethics, open science, and patient and public involvement"),
    _Item(
        "20a–b",
        "Patient flow and characteristics",
        "flow characteristics",
        left="Exclusions before the file was made",
    ),
    _Item("20c", "Characteristics beside the development data", "case_mix"),
    _Item("21", "Patients and events in each analysis", "flow"),
    _Item("22", "The full model, for others to apply", "model equation", of_development=True),
    _Item("23a", "Performance with intervals, also in subgroups", "performance subgroups"),
    _Item("25, 26", "Interpretation and limitations"),
    _Item("27a", "Missing or poor input when the model is used", "model", of_development=True),
    _Item("27b–c", "Users' expertise, and next steps"),
)
_IN_WORDS_ALONE = ("methods", "model")  # any other section answers nothing without an exhibit


def checklist(evaluation: Evaluation, sections: dict[str, Section]) -> Section:
    answering = {
        key: section for key, section in sections.items() if section.exhibits or key in _IN_WORDS_ALONE
    }
    rows = []
    for item in _ITEMS:
        needs = item.needs.split()
        if item.of_development and not isinstance(evaluation, Study):
            needs = []
        present = [key for key in needs if key in answering]
        left = item.left if present else ""
        if present and present != needs:
            left = f"Not in this report: {', '.join(key for key in needs if key not in present)}"
        elif "equation" in present and not _has_own_equation(evaluation, sections["equation"]):
            left = "The first model has no equation: publish its saved model or its calculator"
        status = PARTLY if left else ANSWERED
        where = "; ".join(sections[key].title for key in present)
        rows.append(
            (item.topic, item.number, status if present else AUTHORS, where or "For the author", left)
        )
    table = pd.DataFrame(rows, columns=["topic", "TRIPOD+AI item", "status", "where", "left_to_the_author"])
    return Section("TRIPOD+AI", [], [Exhibit("tripod", "Which items this report answers, and where.", table)])


def _has_own_equation(evaluation: Evaluation, section: Section) -> bool:
    return any(exhibit.name == f"equation_{evaluation.primary}" for exhibit in section.exhibits)
