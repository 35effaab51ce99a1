"""The manuscript against the page of the same run."""

import html
import re
import shutil
import subprocess
from pathlib import Path

import docx
import pandas as pd
import pytest

from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.findings import Finding
from cadrisk.report.report import Report
from cadrisk.report.stored import read_report, store_report
from cadrisk.report.tables import readable
from cadrisk.store.runs import Run
from helpers import QUICK, cadrisk, patients

NAME = "<b>ST</b> & $co$"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manuscript")
    patients().rename(columns={"st": NAME}).to_csv(folder / "cohort.csv", index=False)
    study = [f"dataset.path={folder}/cohort.csv", "dataset.target=cad", *QUICK]
    done = cadrisk("run", *study, "analyses=[characteristics,decision_curve,equation]", into=folder / "run")
    assert done.status == 0, done.stderr
    done = cadrisk("export", folder / "run", "-o", folder / "manuscript.docx")
    assert done.status == 0, done.stderr
    return folder


def text_of(element):
    return "".join(element.xpath(".//w:t/text()")).replace("\xa0", " ")


def test_it_has_every_sentence_cell_and_figure_of_the_page(folder):
    word = docx.Document(folder / "manuscript.docx")
    page = (folder / "run/report.html").read_text("utf-8")
    main = page[page.index("<main") : page.index('id="tripod"')]
    prose = " ".join(text_of(paragraph._p) for paragraph in word.paragraphs)
    said = re.findall(r"<(?:p|dd|li)>([^<]+)<", main)
    assert len(said) > 8
    assert [text for text in said if html.unescape(text).strip() not in prose] == []

    cells = {text_of(cell) for table in word.tables for cell in table._tbl.xpath(".//w:tc")}
    shown = {
        html.unescape(re.sub("<[^>]*>", "", cell)).strip() for cell in re.findall(r"(?s)<td.*?</td>", main)
    }
    assert NAME in shown and shown <= cells
    assert len(word.inline_shapes) == page.count("<img") == 2


def test_exhibits_are_numbered_cited_and_found_from_the_checklist(folder):
    word = docx.Document(folder / "manuscript.docx")
    by_style = {}
    for paragraph in word.paragraphs:
        by_style.setdefault(paragraph.style.name, []).append(text_of(paragraph._p))
    labels = [caption.partition(".")[0] for caption in by_style["Table Caption"]]
    main = [label for label in labels if "S" not in label]
    assert len(labels) == len(word.tables)
    assert main == [f"Table {number}" for number in range(1, len(main) + 1)]
    assert all(label in " ".join(by_style["Body Text"]) for label in [*main, "Figure 1", "Figure 2"])
    assert {"Abstract", "Methods", "Results", "Discussion", "Supplement"} <= set(by_style["Heading 1"])
    assert any(text.startswith("Ethics. [For the author:") for text in by_style["Body Text"])
    headings, *rows = ([cell.text for cell in row.cells] for row in word.tables[-1].rows)
    where = {row[0]: row[headings.index("Where")] for row in rows}
    assert where["Patient flow and characteristics"] == "Table 1; Table 2"


@pytest.mark.skipif(not (shutil.which("soffice") and shutil.which("pdftotext")), reason="needs LibreOffice")
def test_libreoffice_opens_it(folder):
    profile = f"-env:UserInstallation={Path('profile').resolve().as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", folder / "manuscript.docx"]
    subprocess.run(command, check=True, capture_output=True, timeout=200)
    text = subprocess.run(["pdftotext", "manuscript.pdf", "-"], capture_output=True, encoding="utf-8").stdout
    assert "Table 3. Performance" in text and "Table S1." in text and "Error" not in text


def test_a_stored_table_reads_as_it_did_and_no_patients_cell_is_stored():
    table = pd.DataFrame(
        {
            "text": ["007", "=1+1", None],
            "mixed": [1200, "final", 0.5],
            "count": [1, 2, 3000],
            "ratio": [float("inf"), float("nan"), 2.0],
        }
    )
    sections = {"one": Section("One", ["Text."], [Exhibit("one", "Caption.", table)])}
    finding = Finding("code", "warning", "column", "Message.", cells=("Mrs Example",))
    store_report(Path(), Report("Title", "", {}, sections, "", findings=(finding,)), {})
    stored = read_report(Run(Path(), {"kind": "run"})).report
    assert readable(stored.sections["one"].exhibits[0].table) == readable(table)
    assert "Mrs Example" not in Path("report.json").read_text("utf-8")


def test_a_run_without_its_report_or_a_figure_gets_a_plain_message(folder):
    run = shutil.copytree(folder / "run", Path("run"))
    (run / "figures/decision_curve.png").write_bytes(b"")
    assert cadrisk("export", run, "-o", "m.docx").refused("decision_curve.png", "damaged")
    (run / "report.json").write_text("[]")
    assert cadrisk("export", run, "-o", "m.docx").refused("report.json", "damaged")
    (run / "report.json").unlink()
    assert cadrisk("export", run, "-o", "m.docx").refused("earlier versions", "Run the study again")
    assert not Path("m.docx").exists()
