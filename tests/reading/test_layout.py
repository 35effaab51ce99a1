"""Text and sheets as people lay them out give the clean table's cells."""

import io
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cadrisk.errors import UserError
from cadrisk.reading.files import read_table
from cadrisk.reading.text import spelling
from helpers import QUICK, cadrisk, patients, read, run_file

TABLE = patients(40).fillna(200).astype({"chol": int})
NAMES = list(TABLE)
ROWS = [list(map(spelling, row)) for row in TABLE.to_numpy().tolist()]
CLEAN = dict(zip(NAMES, map(list, zip(*ROWS, strict=True)), strict=True))


def cells(path, **options):
    table = read_table(Path(path), ["cad"], **options)
    return {name: list(map(spelling, column)) for name, column in table.cells.items()}


def finding(path, code):
    return next(finding for finding in read_table(Path(path), ["cad"]).findings if finding.code == code)


def save(rows, name, separator=",", merges=()):
    if name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append([None if cell == "" else cell for cell in row])
        for merge in merges:
            book.active.merge_cells(merge)
        book.save(name)
    else:
        width = max(map(len, rows))
        lines = [separator.join([*row, *[""] * (width - len(row))]) for row in rows]
        Path(name).write_text("\n".join(lines) + "\n", "utf-8")
    return name


def header(text):
    return [line.split(",") for line in text.splitlines()]


BOTH = pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
HEADERS = {
    "the outcome above": ("History,,,Tests,,,cad\nage,sex,pain,chol,st,smoker,", "A1:C1 D1:F1 G1:G2"),
    "the outcome below": ("History,,,Tests,,,Result\nage,sex,pain,chol,st,smoker,cad", "A1:C1 D1:F1"),
    "a name above": ("age,History,,Tests,,,Result\n,sex,pain,chol,st,smoker,cad", "A1:A2 B1:C1 D1:F1"),
    "one group": ("age,sex,pain,Tests,,smoker,cad\n,,,chol,st,,", "D1:E1"),
    "a group of words": ("age,History,,chol,st,smoker,cad\n,sex,pain,,,,", "B1:C1"),
    "units": ("age,sex,pain,chol,st,smoker,cad\nyears,,,mg/dL,mm,,", ""),
    "one unit": ("age,sex,pain,chol,st,smoker,cad\n-,,,-,mm,,-", ""),
    "descriptions": ("age,sex,pain,chol,st,smoker,cad\nAge,Sex,Pain,Cholesterol,ST,Smokes,Disease", ""),
    "three lines": ("History,,,Tests,,,cad\nage,sex,pain,chol,st,smoker,\nyears,,,mg/dL,mm,,", "G1:G3"),
    "a merged title": ("cad\nage,sex,pain,chol,st,smoker,cad", "A1:G1"),
}


@BOTH
@pytest.mark.parametrize("way", HEADERS)
def test_a_header_of_several_lines_gives_the_names(way, name):
    lines, merges = HEADERS[way]
    assert cells(save([*header(lines), *ROWS], name, merges=merges.split())) == CLEAN


@BOTH
def test_equal_names_are_told_apart_by_their_titles(name):
    rows = [*header("Left,,Right,,cad\nsize,flow,size,flow,"), *header("1,2,3,4,0\n5,6,7,8,1")]
    saved = save(rows, name, merges=["A1:B1", "C1:D1"])
    assert list(cells(saved)) == ["Left size", "Left flow", "Right size", "Right flow", "cad"]


@pytest.mark.parametrize("first", ["n/a,male,,unknown,?,,", ",,,,,,1", ",other,rare,,,,"])
def test_a_first_patient_with_few_values_is_no_header(first):
    assert cells(save([NAMES, first.split(","), *ROWS], "a.csv"))["sex"] == [
        first.split(",")[1],
        *CLEAN["sex"],
    ]


@pytest.mark.parametrize(("name", "separator"), [("a.data", ","), ("a.dat", " "), ("a.xlsx", "")])
def test_a_file_without_names_is_told_so(name, separator):
    assert run_file(save(ROWS, name, separator)).refused("no header", "line 1")


@BOTH
def test_cells_beside_the_table_are_skipped_and_named(name):
    rows = [["", *row] for row in [NAMES, *ROWS]] + [[""] * 9 + ["checked"]]
    rows[4] += ["", "."]
    rows[6][0] = "Mrs Example"
    assert cells(save(rows, name)) == CLEAN
    assert "J5, A7, J42" in finding(name, "cells_skipped").message
    assert "Example" not in finding(name, "cells_skipped").message


@BOTH
def test_a_column_without_a_name_is_not_dropped(name):
    assert run_file(save([NAMES, *[[*row, "7"] for row in ROWS]], name)).refused("column 8", "no name")


def test_a_table_that_pandas_saved_twice_is_read():
    TABLE.to_csv("a.csv")
    read("a.csv").to_csv("a.csv")
    assert list(cells("a.csv")) == ["Unnamed: 1", "Unnamed: 0", *NAMES]


@BOTH
def test_a_footnote_is_no_patient(name):
    assert cells(save([NAMES, *ROWS, ["Source: ward 3"]], name, merges=["A42:G42"])) == CLEAN


@pytest.mark.parametrize(
    "text",
    [
        TABLE.to_csv(index=False, sep=" "),
        TABLE.to_string(index=False),
        "A study of cad\n" + TABLE.to_string(index=False).replace("\n", " \r\n"),
        TABLE.rename(columns="'{}'".format).to_csv(index=False),
        TABLE.to_csv(index=False, quotechar="'", quoting=1, sep=";", lineterminator="\r\n"),
        TABLE.to_csv(index=False, quotechar="'", quoting=2),
    ],
    ids=["spaces", "aligned", "aligned with a title", "quoted names", "all quoted", "words quoted"],
)
def test_spaces_and_single_quotes(text):
    Path("a.dat").write_bytes(text.encode())
    assert {
        name: [cell.removesuffix(".0") for cell in column] for name, column in cells("a.dat").items()
    } == CLEAN


def with_notes(notes, column, separator):
    rows = [[*NAMES[:column], "note", *NAMES[column:]]]
    rows += [[*row[:column], notes.get(line, ""), *row[column:]] for line, row in enumerate(ROWS, 2)]
    return save(rows, "notes.txt", separator)


@given(
    st.integers(2, 30),
    st.integers(1, 11),
    st.sampled_from(['"tall man', '"']),
    st.sampled_from(['"crushing" pain', '"', "5'10\"", "", '"fine"']),
    st.sampled_from([0, 3, 7]),
    st.sampled_from(",\t;"),
)
def test_a_stray_quote_never_swallows_patients(line, distance, opening, closing, column, separator):
    with pytest.raises(UserError, match=f"line {line}: a quotation mark"):
        cells(with_notes({line: opening, line + distance: closing}, column, separator))


def test_a_stray_quote_in_a_long_file_is_named():
    Path("a.csv").write_text('age,note,cad\n50,"tall,1\n' + "60,short,0\n" * 20_000)
    assert run_file("a.csv").refused("line 2: a quotation mark")


@pytest.mark.parametrize("column", [0, 3, 7])
def test_quotes_that_swallow_nothing_are_read(column):
    notes = {3: '"pain, nausea\nsweating, cough\n\nwell"', 5: '"crushing" pain', 7: "5'10\"", 9: "'tis"}
    read_back = cells(with_notes(notes, column, ","))
    assert read_back.pop("note")[1:8:2] == [
        "pain, nausea sweating, cough well",
        "crushing pain",
        "5'10\"",
        "'tis",
    ]
    assert read_back == CLEAN


def test_another_encoding_is_named_and_can_be_set(trained):
    table = patients().rename(columns={"age": "年龄"}).replace({"sex": {"male": "男", "female": "女"}})
    table.to_csv("a.csv", index=False, encoding="gbk")
    assert "windows-1252" in finding("a.csv", "file_read").message
    assert "dataset.encoding" in finding("a.csv", "encoding_assumed").message
    assert run_file("a.csv", target="年龄").refused("windows-1252", "dataset.encoding")
    assert run_file("a.csv", "dataset.encoding=utf-8").refused("line 1", "not utf-8")
    assert run_file("a.csv", "dataset.encoding=klingon").refused("no encoding 'klingon'")
    assert cells("a.csv", encoding="gbk")["年龄"] == table["年龄"].astype(str).tolist()

    patients().assign(note="检查").to_csv("b.csv", index=False, encoding="gbk")
    assert cadrisk("predict", trained / "run", "b.csv", "-o", "risks.csv", "dataset.encoding=gbk").status == 0
    assert set(read("risks.csv").note) == {"检查"}


def test_text_that_no_usual_encoding_reads_is_refused():
    TABLE.assign(note="、男性").to_csv("a.csv", index=False, encoding="shift_jis")
    assert run_file("a.csv").refused("dataset.encoding")


def test_merged_patient_numbers_keep_visits_together():
    table = patients(120).assign(patient_id=[1000 + 7 * (row // 4) for row in range(120)]).fillna(200)
    merges = [f"H{top}:H{top + 3}" for top in range(2, 122, 4)]
    save([list(table), *table.to_numpy().tolist()], "a.xlsx", merges=merges)
    assert run_file("a.xlsx", *QUICK, "dataset.patient_id=patient_id").status == 0
    predictions = read("run/predictions.csv")
    assert (predictions.groupby(predictions.row // 4).fold.nunique() == 1).all()


def test_a_patient_who_is_two_rows_tall_is_one_row():
    merges = [f"{letter}2:{letter}3" for letter in "ABCDEFG"]
    assert cells(save([NAMES, ROWS[0], [], *ROWS[1:]], "a.xlsx", merges=merges)) == CLEAN


def test_a_hidden_copy_is_no_rival():
    book = openpyxl.load_workbook(save([NAMES, *ROWS[:5]], "a.xlsx"))
    shown = book.create_sheet("Current")
    for row in [NAMES, *ROWS]:
        shown.append(row)
    book.worksheets[0].sheet_state = "hidden"
    book.active = shown
    book.save("a.xlsx")
    assert cells("a.xlsx") == CLEAN
    assert len(cells("a.xlsx", sheet="Sheet")["cad"]) == 5


def test_a_percent_cell_is_read_as_it_is_shown():
    shown = {"0%": "55%", "0.0%": "55.5%", "0.00%": "12.3450%", "[Red]0 %": "7%", '0"%"': "55", "0\\%": "55"}
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Data")
    sheet["AA2"], sheet["AB2"] = "ef", "cad"
    for row, (form, value) in enumerate(zip(shown, [0.55, 0.555, 0.12345, 0.07, 55, 55], strict=True), 3):
        sheet.cell(row, 27, value).number_format = form
        sheet.cell(row, 28, 1)
    book.save("a.xlsx")
    assert cells("a.xlsx")["ef"] == list(shown.values())


def test_percentages_and_merges_in_an_open_document():
    def text(name):
        return f'<table:table-cell office:value-type="string"><text:p>{name}</text:p></table:table-cell>'

    def number(value, kind="float", more=""):
        return f'<table:table-cell office:value-type="{kind}" office:value="{value}" {more}/>'

    rows = [
        text("id") + text("ef") + text("stenosis") + text("cad"),
        number(7, more='table:number-rows-spanned="2"')
        + number(0.55, "percentage", 'table:number-columns-repeated="2"')
        + number(1),
        "<table:covered-table-cell/>" + number(0.6) + number(0.705, "percentage") + number(0),
    ]
    content = io.StringIO()
    content.write('<office:document-content xmlns:office="o" xmlns:table="t" xmlns:text="x">')
    content.write('<table:table table:name="Data"><table:table-row table:number-rows-repeated="2"/>')
    content.writelines(f"<table:table-row>{row}</table:table-row>" for row in rows)
    content.write("</table:table></office:document-content>")
    with zipfile.ZipFile("a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", content.getvalue())
    expected = {"id": ["7", "7"], "ef": ["55%", "0.6"], "stenosis": ["55%", "70.5%"], "cad": ["1", "0"]}
    assert cells("a.ods") == expected
