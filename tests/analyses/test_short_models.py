"""The analyses `selection` and `points`, against what a reader would work out by hand."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import cadrisk as api
from helpers import LIGHT, graded, patients, read
from regressions import TIME, followed

pytestmark = pytest.mark.usefixtures("no_figures")
BRIEF = (*LIGHT, "dataset.target=cad", "validation.folds=3")
HORIZON = 5


def test_selection():
    table = patients(400)
    table["st"] += 1.5 * table.cad
    models = ("models=[logistic,ridge]", "models.logistic.max_predictors=3", "models.logistic.grid.C=[1]")
    run = api.run(*BRIEF, *models, "analyses=[selection]", "analyses.selection.sizes=[1,40]", data=table)

    sizes = read(run.folder / "tables/selection_size.csv").set_index("predictors")
    assert sizes.index.tolist() == [1, 3, 6]
    held_out = run.predictions.query("model == 'logistic'")
    of_st = [roc_auc_score(fold.outcome, table.st[fold.row]) for _, fold in held_out.groupby("fold")]
    assert sizes.roc_auc[1] == pytest.approx(np.mean(of_st), abs=0.003)
    own = run.metrics.query("model == 'logistic' and metric == 'roc_auc'").estimate.item()
    assert sizes.roc_auc[3] == pytest.approx(own, abs=1e-5)

    chosen = read(run.folder / "tables/selection_frequency.csv").set_index("predictor")
    assert chosen.chosen.sum() == 9 and chosen.share["st"] == 1
    final = set(chosen.query("in_final_model == 'yes'").index)
    assert final == set(api.load_model(run)["read"].get_feature_names_out())


def test_selection_with_follow_up():
    """Age matters most. Nobody is lost before the horizon, so the AUC of age alone needs no weights."""
    table = followed(600)
    table.loc[table.cad == 0, "years"] = 12
    models = ("models=[cox]", "models.cox.max_predictors=2", "models.cox.grid.C=[1]")
    run = api.run(*BRIEF, *TIME, *models, "analyses=[selection]", "analyses.selection.sizes=[1]", data=table)

    sizes = read(run.folder / "tables/selection_size.csv").set_index("predictors")
    by_horizon = (table.cad == 1) & (table.years <= HORIZON)
    folds = run.predictions.groupby("fold").row
    of_age = [roc_auc_score(by_horizon[rows], table.age[rows]) for _, rows in folds]
    assert sizes.roc_auc[1] == pytest.approx(np.mean(of_age), abs=0.003)
    chosen = read(run.folder / "tables/selection_frequency.csv").set_index("predictor")
    assert chosen.share["age"] == 1 and chosen.chosen.sum() == 6


def test_neither_section_appears_without_such_a_model():
    run = api.run(*BRIEF, "models=[ridge]", "analyses=[selection,points]", data=patients())
    assert not run.failures
    assert not [*run.folder.glob("tables/selection*"), *run.folder.glob("tables/points*")]


def applies(line, value):
    if pd.isna(value) or line == "not measured":
        return pd.isna(value) and line == "not measured"
    if isinstance(value, str):
        return line == value
    low = re.match(r"[-\d.]+", line)
    high = re.search(r"under (.*)", line)
    return (not low or value >= float(low[0])) and (not high or value < float(high[1]))


@pytest.mark.parametrize(
    ("table", "settings"),
    [
        (patients(300), ["preprocessing.derive.ratio=st/age"]),
        (graded(), ["dataset.grades=[0,1,2]", "decision.calibration=platt"]),
        (followed(competing=True), [*TIME, "dataset.competing=2"]),
    ],
    ids=["yes_no", "grades", "follow_up"],
)
def test_points(table, settings):
    model = ("models=[points]", "models.points.max_predictors=5", "models.points.grid.shrinkage=[0.9]")
    run = api.run(*BRIEF, *model, *settings, "analyses=[points]", data=table)
    assert not run.failures
    card = read(run.folder / "tables/points_card_points.csv")
    risks = read(run.folder / "tables/points_risk_points.csv").set_index("total").risk
    assert card.predictor.nunique() <= 5 and card.points.isin(range(7)).all()

    new = patients(40, seed=3).drop(columns="cad")
    new.loc[:5, ["age", "pain"]] = np.nan
    new.loc[6:13, "age"] = [40, 45, 50, 55, 60, 65, 70, 75]
    totals = [
        sum(line.points for line in card.itertuples() if applies(line.value, patient[line.predictor]))
        for _, patient in new.assign(ratio=new.st / new.age).iterrows()
    ]
    assert len(set(totals)) > 4
    np.testing.assert_allclose(risks[totals], api.predict(run, new).risk, atol=1e-6)


def test_a_card_names_a_count_by_its_values():
    random = np.random.default_rng(0)
    earlier = random.integers(0, 4, 400)
    table = pd.DataFrame({"age": random.integers(35, 80, 400), "earlier": earlier})
    table["cad"] = (earlier + random.logistic(size=400) > 1.5).astype(int)
    run = api.run(*BRIEF, "models=[points]", "analyses=[points]", data=table)
    lines = read(run.folder / "tables/points_card_points.csv").query("predictor == 'earlier'")
    assert lines.value.tolist() == ["0", "1", "2", "3 or more", "not measured"]
    assert lines.points[:4].is_monotonic_increasing
