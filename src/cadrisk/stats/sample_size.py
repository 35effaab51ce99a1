"""Riley's criteria for the sample size that a model needs."""

import math

_SHRINKAGE = 0.9
_OPTIMISM = 0.05
_MARGIN = 0.05  # of the overall risk


def largest_r2(prevalence: float) -> float:
    """The Cox-Snell R² of a perfect model."""
    log_likelihood = prevalence * math.log(prevalence) + (1 - prevalence) * math.log(1 - prevalence)
    return 1 - math.exp(2 * log_likelihood)


def minimum_sample_size(r2: float, parameters: int, prevalence: float) -> tuple[int, int, int]:
    """The patients needed for little shrinkage, for little optimism in R², and for a precise overall risk."""

    def for_shrinkage(shrinkage: float) -> int:
        return math.ceil(parameters / ((shrinkage - 1) * math.log(1 - r2 / shrinkage)))

    for_optimism = for_shrinkage(r2 / (r2 + _OPTIMISM * largest_r2(prevalence)))
    for_overall_risk = math.ceil((1.96 / _MARGIN) ** 2 * prevalence * (1 - prevalence))
    return for_shrinkage(_SHRINKAGE), for_optimism, for_overall_risk
