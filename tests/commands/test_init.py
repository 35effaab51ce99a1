from pathlib import Path

import numpy as np
import pandas as pd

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
