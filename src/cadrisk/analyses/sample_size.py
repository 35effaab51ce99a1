"""Whether the cohort is large enough for its predictors, by Riley's criteria."""

import math

import pandas as pd

from cadrisk.analyses.common.displays import of_any_grade
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.config.schema import Share
from cadrisk.evaluation.evaluation import Development
from cadrisk.stats.inference import largest_r2, minimum_sample_size
from cadrisk.stats.metrics import BINARY

_CRITERIA = (
    "Shrinkage of at most 10%",
    "Optimism of at most 0.05 in Nagelkerke's R²",
    "Overall risk within ±0.05",
)


def analyse(evaluation: Development, r2: Share | None) -> Section:
    cohort, repeats = evaluation.cohort, evaluation.predictions[evaluation.primary]
    prevalence = float((cohort.y > 0).mean())
    parameters, largest = (
        sum(max(1, len(column.levels) - 1) for column in cohort.columns),
        largest_r2(prevalence),
    )
    loss = evaluation.bootstrap.point(lambda sample: BINARY["log_loss"].formula(sample.cuts[0]), repeats)[0]
    measured = 1 - (1 - largest) * math.exp(2 * loss)
    source = "as set" if r2 else "from the held-out risks"
    if r2 is None and measured < 0.05 * largest:
        r2, source = (
            0.15 * largest,
            "Riley's default of 15% of the maximum, as the model explains next to nothing",
        )
    r2 = min(r2 or measured, 0.99 * largest)
    sizes = minimum_sample_size(r2, parameters, prevalence)
    verdict = (
        f"A regression with these {parameters} parameters needs at least {max(sizes):,} patients, "
        f"and the cohort has {cohort.patients:,}."
    )
    text = [
        f"{verdict} That assumes a prevalence of {prevalence:.0%} and a Cox-Snell R² of {r2:.2f} ({source}). "
        "More flexible models need more."
    ]
    exhibit = Exhibit(
        "sample_size", "Minimum sample size.", pd.DataFrame({"criterion": _CRITERIA, "patients": sizes})
    )
    concerns = [f"The cohort is small. {verdict}"] if cohort.patients < max(sizes) else []
    return Section("Sample size", text + of_any_grade(evaluation), [exhibit], concerns=concerns)
