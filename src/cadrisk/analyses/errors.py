"""The patients that the first model gets wrong, beside those it gets right."""

import numpy as np

from cadrisk.analyses.common.displays import summary_table, which_question
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.evaluation.evaluation import Evaluation

_CONFIDENTLY_WRONG = 0.2  # the risk given to the true outcome


def analyse(evaluation: Evaluation) -> Section:
    (sample,) = evaluation.samples(evaluation.primary_repeats[:1])
    known = sample.take(sample.weights[:, 0] > 0)
    sick = known.y == 1
    called = known.predicted.call == 1
    groups = {
        "True positives": sick & called,
        "False negatives": sick & ~called,
        "False positives": ~sick & called,
        "True negatives": ~sick & ~called,
    }
    confidently_wrong = np.abs(known.risk - sick) > 1 - _CONFIDENTLY_WRONG
    text = [
        f"{evaluation.primary_label} misses {groups['False negatives'].sum():,} of {sick.sum():,} patients "
        f"with the outcome and flags {groups['False positives'].sum():,} of {(~sick).sum():,} without it. "
        f"In {confidently_wrong.sum():,} rows it was confidently wrong, giving the true outcome less than "
        f"{_CONFIDENTLY_WRONG:.0%}."
    ]
    table = summary_table(evaluation.cohort.take(known.predicted.rows), groups)
    exhibit = Exhibit("errors", "Characteristics by kind of call, in the first repeat.", table)
    return Section("Errors", text + which_question(evaluation), [exhibit])
