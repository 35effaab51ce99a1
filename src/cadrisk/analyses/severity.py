"""For graded outcomes: the confusion matrix, and calibration for each grade or worse."""

import pandas as pd

from cadrisk.analyses.common.displays import calibration_points, confusion
from cadrisk.analyses.common.section import Exhibit, Section, intervals
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.outcomes.grades import PER_GRADE, Grades
from cadrisk.plots import performance


def analyse(evaluation: Evaluation) -> Section | None:
    if not isinstance(evaluation.observed, Grades):
        return None
    titles = [f"Grade {name} or worse" for name in evaluation.cohort.outcome.names[1:]]
    curves = pd.concat(
        calibration_points(evaluation, title, evaluation.primary_repeats, question)
        for question, title in enumerate(titles)
    )
    table = pd.DataFrame(
        {"model": label, "outcome": title}
        | intervals(PER_GRADE, [evaluation.metric(model, f"{metric}_grade_{grade}") for metric in PER_GRADE])
        for model, label in evaluation.labels.items()
        for grade, title in enumerate(titles, 1)
    )
    caption = f"{evaluation.primary_label}: calibration for each grade or worse, with 95% bands."
    exhibits = [
        Exhibit("grades", "Discrimination and calibration for each grade or worse.", table),
        Exhibit("calibration_by_grade", caption, curves, performance.calibration),
        confusion(evaluation, "the likeliest grade against the observed one."),
    ]
    text = ["Quadratic kappa and the ranked probability score punish a miss by its distance in grades."]
    return Section("Severity", text, exhibits)
