"""Choosing the kind of outcome."""

import pandas as pd

from cadrisk.arrays import Array
from cadrisk.outcomes.grades import Grades
from cadrisk.outcomes.observed import Observed
from cadrisk.outcomes.yes_no import YesNo

KINDS: dict[str, type[Observed]] = {"yes_no": YesNo, "grades": Grades}


def of_classes(y: Array, classes: int) -> Observed:
    """Outcomes that are ordered classes, numbered from 0 for the healthiest."""
    return YesNo(y) if classes == 2 else Grades(y, classes)


def read_back(predictions: pd.DataFrame) -> Observed:
    """The outcomes in some rows of a predictions.csv."""
    grades = len(predictions.filter(like="p_grade_").columns)
    return of_classes(predictions["outcome"].to_numpy(), grades or 2)
