import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cadrisk.columns.roles import REASONS
from cadrisk.columns.trouble import TROUBLE
from cadrisk.config.locations import UCI_TABLE
from cadrisk.errors import UserError
from cohort.asking import advice, interpreted, questions
from helpers import LIGHT, QUICK, ROOT, cadrisk, cohort_of, estimate, patients, read, run_file

N = np.arange(200)


def found(cohort):
    return {(finding.code, finding.column) for finding in cohort.findings}


@pytest.mark.parametrize(
    "words",
    [
        ("0", "1"),
        ("No", "Yes"),
        (False, True),
        ("Normal", "CAD"),
        ("no CAD", "CAD"),
        ("non-CAD", "CAD"),
        ("-", "+"),
    ],
)
def test_a_plain_outcome(words):
    table = patients()
    assert interpreted(table.assign(cad=np.array(words)[table.cad])).y.tolist() == table.cad.tolist()


@pytest.mark.parametrize("words", [("1", "2"), ("A", "B"), ("dead", "alive")])
def test_an_unclear_outcome_is_asked_for(words):
    table = patients().assign(cad=np.array(words)[patients().cad])
    assert run_file(table, *QUICK).refused("dataset.positive")
    assert run_file(table, *QUICK, f"dataset.positive={words[1]}").status == 0
    assert read("run/predictions.csv").outcome.tolist() == patients().cad.tolist()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("status", ("Survivor", "Non-survivor")),
        ("survivor", ("Survivor", "Non-survivor")),
        ("status", ("improved", "not improved")),
        ("status", ("response", "no response")),
        ("survived", (1, 0)),
    ],
)
def test_a_denial_is_not_taken_for_health(name, words):
    sick = patients().cad
    table = patients().drop(columns="cad").assign(**{name: np.array(words)[sick]})
    message = questions(table, f"dataset.target={name}")["outcome_unclear"]
    assert "dataset.positive=" in message and str(words[1]) in message
    cohort = interpreted(table, f"dataset.target={name}", f"dataset.positive={words[1]}")
    assert cohort.y.tolist() == sick.tolist()


@pytest.mark.parametrize("told", [(), ("dataset.positive=yes",)])
@pytest.mark.parametrize("rows", [1, 4])
def test_a_rare_outcome_value_is_shown_on_the_terminal_alone(told, rows):
    table = patients().assign(cad=lambda t: t.cad.map({0: "no", 1: "yes"}).mask(rows > N, "ask Mrs Quill"))
    assert run_file(table, *QUICK, *told).refused("outcome_unclear", "Quill")
    assert cadrisk("init", "cohort.csv", "--target", "cad", *told).status == 0
    written = Path("run/findings.csv").read_text("utf-8") + Path("study.yaml").read_text("utf-8")
    assert "quill" not in written.lower()


def test_where_names_no_value_that_the_user_did_not():
    table = patients().assign(arm=np.where(N < 2, "ask Mrs Quill", "A"))
    cohort = interpreted(table, "dataset.where.arm=A")
    assert len(cohort) == 198 and "Quill" not in f"{cohort.flow}{cohort.findings}"
    with pytest.raises(UserError, match="leaves no rows"):
        interpreted(table, "dataset.where.arm=B")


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
    assert run_file("cohort.csv", *QUICK, advice(done.stderr, "drop")).status == 0
    assert run_file("cohort.csv", *QUICK, advice(done.stderr, "confirm"), into="kept").status == 0
    assert "confirmed" in Path("kept/report.html").read_text("utf-8")


@pytest.mark.parametrize("kind", ["a flag", "a count", "a dose", "only the healthy"])
def test_a_level_that_settles_the_outcome_for_one_side_stops_the_run(kind):
    table = patients(600)
    random = np.random.default_rng(2)
    some = random.random(600) < 0.45
    leak = {
        "a flag": some * table.cad,
        "a count": some * table.cad * random.integers(1, 4, 600),
        "a dose": some * table.cad * random.gamma(9, 5, 600).round(),
        "only the healthy": np.where(some & (table.cad == 0), "home", "ward"),
    }[kind]
    message = questions(table.assign(x9=leak))["outcome_leak"]
    assert "too sure" in message
    assert not questions(table.assign(x9=leak), advice(message, "drop"))
    assert ("outcome_leak", "x9") in found(interpreted(table.assign(x9=leak), advice(message, "confirm")))


def test_strong_clinical_signs_are_no_leaks():
    table = patients(1500)
    random = np.random.default_rng(3)
    signs = {
        "st_elevation": random.random(1500) < np.where(table.cad, 0.4, 0.02),
        "q_wave": random.random(1500) < np.where(table.cad, 0.06, 0),
        "low_troponin": random.random(1500) < np.where(table.cad, 0.01, 0.5),
    }
    assert not questions(table.assign(**signs))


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
        ("electric.sav", "CHD", "outcome_leak", "dataset.drop=[FIRSTCHD,VITAL10]"),
        ("acath.csv", "sigdz", "outcome_leak", "dataset.drop=[tvdlm]"),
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
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    codes = {*re.findall(r'(?:Finding|stop)\(\s*"(\w+)"', source), *REASONS, *TROUBLE}
    manual = "\n".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    tables = "".join(re.findall(r"^\| Code \|.*\n(?:\|.*\n)+", manual, re.M))
    assert codes == set(re.findall(r"^\| `(\w+)`", tables, re.M))
