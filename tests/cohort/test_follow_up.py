import numpy as np
import pandas as pd
import pytest

from cadrisk.config.compose import dataset_settings
from cadrisk.reading.dataset import open_dataset
from cohort.asking import advice, followed, interpreted, questions
from helpers import patients


def predictors(cohort):
    return [column.name for column in cohort.columns]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("unit", [1, 30.4, 365.25])
def test_follow_up_time_is_found_by_its_values(unit, seed):
    table = followed(seed=seed).assign(x9=lambda t: (t.x9 / unit).round(2))
    assert "dataset.time=x9 dataset.horizon=N" in questions(table)["follow_up"]


def test_times_in_order_are_not_taken_for_row_numbers():
    table = followed().drop_duplicates("x9").sort_values("x9")
    assert "follow_up" in questions(pd.concat([table.pop("x9").rename("days"), table], axis=1))


def test_each_answer_settles_it():
    table = followed().rename(columns={"x9": "Tage (gesamt)"})
    message = questions(table)["follow_up"]
    for key, is_predictor in (("complete_follow_up", False), ("confirm", True)):
        assert not questions(table, advice(message, key))
        assert ("Tage (gesamt)" in predictors(interpreted(table, advice(message, key)))) == is_predictor


def test_neither_dropping_nor_describing_the_time_mends_a_censored_outcome():
    assert "follow_up" in questions(followed(), "dataset.drop=[x9]")
    assert "follow_up" in questions(followed(), "dataset.columns.x9.kind=number")


def test_to_drop_the_time_is_enough_where_nobody_left_early():
    table = followed().assign(x9=lambda t: t.x9.where(t.cad == 1, 2500))
    assert list(questions(table)) == ["follow_up"]
    assert not questions(table, "dataset.drop=[x9]")


def test_two_dates_show_follow_up_too():
    table = followed()
    last = pd.Timestamp("2024-01-01") - pd.to_timedelta(np.arange(400) % 90, "D")
    table = table.assign(a=last - pd.to_timedelta(table.pop("x9"), "D"), b=last)
    message = questions(table)["follow_up"]
    assert "dataset.time=b dataset.horizon=N dataset.start=a" in message
    assert not questions(table, advice(message, "complete_follow_up"))
    confirmed = (advice(message, "confirm"), advice(message, "drop"))
    assert not questions(table, *confirmed) and len(interpreted(table, *confirmed).columns) == 6


@pytest.mark.parametrize("seed", range(5))
def test_durations_that_are_known_beforehand_stay_predictors(seed):
    table = patients(500, seed)
    random = np.random.default_rng(seed)
    durations = {
        "symptom_days": random.exponential(np.where(table.cad, 20, 60)).round(),
        "symptom duration (months)": random.exponential(np.where(table.cad, 40, 20)).round(),
        "exercise_time": random.normal(np.where(table.cad, 6.5, 9), 2.4).clip(1).round(1),
        "QRS duration": random.normal(np.where(table.cad, 104, 92), 14).round(),
    }
    assert not questions(table.assign(**durations))
    assert predictors(interpreted(table.assign(**durations)))[6:] == list(durations)


def test_length_of_stay_is_just_left_out():
    table = followed().rename(columns={"x9": "length_of_stay"})
    assert not questions(table) and "length_of_stay" not in predictors(interpreted(table))


@pytest.mark.parametrize(
    ("name", "target", "time"), [("smart.csv", "EVENT", "TEVENT"), ("whas500.sav", "fstat", "lenfol")]
)
def test_public_cohorts_stop_with_and_without_names(name, target, time, reference):
    path = str(reference(f"follow-up/{name}"))
    table = pd.DataFrame(open_dataset(dataset_settings([], {"path": path, "target": target})).cells)
    nameless = {column: f"x{k}" for k, column in enumerate(table)}
    for names in ({time: time}, nameless):
        asked = questions(table.rename(columns=names | {target: "cad"}))
        assert list(asked) == ["follow_up"] and f"dataset.time={names[time]} " in asked["follow_up"]
