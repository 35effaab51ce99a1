"""The predictors by outcome."""

import numpy as np

from cadrisk.analyses.common.displays import summary_table
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.evaluation.evaluation import Evaluation


def analyse(evaluation: Evaluation) -> Section:
    cohort = evaluation.cohort
    prefix = "Grade " if cohort.outcome.graded else "Outcome: "
    groups = {f"{prefix}{name}": mask for name, mask in cohort.by_outcome.items()}
    table = summary_table(cohort, {"All": np.ones(len(cohort), bool), **groups})
    caption = "Median (quartiles), or count (share of those with a value)."
    return Section("Characteristics", [], [Exhibit("characteristics", caption, table)])
