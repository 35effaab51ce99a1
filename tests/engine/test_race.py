"""Racing drops what cannot win, and each fold's race is its own."""

import numpy as np
import pytest

from cadrisk import Run
from cadrisk.engine import race, training
from helpers import LIGHT, develop, graded, patients, run_file
from regressions import TIME, followed

CLOSE_CALLS = ("models=[logistic]", "models.logistic.grid.C=[0.02,0.05,0.1,0.2,0.5,1,3,10]")
HOPELESS = 1e-6  # a penalty that leaves everyone the same risk
WITH_A_LOSER = f"grid.C=[{HOPELESS},0.1,1]"


@pytest.fixture
def heats(monkeypatch):
    """By split, the fits that each round of its races asked for."""
    asked = {}

    def watched(fits, split, *others):
        plan = race.race(fits, split, *others)
        while True:
            try:
                heat = next(plan)
            except StopIteration as finished:
                return finished.value
            asked.setdefault(split, []).append(heat)
            yield heat

    monkeypatch.setattr(training, "race", watched)
    return asked


def values(rounds, parameter):
    return [[fit.params[parameter] for fit in heat] for heat in rounds]


def risks(study):
    return study.primary_repeats[0].risks


KINDS = {
    "yes or no": (patients, ()),
    "Brier score": (patients, ("search.metric=brier",)),
    "accuracy": (patients, ("search.metric=accuracy",)),
    "separate inner folds": (patients, ("validation.inner=3",)),
    "grades": (graded, ("dataset.grades=[0,1,2]",)),
    "follow-up": (followed, TIME),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_clear_loser_is_dropped(kind, heats):
    table, settings = KINDS[kind]
    overrides = ("models=[logistic]", f"models.logistic.{WITH_A_LOSER}", *settings)
    study = develop(table(1000), *overrides, "search=race")
    assert len(heats) == 6
    for first, *later in (values(rounds, "C") for rounds in heats.values()):
        assert HOPELESS in first
        assert not any(HOPELESS in heat for heat in later[1:])
    assert all(fold.trained.chosen["C"] > HOPELESS for fold in study.folds["logistic"])


def test_a_stacks_members_race(heats):
    levels = "models.recommended.levels=[[logistic],[average]]"
    member = f"models.recommended.members.logistic.{WITH_A_LOSER}"
    develop(patients(600), "models=[recommended]", levels, member, "search=race")
    assert len(heats) == 6
    assert not any(HOPELESS in heat for rounds in heats.values() for heat in values(rounds, "C")[1:])


@pytest.mark.parametrize("metric", ["log_loss", "f1"])
def test_a_model_that_gives_a_score_races_on_its_ranking(metric):
    """The first kernel is so narrow that it knows only its own training rows."""
    grid = "models.svm.grid={C:[1],gamma:[1000,0.05]}"
    study = develop(patients(300), "models=[svm]", grid, "search=race", f"search.metric={metric}")
    assert {fold.trained.chosen["gamma"] for fold in study.folds["svm"]} == {0.05}


def test_where_none_is_dropped_the_race_is_the_grid(monkeypatch):
    monkeypatch.setattr(race, "CLEARLY_BEHIND", 1e9)
    raced = develop(patients(), *CLOSE_CALLS, "search=race")
    assert np.array_equal(risks(raced), risks(develop(patients(), *CLOSE_CALLS, "search=grid")))


def test_deeper_trees_go_on_only_if_they_lead(monkeypatch, heats):
    monkeypatch.setattr(race, "CLEARLY_BEHIND", 1e9)
    stumps = (
        "models=[xgboost]",
        "models.xgboost.grid={n_estimators:[30],max_depth:[1,6],learning_rate:[0.3]}",
    )
    additive = patients(400)
    develop(additive, *stumps, "search=race")
    assert all(values(rounds, "max_depth") == [[1, 6]] for rounds in heats.values())

    interacting = additive.assign(cad=((additive.age > 57) ^ (additive.sex == "male")).astype(int))
    study = develop(interacting, *stumps, "search=race")
    assert {fold.trained.chosen["max_depth"] for fold in study.folds["xgboost"]} == {6}


def test_fewer_trees_stay_in_because_they_cost_nothing(heats):
    grid = "models.xgboost.grid={n_estimators:[1,30],max_depth:[2],learning_rate:[0.0001,0.2]}"
    develop(patients(600), "models=[xgboost]", grid, "search=race")
    for rounds in heats.values():
        assert values(rounds, "learning_rate")[-1] == [0.2, 0.2]
        assert values(rounds, "n_estimators")[-1] == [1, 30]


def test_three_fits_of_a_candidate_serve_the_first_round_of_five_folds(heats):
    study = develop(patients(), *CLOSE_CALLS, "search=race")
    assert len({heats[split][0][0].key for split in study.scheme.outer}) == 3


def test_a_race_fits_less_than_the_grid():
    def fitted(search):
        grid = "models.logistic.grid.C=[0.00001,0.0001,0.001,1]"
        run_file(
            patients(600),
            "models=[logistic]",
            grid,
            f"search={search}",
            *LIGHT,
            "engine.cache=false",
            into=search,
        )
        return Run.open(search).manifest["fits"]["fitted"]

    assert fitted("race") < fitted("grid") / 2


def course_of_first_fold(table, scheme, heats):
    heats.clear()
    study = develop(table, *CLOSE_CALLS, "search=race", scheme=scheme)
    return values(heats[scheme.outer[0]], "C"), study.folds["logistic"][0].trained.chosen


def flipped(table, rows):
    return table.assign(cad=np.where(table.index.isin(rows), 1 - table.cad, table.cad))


def test_a_folds_outcomes_change_the_other_races_and_not_its_own(heats):
    table = patients(300)
    scheme = develop(table, *CLOSE_CALLS).scheme

    def courses(table):
        course_of_first_fold(table, scheme, heats)
        return [values(heats[split], "C") for split in scheme.outer]

    own, *others = courses(table)
    own_after, *others_after = courses(flipped(table, scheme.outer[0].test))
    assert own_after == own
    assert others_after != others


def test_that_comparison_notices_a_race_on_the_held_out_fold(heats):
    """The shared fit also predicts the held-out fold. Here the first round is judged on those rows."""
    table = patients(300)
    honest = develop(table, *CLOSE_CALLS).scheme
    split = honest.outer[0]
    first = race.paired_order(split)[0]
    judged_on = {split.inner[first][1].tobytes(): split.test}
    watched = training.race

    def leaky(fits, own, judge, seed):
        def on_held_out_rows(fit, rows, counts):
            return judge(fit, judged_on.get(rows.tobytes(), rows), counts)

        return watched(fits, own, on_held_out_rows if own is split else judge, seed)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "race", leaky)
        before = course_of_first_fold(table, honest, heats)
        assert course_of_first_fold(flipped(table, split.test), honest, heats) != before


def test_neither_the_workers_nor_the_cache_change_a_race(tmp_path, monkeypatch):
    monkeypatch.setenv("CADRISK_CACHE_DIR", str(tmp_path / "cache"))
    grid = "models.lightgbm.grid={n_estimators:[5,20],num_leaves:[2,8],learning_rate:[0.05,0.3]}"

    def predictions(folder, *overrides):
        done = run_file(patients(), "models=[lightgbm]", grid, *LIGHT, *overrides, into=folder)
        assert done.status == 0, done.stderr
        return (tmp_path / folder / "predictions.csv").read_bytes()

    alone = predictions("alone", "search=race", "engine.cache=false")
    assert predictions("two", "search=race", "engine.cache=false", "engine.workers=2") == alone
    predictions("grid", "search=grid")
    assert predictions("cached", "search=race") == alone
    assert Run.open("cached").manifest["fits"]["fitted"] <= 1  # the final model, if the grid chose another
