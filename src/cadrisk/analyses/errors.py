"""The patients that the first model gets wrong, beside those it gets right."""

import numpy as np

from cadrisk.analyses.common.displays import of_any_grade, summary_table
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.evaluation.evaluation import Evaluation


def analyse(evaluation: Evaluation) -> Section:
    predicted = evaluation.predictions[evaluation.primary][0]
    tested = evaluation.cohort.take(predicted.rows)
    sick, called = tested.y > 0, predicted.call > 0
    groups = {
        "True positives": sick & called,
        "False negatives": sick & ~called,
        "False positives": ~sick & called,
        "True negatives": ~sick & ~called,
    }
    sure = np.abs(predicted.risks[:, 0] - sick) > 0.8
    text = [
        f"{evaluation.labels[evaluation.primary]} misses "
        f"{(sick & ~called).sum():,} of {sick.sum():,} patients with "
        f"the disease and flags {(~sick & called).sum():,} of "
        f"{(~sick).sum():,} without it. In {sure.sum():,} rows "
        "it was confidently wrong, giving the true outcome less than 20%."
    ]
    exhibit = Exhibit(
        "errors", "Characteristics by kind of call, in the first repeat.", summary_table(tested, groups)
    )
    return Section("Errors", text + of_any_grade(evaluation), [exhibit])
