"""Whether the cohort is large enough for its first model, by Riley's criteria."""

import math

import pandas as pd

from cadrisk.analyses.common.displays import which_question
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.config.schema import Share
from cadrisk.evaluation.study import Study
from cadrisk.pipeline.steps import Transform, prepare
from cadrisk.stats.sample_size import largest_r2, minimum_sample_size

_CRITERIA = (
    "Shrinkage of at most 10%",
    "Optimism of at most 0.05 in Nagelkerke's R²",
    "Overall risk within ±0.05",
)
# As shares of the largest possible R².
_NEXT_TO_NOTHING = 0.05
_RILEYS_DEFAULT = 0.15
_NEAR_PERFECT = 0.99


def analyse(study: Study, r2: Share | None) -> Section:
    patients = study.cohort.patients
    prevalence = study.observed.prevalence(study.tested)
    parameters = _parameters(study)
    r2, source = _r2(study, prevalence, r2)
    _, events = study.observed.counts(study.tested)
    seen = min(1, round(events / len(study.tested) / prevalence, 2))  # under 1 with censoring
    sizes = [math.ceil(size / seen) for size in minimum_sample_size(r2, parameters, prevalence)]
    verdict = (
        f"{study.primary_label} is offered {parameters} parameters. A regression with so many needs at least "
        f"{max(sizes):,} patients, and the cohort has {patients:,}."
    )
    text = [
        f"{verdict} Each level but one, each spline term and each missing-value indicator is a parameter. "
        f"The figure assumes a prevalence of {prevalence:.0%} and a Cox-Snell R² of {r2:.2f} ({source}). "
        "More flexible models need more."
    ]
    if seen < 1:
        text.append(
            f"It is raised for censoring, which lets {seen:.0%} of the events by the horizon be seen."
        )
    exhibit = Exhibit(
        "sample_size", "Minimum sample size.", pd.DataFrame({"criterion": _CRITERIA, "patients": sizes})
    )
    concerns = [f"The cohort is small. {verdict}"] if patients < max(sizes) else []
    return Section("Sample size", text + which_question(study), [exhibit], concerns=concerns)


def _parameters(study: Study) -> int:
    """The independent columns that the widest of the first model's learners is offered."""
    widths = []
    for learner in study.final[study.primary].trained.recipe.first_level():
        steps = [step for step in learner.steps if isinstance(step, Transform)]
        learned, Z, _ = prepare(steps, study.cohort.X, study.cohort.observed)
        widths.append(Z.shape[1] - sum(step.redundant_columns for step in learned))
    return max(widths)


def _r2(study: Study, prevalence: float, given: float | None) -> tuple[float, str]:
    """The Cox-Snell R² to plan for, and where it comes from."""
    largest = largest_r2(prevalence)
    if given:
        return min(given, _NEAR_PERFECT * largest), "as set"
    measured = 1 - (1 - largest) * math.exp(2 * study.point("log_loss", study.primary_repeats))
    if measured < _NEXT_TO_NOTHING * largest:
        source = (
            f"Riley's default of {_RILEYS_DEFAULT:.0%} of the maximum, as the model explains next to nothing"
        )
        return _RILEYS_DEFAULT * largest, source
    return min(measured, _NEAR_PERFECT * largest), "from the held-out risks"
