"""An outcome of ordered grades. Its questions are "this grade or worse?"."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cadrisk.arrays import Array, to_probabilities, to_risks
from cadrisk.outcomes.observed import Observed
from cadrisk.stats.metrics import BINARY, GRADED, HIGHER, Metric, find_metric
from cadrisk.stats.sample import Predicted, Sample

PER_GRADE = ("roc_auc", "brier", "calibration_slope", "calibration_intercept", "observed_expected")


def _mean_auc(sample: Sample) -> Array:
    return np.mean([BINARY["roc_auc"].formula(question) for question in sample.or_worse], axis=0)


@dataclass(frozen=True, eq=False)
class Grades(Observed):
    grades: int

    kind = "grades"
    headline = ("quadratic_kappa", "ranked_probability_score")
    has_threshold = False
    takes_scores = False

    @property
    def questions(self) -> int:
        return self.grades - 1

    @property
    def classes(self) -> int:
        return self.grades

    @property
    def metrics(self) -> dict[str, Metric]:
        names = [f"{name}_grade_{grade}" for grade in range(1, self.grades) for name in PER_GRADE]
        return GRADED | {name: find_metric(name) for name in names}

    def tuning_metric(self, name: str) -> Metric:
        """F1 is the macro average, and ROC-AUC the mean over the questions."""
        if name == "roc_auc":
            return Metric("ROC-AUC", HIGHER, _mean_auc)
        return find_metric("macro_f1" if name == "f1" else name)

    def yes_no_name(self, metric: str) -> str:
        return f"{metric}_grade_1"

    def sample(self, predicted: Predicted) -> Sample:
        return Sample(self.y[predicted.rows], predicted, np.ones((len(predicted.rows), 1)))

    def plain_call(self, outputs: Array) -> Array:
        return to_probabilities(outputs).argmax(axis=1)

    @staticmethod
    def risk_columns(risks: Array) -> dict[str, Array]:
        by_grade = {f"p_grade_{grade}": values for grade, values in enumerate(to_probabilities(risks).T)}
        return {"risk": risks[:, 0], **by_grade}

    @staticmethod
    def risks_in(table: pd.DataFrame) -> Array:
        return to_risks(table.filter(like="p_grade_").to_numpy())
