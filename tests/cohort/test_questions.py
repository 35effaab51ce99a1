import numpy as np
import pandas as pd
import pytest

from cohort.asking import advice, followed, interpreted, questions
from helpers import QUICK, patients, read, run_file

JOIN = ("dataset.patient_id=x1", "dataset.join_rows=true")


def by_event(table, **second):
    """As REDCap exports it: the predictors on one row of a patient, and the outcome on another."""
    events = [table.drop(columns="cad").assign(form="baseline"), table[["cad"]].assign(form="cath", **second)]
    return pd.concat(events).rename_axis("x1").sort_index(kind="stable").reset_index()


@pytest.mark.parametrize("shuffled", [False, True])
def test_joined_rows_give_the_cohort_of_the_plain_table(shuffled):
    table = by_event(patients())
    if shuffled:
        table = table.sample(frac=1, random_state=0)
    message = questions(table)["rows_split"]
    joined = interpreted(table, advice(message, "patient_id"), advice(message, "join_rows"))
    order = np.argsort(table.x1.to_numpy()[joined.rows])
    plain = interpreted(patients())
    np.testing.assert_array_equal(joined.X[order], plain.X)
    np.testing.assert_array_equal(joined.y[order], plain.y)
    assert table.cad.iloc[joined.rows].notna().all() and not questions(table, *JOIN)


def test_predictors_beside_the_outcome_do_not_hide_those_on_other_rows():
    table = by_event(patients(), contrast=np.random.default_rng(0).normal(90, 9, 200).round(1))
    assert not questions(table, advice(questions(table)["rows_split"], "drop"))


def test_joining_never_picks_between_values_unasked():
    table = by_event(patients(), age=99)
    assert "dataset.join_rows=first" in questions(table, *JOIN)["rows_differ"]
    first = (JOIN[0], "dataset.join_rows=first")
    assert interpreted(table, *first).X[:, 0].tolist() == patients().age.tolist()
    table.loc[0, "cad"] = 1 - table.cad[1]
    assert "different outcome" in questions(table, *first)["rows_differ"]


def test_all_questions_come_in_one_message():
    table = followed()
    rows = np.arange(len(table))
    table = table.assign(
        stent=table.cad * (rows % 3 > 0),
        dose=np.where(rows % 4 == 0, "see notes", rows % 37),
        seen=[f"{1 + row % 12:02d}/{1 + row % 11:02d}/{2018 + row % 4}" for row in rows],
        cad=table.cad.map({0: "A", 1: "B"}),
    )
    in_time = ("validation=temporal", "validation.date=seen", "validation.cutoff=2020-01-01")
    done = run_file(table, *QUICK, *in_time)
    codes = {"outcome_unclear", "follow_up", "outcome_leak", "mixed_column", "ambiguous_date"}
    assert done.refused(*codes, "give it one list")
    assert set(read("run/findings.csv").query("severity == 'error'").code) == codes

    answers = [advice(done.stderr, key) for key in ("complete_follow_up", "drop", "date_order")]
    answers += ["dataset.positive=B", "dataset.columns.dose.kind=number"]
    assert run_file("cohort.csv", *QUICK, *in_time, *answers).status == 0
