from pathlib import Path

import numpy as np
import pandas as pd

from cadrisk.cohort.load import load_cohort
from cadrisk.config.compose import compose, dataset_settings
from cohort.asking import followed, visits
from helpers import QUICK, cadrisk, patients, read, run_file


def test_a_fresh_study_file_changes_nothing_and_its_edits_count():
    table = patients().assign(
        id=np.arange(200) // 2, site=["a", "b"] * 100, grade=["010", "No", "off", "x: y"] * 50
    )
    table = table.rename(columns={"age": "${age}", "st": "No"}).fillna(-9)
    run_file(table, *QUICK, into="direct")
    Path("plans").mkdir()
    assert cadrisk("init", "cohort.csv", "--target", "cad", "-o", "plans/study.yaml").status == 0
    assert cadrisk("run", "--study", "plans/study.yaml", *QUICK, into="planned").status == 0
    pd.testing.assert_frame_equal(read("planned/predictions.csv"), read("direct/predictions.csv"))

    study = Path("plans/study.yaml")
    assert "is an identifier" in study.read_text("utf-8")
    edited = study.read_text("utf-8").replace('label: "No", unit: ""', "label: ST depression, unit: mm")
    study.write_text(edited, "utf-16")
    cadrisk("run", "--study", study, *QUICK, "analyses=[characteristics]", into="edited")
    assert "ST depression (mm)" in Path("edited/report.html").read_text("utf-8")
    assert cadrisk("init", "cohort.csv", "--target", "cad", "-o", study).refused("exists")
    study.write_text(edited.replace("seed:", "sead:"), "utf-8")
    assert cadrisk("run", "--study", study).refused("'seed'")


def test_init_writes_down_what_will_stop_the_run():
    patients().assign(stent=patients().cad).to_csv("cohort.csv", index=False)
    assert cadrisk("init", "cohort.csv", "--target", "cad").status == 0
    assert "THE RUN WILL STOP" in Path("study.yaml").read_text("utf-8")
    assert cadrisk("run", "--study", "study.yaml", *QUICK).refused("stent")
    assert cadrisk("run", "--study", "study.yaml", *QUICK, "dataset.drop=[stent]").status == 0


def test_every_question_is_written_down_and_answered_in_the_file():
    followed().assign(cad=lambda t: t.cad + 1).to_csv("cohort.csv", index=False)
    assert cadrisk("init", "cohort.csv", "--target", "cad").status == 0
    study = Path("study.yaml").read_text("utf-8")
    assert "[outcome_unclear]" in study and "[follow_up]" in study and "the median is" in study
    study = study.replace("positive: []", "positive: 2").replace("follow_up: []", "follow_up: [x9]")
    Path("study.yaml").write_text(study, "utf-8")
    assert cadrisk("run", "--study", "study.yaml", *QUICK).status == 0


def test_a_table_without_a_readable_predictor_still_gets_its_question():
    table = patients()[["cad"]].assign(dose=np.where(np.arange(200) % 4, np.arange(200) % 37, "see notes"))
    table.to_csv("cohort.csv", index=False)
    assert cadrisk("init", "cohort.csv", "--target", "cad").status == 0
    assert "[mixed_column]" in Path("study.yaml").read_text("utf-8")


def test_the_study_file_reads_an_awkward_table_as_the_command_line_did():
    table = visits()
    rows = np.arange(len(table))
    table = table.assign(
        diabetes=rows % 3 // 2,
        bp=[f"{110 + row % 50}/{60 + row % 31}" for row in rows],
        rhythm=np.where(rows < 2, "ask Mrs Quill", np.array(["sinus", "AF", "paced"])[rows % 3]),
        statin=np.where(rows % 4, "", "täglich"),
        los=rows % 17,
        cad=table.cad.mask(rows == 9, 7),
    )
    table.to_csv("cohort.csv", index=False, sep=";", decimal=",", encoding="cp437")
    told = ["dataset.encoding=cp437", "dataset.decimal=comma", "dataset.date_order=dmy"]
    told += ["dataset.columns.cad.missing=[7]", "dataset.where.pain=[typical,none]"]
    assert cadrisk("init", "cohort.csv", "--target", "cad", *told).status == 0

    study = Path("study.yaml").read_text("utf-8")
    assert "quill" not in study.lower() and 'label: "diabetes", levels: ["0", "1"]' in study
    dataset = compose([], Path("study.yaml")).config.dataset
    assert (dataset.encoding, dataset.decimal, dataset.date_order) == ("cp437", "comma", "dmy")
    planned = load_cohort(dataset)
    direct = load_cohort(dataset_settings(told, {"path": "cohort.csv", "target": "cad"}))
    assert planned.digest == direct.digest
    assert [column.level_names for column in planned.columns] == [
        column.level_names for column in direct.columns
    ]
