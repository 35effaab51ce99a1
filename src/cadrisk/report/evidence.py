"""What a validation is able to show about a model."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from cadrisk.evaluation.evaluation import Evaluation, Interval
from cadrisk.evaluation.study import Study
from cadrisk.words import with_interval

Figure = Callable[[str], Interval]  # a model's yes/no metric, by name

HOW_TO_READ = (
    "An AUC of 0.5 is a coin toss, and 1 is perfect. The calibration slope and observed:expected are 1 when "
    "the risks can be taken at face value."
)
ONLY_INTERNAL = "This validation is internal. Models usually do less well in another hospital."
WHERE = {
    "nested": "In cross-validation",
    "holdout": "In held-out patients",
    "by_site": "Pooled over the centres left out, which mixes their prevalences",
    "temporal": "In patients seen after the training period",
    "external": "In these patients",
}
INTERNAL = ("nested", "holdout")
# With a weaker signal, what the folds' models learn by chance runs against their test patients. The slope
# then comes out far too low, whatever the final model's is.
_CLEAR_AUC = 0.6


class _Miscalibration(NamedTuple):
    tolerated: float  # around 1; a large cohort would otherwise raise the alarm over a trifle
    if_under: str
    if_over: str


_MISCALIBRATIONS = {
    "calibration_slope": _Miscalibration(0.1, "extreme", "moderate"),
    "observed_expected": _Miscalibration(0.05, "high", "low"),
}


def scheme_of(evaluation: Evaluation) -> str:
    """`external` if the first model was not developed here, and otherwise the validation's scheme."""
    if isinstance(evaluation, Study) and evaluation.primary in evaluation.folds:
        return evaluation.config.validation.scheme
    return "external"


def figures_of(evaluation: Evaluation) -> Figure:
    """Those of the first model."""
    return lambda metric: evaluation.metric(evaluation.primary, evaluation.observed.yes_no_name(metric))


def calibration_evidence(scheme: str, lowest_auc: float) -> tuple[str, ...]:
    """The measures of calibration that could have come out wrong, and that chance does not decide.

    Random folds share their prevalence, so their observed:expected is 1 by construction. Pooled over centres
    that were left out, one centre's error cancels another's.
    """
    if scheme == "by_site":
        return ()
    if scheme not in INTERNAL:
        return ("calibration_slope", "observed_expected")
    return ("calibration_slope",) if lowest_auc > _CLEAR_AUC else ()


def about_calibration(scheme: str, figure: Figure) -> Iterator[str]:
    """What the validation shows of it."""
    evidence = calibration_evidence(scheme, figure("roc_auc")[1])
    slope, ratio = (with_interval(figure(metric), lead="") for metric in _MISCALIBRATIONS)
    if "observed_expected" in evidence:
        yield f"Its calibration slope is {slope} and observed:expected is {ratio}."
    elif evidence:
        yield f"Its calibration slope is {slope}."
        yield "Whether the level of its risks is right shows only in other patients."
    elif scheme in INTERNAL:
        yield "The signal is too weak for this validation to say whether its risks are calibrated."


def alarms(scheme: str, figure: Figure) -> Iterator[str]:
    """What is clearly wrong with the model."""
    _, lowest_auc, _ = figure("roc_auc")
    if not lowest_auc > 0.5:
        yield "The model is not shown to do better than chance."
    for metric in calibration_evidence(scheme, lowest_auc):
        _, low, high = figure(metric)
        tolerated, if_under, if_over = _MISCALIBRATIONS[metric]
        if high < 1 - tolerated:
            yield f"The risks are too {if_under}, and need recalibrating before use."
        elif low > 1 + tolerated:
            yield f"The risks are too {if_over}, and need recalibrating before use."
