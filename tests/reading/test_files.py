"""A table as people save or type it gives the clean file's result, or a message that names the cause."""

import csv
import zipfile
from itertools import cycle
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cadrisk.errors import UserError
from cadrisk.reading import limits
from cadrisk.reading.files import read_table
from cadrisk.reading.numbers import read_numbers
from cadrisk.reading.table import from_frame
from helpers import QUICK, cadrisk, patients, read, run_file


def text(change=lambda t: t, encoding="utf-8", before="", after="", name="saved.csv", **options):
    def save(table):
        Path(name).write_bytes(
            (before + change(table).to_csv(**{"index": False} | options) + after).encode(encoding)
        )
        return name

    return save


def binary(name, write):
    def save(table):
        write(table, name)
        return name

    return save


def workbook(table, name):
    with pd.ExcelWriter(name) as book:
        pd.DataFrame({"Notes": ["Exported on Monday"]}).to_excel(book, sheet_name="About")
        pd.DataFrame({"Angiography list": []}).to_excel(book, sheet_name="Data", index=False)
        table.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)


def untidy(table):
    spellings = {
        "yes": ["Y", "TRUE", "1", " Yes"],
        "no": ["N", "false", "0", "NO "],
        "male": ["Male", "male ", "M", "male."],
    }
    spellings |= {"female": ["F", "FEMALE"], "typical": ["Typical", " typical"], "none": ["None", "none"]}
    turns = {word: cycle(ways) for word, ways in spellings.items()}
    mixed = {
        name: [next(turns[word]) if word in turns else word for word in table[name]]
        for name in ("sex", "pain", "smoker")
    }
    return table.assign(**mixed, cad=table.cad.map({0: "No", 1: "yes "})).rename(
        columns={"age": " Age ", "cad": "CAD"}
    )


WAYS = {
    "semicolons and decimal commas": text(sep=";", decimal=","),
    "quoted decimal commas": text(decimal=","),
    "tabs": text(sep="\t", name="saved.tsv"),
    "CRLF with a byte-order mark": text(encoding="utf-8-sig", lineterminator="\r\n"),
    "CR": text(lineterminator="\r"),
    "UTF-16": text(encoding="utf-16", sep="\t", name="saved.txt"),
    "Windows text": text(lambda t: t.assign(médecin="Müller"), encoding="cp1252"),
    "a typographic minus": text(
        lambda t: t.assign(chol=t.chol.fillna(-999).astype(str).str.replace("-", "−"))
    ),
    "titles and notes": text(
        before="sep=,\nStudy of cad, 2020\n,,,,,,\n\n", after=",,,,,,\nTotal,,,,,,93\nSource: ward 3\n"
    ),
    "empty rows": text(lineterminator="\n\n,,,,,,\n"),
    "trailing separators": text(lineterminator=",\n"),
    "everything quoted": text(quoting=csv.QUOTE_ALL),
    "untidy words": text(untidy),
    "question marks": text(na_rep="?"),
    "R's row names": text(index=True, na_rep="NA"),
    "R's write.table": text(index=True, index_label=False),
    "units in cells": text(lambda t: t.assign(st=t.st.astype(str) + " mm")),
    "a stray word": text(na_rep="n/a"),
    "a code for missing": text(na_rep="-999"),
    "an odd path": text(name="données (1), a=b ${x} 年.CSV"),
    "Excel": binary("saved.xlsx", workbook),
    "Parquet": binary(
        "saved.parquet", lambda t, name: t.astype({"st": "float32", "pain": "category"}).to_parquet(name)
    ),
    "Stata": binary(
        "saved.dta",
        lambda t, name: t.astype({"st": "float32", "pain": "category"}).to_stata(name, write_index=False),
    ),
    "SAS": binary("saved.sas7bdat", pyreadstat.write_sas7bdat),
    "SAS transport": binary("saved.xpt", pyreadstat.write_xport),
    "SPSS": binary(
        "saved.sav",
        lambda t, name: pyreadstat.write_sav(
            t.assign(sex=(t.sex == "male") + 1, chol=t.chol.fillna(1)),
            name,
            variable_value_labels={"sex": {1: "female", 2: "male"}},
            missing_ranges={"chol": [1]},
        ),
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_each_way_of_saving_gives_the_same_risks(way, trained):
    path = WAYS[way](patients())
    done = run_file(path, *QUICK)
    assert done.status == 0, done.stderr
    pd.testing.assert_frame_equal(read("run/predictions.csv"), read(trained / "run/predictions.csv"))

    assert cadrisk("predict", trained / "run", trained / "cohort.csv", "-o", "clean.csv").status == 0
    assert cadrisk("predict", "run", path, "-o", "own.csv").status == 0
    assert read("own.csv").risk.tolist() == read("clean.csv").risk.tolist()
    assert cadrisk("predict", trained / "run", path, "-o", "other.csv").status == 0
    gaps = patients().chol.isna() & (
        way in ("a code for missing", "a typographic minus")
    )  # this model never saw the code, and says so
    assert read("other.csv").risk[~gaps].tolist() == read("clean.csv").risk[~gaps].tolist()
    assert read("other.csv")["flags"][gaps].notna().all()


@given(
    st.lists(st.floats(-1e7, 1e7), min_size=1, max_size=8), st.sampled_from([",.", ".,", " ,"]), st.booleans()
)
def test_any_formatted_numbers_are_read_back(values, marks, grouped):
    written = [f"{v:{',' * grouped}.2f}".translate(str.maketrans(",.", marks)) for v in values]
    numbers = read_numbers(from_frame(pd.DataFrame({"x": written})), "x")
    np.testing.assert_allclose(numbers.values, np.round(values, 2), atol=0.011)


CELLS = st.text(st.sampled_from([*'ab ,;\t|"\n=<é年']), max_size=6).map(lambda cell: f"x{cell}x")


@given(
    st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_cells_survive_any_dialect(tmp_path_factory, rows, separator, encoding, ending):
    path = tmp_path_factory.getbasetemp() / "dialect.csv"
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator, lineterminator=ending).writerows([("note", "cad"), *rows])
    assert list(zip(*read_table(path, ["cad"]).cells.values(), strict=True)) == rows


@given(st.binary(max_size=200), st.sampled_from([".csv", ".xlsx", ".parquet", ".sav", ".dta", ".xpt"]))
def test_any_bytes_give_a_table_or_a_plain_message(tmp_path_factory, data, ending):
    path = tmp_path_factory.getbasetemp() / f"bytes{ending}"
    path.write_bytes(data)
    try:
        assert len(read_table(path, ["cad"]))
    except UserError as error:
        assert path.name in str(error)


CLEAN = patients().to_csv(index=False)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "\n\n,,\n", "empty"),
        ("a.csv", CLEAN.splitlines()[0], "no rows"),
        ("a.csv", CLEAN[:-12], "line 201"),
        ("a.csv", CLEAN + "6", "line 202"),
        ("a.csv", CLEAN.replace("\n", ",7\n", 5).replace("cad,7", "cad"), "line 2"),
        ("a.csv", CLEAN.replace(",male", ',"male', 1), "quotation mark"),
        ("a.csv", CLEAN.replace("chol", "age"), "2 columns named 'age'"),
        ("a.csv", CLEAN.replace("cad", "cads"), "Did you mean 'cads'"),
        ("a.csv", "%PDF-1.4 and so on", "not a text table"),
        ("a.xlsx", CLEAN, "another type"),
        ("a.parquet", CLEAN, "another type"),
        ("a.sav", CLEAN, "another type"),
        ("a.docx", CLEAN, "Save it as"),
    ],
    ids=lambda value: value[-12:],
)
def test_a_broken_file_gets_one_plain_message(name, content, words):
    Path(name).write_text(content)
    assert run_file(name, *QUICK).refused(name, words)


@pytest.mark.parametrize("way", ["Excel", "Parquet", "SPSS", "Stata", "SAS", "SAS transport"])
def test_a_cut_off_binary_file_is_refused(way):
    path = Path(WAYS[way](patients()))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert run_file(path, *QUICK).refused("cut off")


def test_two_sheets_of_patients_are_asked_about():
    with pd.ExcelWriter("two.xlsx") as book:
        patients().to_excel(book, sheet_name="2020", index=False)
        patients(120).to_excel(book, sheet_name="2021", index=False)
    assert run_file("two.xlsx", *QUICK).refused("dataset.sheet")
    assert run_file("two.xlsx", *QUICK, "dataset.sheet=2021").status == 0
    assert len(read("run/predictions.csv")) == 120


def test_the_limits(monkeypatch):
    Path("long.csv").write_text("x,cad\n" + "1,0\n" * (limits.MAX_ROWS + 1))
    Path("wide.csv").write_text(",".join(f"x{at}" for at in range(limits.MAX_COLUMNS)) + ",cad\n")
    assert run_file("long.csv").refused("1,000,000 rows")
    assert run_file("wide.csv").refused("5,000 columns")
    book = openpyxl.Workbook()
    book.active["A1"], book.active["GJH900000"] = "cad", "a stray note"
    book.save("stray.xlsx")
    assert run_file("stray.xlsx").refused("100,000,000 cells")
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with zipfile.ZipFile("packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 200_000)
    assert run_file("packed.xlsx").refused("unpacked")
