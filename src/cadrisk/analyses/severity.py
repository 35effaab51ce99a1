"""For graded outcomes: the confusion matrix, and calibration for each grade or worse."""

import pandas as pd

from cadrisk.analyses.common.displays import calibration_points, confusion, draw_calibration
from cadrisk.analyses.common.section import Exhibit, Section, intervals
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.stats.metrics import PER_GRADE


def analyse(evaluation: Evaluation) -> Section | None:
    if not evaluation.cohort.outcome.graded:
        return None
    questions = [f"Grade {name} or worse" for name in evaluation.cohort.outcome.names[1:]]
    repeats = evaluation.predictions[evaluation.primary]
    curves = pd.concat(
        calibration_points(evaluation, title, repeats, cut) for cut, title in enumerate(questions)
    )
    table = pd.DataFrame(
        {"model": label, "outcome": question}
        | intervals(PER_GRADE, [evaluation.metric(model, f"{m}_grade_{grade}") for m in PER_GRADE])
        for model, label in evaluation.labels.items()
        for grade, question in enumerate(questions, 1)
    )
    caption = f"{evaluation.labels[evaluation.primary]}: calibration for each grade or worse, with 95% bands."
    exhibits = [
        Exhibit("grades", "Discrimination and calibration for each grade or worse.", table),
        Exhibit("calibration_by_grade", caption, curves, draw_calibration),
        confusion(evaluation, "the likeliest grade against the observed one."),
    ]
    text = ["Quadratic kappa and the ranked probability score punish a miss by its distance in grades."]
    return Section("Severity", text, exhibits)
