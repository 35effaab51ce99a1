"""Choosing the kind of outcome."""

from dataclasses import replace

import pandas as pd

from cadrisk.arrays import Array
from cadrisk.outcomes.follow_up import FollowUp
from cadrisk.outcomes.grades import Grades
from cadrisk.outcomes.observed import Observed
from cadrisk.outcomes.yes_no import YesNo

KINDS: dict[str, type[Observed]] = {"yes_no": YesNo, "grades": Grades, "follow_up": FollowUp}


def of_classes(y: Array, classes: int) -> Observed:
    """Outcomes that are ordered classes, numbered from 0 for the healthiest."""
    return YesNo(y) if classes == 2 else Grades(y, classes)


def read_back(predictions: pd.DataFrame, horizon: float | None) -> Observed:
    """The outcomes in some rows of a predictions.csv."""
    outcomes = predictions["outcome"].to_numpy()
    if horizon:
        followed = FollowUp.of(predictions["time"].to_numpy(float), outcomes, horizon)
        return replace(followed, known_weights=predictions["weight"].to_numpy(float))
    grades = len(predictions.filter(like="p_grade_").columns)
    return of_classes(outcomes, grades or 2)
