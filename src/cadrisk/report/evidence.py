"""What a validation is able to show about its first model."""

from cadrisk.evaluation.evaluation import Evaluation, Interval
from cadrisk.evaluation.study import Study

INTERNAL = ("nested", "holdout")
# With a weaker signal, what the folds' models learn by chance runs against their test patients. The slope
# then comes out far too low, whatever the final model's is.
_CLEAR_AUC = 0.6


def scheme_of(evaluation: Evaluation) -> str:
    """`external` if the first model was not developed here, and otherwise the validation's scheme."""
    if isinstance(evaluation, Study) and evaluation.primary in evaluation.folds:
        return evaluation.config.validation.scheme
    return "external"


def yes_no_metric(evaluation: Evaluation, metric: str) -> Interval:
    return evaluation.metric(evaluation.primary, evaluation.observed.yes_no_name(metric))


def calibration_evidence(evaluation: Evaluation) -> tuple[str, ...]:
    """The measures of calibration that could have come out wrong, and that chance does not decide.

    Random folds share their prevalence, so their observed:expected is 1 by construction. Pooled over centres
    that were left out, one centre's error cancels another's.
    """
    scheme = scheme_of(evaluation)
    if scheme == "by_site":
        return ()
    if scheme not in INTERNAL:
        return ("calibration_slope", "observed_expected")
    _, lowest_auc, _ = yes_no_metric(evaluation, "roc_auc")
    return ("calibration_slope",) if lowest_auc > _CLEAR_AUC else ()
