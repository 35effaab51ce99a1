import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cadrisk.config.locations import UCI_TABLE
from cadrisk.errors import UserError
from helpers import LIGHT, QUICK, ROOT, cadrisk, cohort_of, estimate, patients, read, run_file

N = np.arange(200)
RANDOM = np.random.default_rng(0)


def found(cohort):
    return {(finding.code, finding.column) for finding in cohort.findings}


def advice(done, key):
    return next(word for word in shlex.split(re.search(rf"'?dataset\.{key}=\S+", done.stderr)[0].rstrip(".")))


@pytest.mark.parametrize(
    "words", [("0", "1"), ("No", "Yes"), (False, True), ("Normal", "CAD"), ("no CAD", "CAD"), ("-", "+")]
)
def test_a_plain_outcome(words):
    table = patients()
    assert cohort_of(table.assign(cad=np.array(words)[table.cad])).y.tolist() == table.cad.tolist()


@pytest.mark.parametrize("words", [("1", "2"), ("A", "B"), ("dead", "alive")])
def test_an_unclear_outcome_is_asked_for(words):
    table = patients().assign(cad=np.array(words)[patients().cad])
    assert run_file(table, *QUICK).refused("dataset.positive")
    assert run_file(table, *QUICK, f"dataset.positive={words[1]}").status == 0
    assert read("run/predictions.csv").outcome.tolist() == patients().cad.tolist()


def test_the_report_speaks_in_the_files_own_words():
    table = patients().assign(cad=lambda t: t.cad.map({0: "Alive", 1: "Died"}))
    cohort = cohort_of(
        table.rename(columns={"st": "ST (mm)", "chol": "ST (mg/dL)", "age": "Age [years]"}),
        "dataset.positive=died",
    )
    assert (cohort.outcome.label, cohort.outcome.names) == ("cad = Died", ("Alive", "Died"))
    assert cohort.columns[0].describe(61) == "Age 61 years"
    assert len({column.label for column in cohort.columns}) == 6


def test_a_slip_in_the_outcome_is_not_a_healthy_patient():
    table = patients().assign(cad=lambda t: t.cad.map({0: "no", 1: "yes"}))
    table.loc[5, "cad"] = "yse"
    assert run_file(table, *QUICK, "dataset.positive=yes").refused("line 7", "yse")


def test_rows_without_an_outcome_are_left_out_counted_and_keep_their_numbers():
    table = patients().astype({"cad": object})
    table.loc[[0, 5, 9], "cad"] = [None, "?", "unknown"]
    run_file(table, *QUICK)
    assert read("run/predictions.csv").row.tolist() == [n for n in N if n not in (0, 5, 9)]
    assert "Left out 3 rows" in Path("run/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "told"), [("patient_id", ()), ("MRN", ()), ("who", ("dataset.patient_id=who",))]
)
def test_a_patients_visits_stay_in_one_fold(name, told):
    table = patients().assign(**{name: N // 4 + 100})
    run_file(table, *QUICK, *told)
    assert read("run/predictions.csv").groupby(table[name]).fold.nunique().max() == 1
    assert "repeated_patients" in set(read("run/findings.csv").code)


def test_copied_rows_are_one_patient_but_three_yes_no_columns_are_not():
    assert cohort_of(pd.concat([patients(100)] * 3, ignore_index=True)).patients == 100
    flags = pd.DataFrame(RANDOM.random((400, 3)) < [0.5, 0.2, 0.03], columns=list("abc"))
    flags["cad"] = RANDOM.random(400) < 0.2 + 0.5 * flags.a
    assert cohort_of(flags).patients == 400
    assert run_file(flags, *QUICK).status == 0 and estimate("run", "roc_auc") > 0.65


@pytest.mark.parametrize("kind", ["a copy", "a measurement", "a blank", "two", "three"])
def test_columns_that_give_the_outcome_away_stop_the_run(kind):
    table, random = patients(), np.random.default_rng(1)
    which = random.integers(2 + (kind == "three"), size=200)
    leaks = {
        "a copy": {"stent": np.where(N < 3, 1 - table.cad, table.cad)},
        "a measurement": {"stenosis": 50 * table.cad + random.uniform(0, 49, 200).round(1)},
        "a blank": {"dose": np.where(table.cad, random.normal(40, 9, 200).round(), np.nan)},
        "two": {f"v{k}": table.cad * (which == k) for k in range(2)},
        "three": {
            f"v{k}": table.cad * (which == k) * 50 + random.uniform(0, 49, 200).round(1) for k in range(3)
        },
    }[kind]
    done = run_file(table.assign(**leaks), *QUICK)
    assert done.refused("outcome_leak", f"dataset.drop=[{','.join(leaks)}]")
    assert "outcome_leak" in set(read("run/findings.csv").code)
    assert run_file("cohort.csv", *QUICK, advice(done, "drop")).status == 0
    assert run_file("cohort.csv", *QUICK, advice(done, "confirm"), into="kept").status == 0
    assert "confirmed" in Path("kept/report.html").read_text("utf-8")


def disguised_uci():
    uci = pd.read_csv(UCI_TABLE).sample(frac=0.6, random_state=0).reset_index(drop=True)
    table = uci.drop(columns=["id", "dataset", "num"]).iloc[:, ::-1]
    return table.set_axis([f"v{at}" for at in range(13)], axis=1).assign(cad=(uci.num > 0) * 1)


def test_the_uci_patients_are_recognised_by_their_values():
    table = disguised_uci()
    assert ("uci_copy", "") in found(cohort_of(table)) and ("uci_copy", "") not in found(
        cohort_of(patients())
    )
    with pytest.raises(UserError, match=r"inverted.*dataset\.positive=0"):
        cohort_of(table.assign(cad=1 - table.cad))
    with pytest.raises(UserError, match=r"filled in.*dataset\.drop=\[v2\]"):
        cohort_of(table.assign(v2=table.v2.fillna(table.cad.map({0: "upsloping", 1: "flat"}))))
    assert cohort_of(table.assign(v2=table.v2.fillna("flat")))  # filled, but not from the outcome
    few = cohort_of(table.assign(v7=table.v7.fillna(table.cad == 1)))
    assert ("uci_filled_cells", "v7") in found(few) and np.isnan(
        few.X[:, 7]
    ).sum() >= 0.9 * table.v7.isna().sum()


@pytest.mark.parametrize(
    ("name", "target", "code", "fix"),
    [
        ("heart_303.csv", "target", "uci_outcome_inverted", "dataset.positive=0"),
        ("heart_918.csv", "HeartDisease", "uci_filled_from_outcome", "dataset.drop=[ST_Slope]"),
        ("z_alizadeh_extension_semicolons.csv", "Cath", "outcome_leak", "dataset.drop=[LAD,LCX,RCA]"),
        ("electric.sav", "CHD", "outcome_leak", "dataset.drop=[FIRSTCHD]"),
    ],
)
def test_files_that_people_really_bring(name, target, code, fix, reference):
    path = reference(f"wild/{name}")
    assert run_file(path, *QUICK, target=target).refused(code, fix)
    assert run_file(path, *QUICK, fix, target=target).status == 0
    assert 0.6 < estimate("run", "roc_auc") < 0.95


def test_a_forest_cannot_memorise_the_repeated_kaggle_file(reference):
    forest = (
        "models=[random_forest]",
        "models.random_forest.grid=null",
        "models.random_forest.params.n_estimators=50",
    )
    assert (
        run_file(
            reference("wild/heart_1025.csv"), *forest, *LIGHT, "dataset.positive=0", target="target"
        ).status
        == 0
    )
    assert 0.85 < estimate("run", "roc_auc") < 0.94


@pytest.mark.parametrize(
    ("events", "setting", "words"),
    [(0, "seed=1", "two values"), (3, "seed=1", "Too few events"), (8, "augmentation=smote", "SMOTE")],
)
def test_too_few_events_end_before_any_fit(events, setting, words):
    assert run_file(patients().assign(cad=(events > N) * 1), *QUICK, setting).refused(words)
    assert not Path("run/predictions.csv").exists()


def test_a_model_that_cannot_scale_says_so_before_it_starts():
    assert cadrisk("run", "models=[svm]", "models.svm.max_rows=500").refused("does not scale")


def test_every_code_has_an_entry_in_the_docs():
    from cadrisk.columns.describe import _TROUBLE
    from cadrisk.columns.roles import REASONS

    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    codes = {*re.findall(r'(?:Finding|stop)\(\s*"(\w+)"', source), *REASONS, *_TROUBLE}
    assert codes == set(re.findall(r"^\| `(\w+)`", (ROOT / "docs/data-checks.md").read_text("utf-8"), re.M))
