"""No shared file holds a patient's own measurement."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from cadrisk.config.catalogue import Catalogue
from cadrisk.privacy import FEW_PATIENTS, band_of, blurred, groups_of_several
from helpers import LIGHT, patients, run_file

VALUES = st.lists(st.integers(-20, 400).map(float), min_size=FEW_PATIENTS, max_size=80).map(np.array)


def test_no_file_holds_a_patients_exact_value(no_figures):
    marker = np.random.default_rng(0).lognormal(3, 1, 201).round(5)
    table = patients(201).assign(marker=marker + 5 * patients(201).cad)
    analyses = Catalogue().files("analyses").keys() - {"instability", "leakage_audit", "split_lottery"}
    options = (
        "analyses.lime.seeds=2",
        "analyses.added_value.markers=[marker]",
        "analyses.pareto.generations=2",
        "dataset.columns.marker.modifiable=true",
    )
    done = run_file(table, *LIGHT, "models=[logistic]", f"analyses=[{','.join(analyses)}]", *options)
    assert done.status == 0, done.stderr
    assert "marker" in set(pd.read_csv("run/tables/shap_beeswarm_logistic.csv").predictor)

    quartiles = [part.marker.quantile([0.25, 0.5, 0.75]) for _, part in table.groupby("cad")]
    own_values = np.setdiff1d(table.marker, np.concatenate(quartiles))
    for path in Path("run").rglob("*.*"):
        if path.suffix in (".csv", ".json", ".html"):
            numbers = np.array(re.findall(r"\d+\.\d{4,}", path.read_text("utf-8")), float)
            assert not np.isin(numbers.round(9), own_values.round(9)).any(), path


@given(VALUES)
def test_a_blurred_value_stands_for_several_patients(values):
    assert np.bincount(groups_of_several(values)).min() >= FEW_PATIENTS
    np.testing.assert_allclose(blurred(values).mean(), values.mean(), atol=1e-9)


@given(VALUES)
def test_a_band_holds_its_value(values):
    for value in values:
        low, high = band_of(value, values)
        assert low <= value <= high


def test_a_common_value_stays_the_end_of_its_band_beside_a_rare_one():
    values = np.r_[-0.1, np.zeros(30), np.repeat(np.arange(1.0, 15), 5)]
    assert band_of(0, values) == (0, 0)
