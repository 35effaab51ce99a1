"""How often the test of a marker finds what is there, and what is not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from cadrisk.analyses.added_value import likelihood_ratio
from helpers import cohort_of

COHORTS = 300
PATIENTS = 500


@pytest.mark.parametrize(("odds_ratio", "least", "most"), [(1.5, 0.9, 1), (1, 0.02, 0.07)])
def test_a_marker_is_found_and_noise_is_not(odds_ratio, least, most):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(PATIENTS, 6))).add_prefix("x")
    template = cohort_of(table.assign(cad=np.arange(PATIENTS) % 2))
    found = []
    for _ in range(COHORTS):
        X = random.normal(size=(PATIENTS, 6))
        log_odds = X @ [np.log(odds_ratio), 0.8, 0.6, -0.5, 0.3, 0] - 0.6
        y = (random.random(PATIENTS) < expit(log_odds)).astype(int)
        _, p = likelihood_ratio(replace(template, X=X, y=y), 0, [])
        found.append(p < 0.05)
    print(np.mean(found))
    assert least <= np.mean(found) <= most
