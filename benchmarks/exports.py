"""The exports of default runs: their sizes, and how long they take to write."""

from pathlib import Path

from commands import cardio_file, wide_file
from measure import CADRISK, process, report

_LARGEST_CALCULATOR = 1_000_000  # bytes
_FORMS = {"Calculator": "calculator.html", "Spreadsheet": "model.xlsx", "Manuscript": "manuscript.docx"}


def exports():
    _export_each("UCI", "dataset=uci")
    size = Path("UCI/calculator.html").stat().st_size
    report("Calculator on UCI", f"{size / 1000:.0f} kB", "under 1 MB", size < _LARGEST_CALCULATOR)
    if path := cardio_file(rows=35_000):
        _export_each("35,000 rows", f"dataset.path={path}", "dataset.target=cardio")
    _export_each("500 columns", f"dataset.path={wide_file(columns=500)}", "dataset.target=cad")


def _export_each(cohort, *settings):
    folder = Path(cohort.replace(",", "").replace(" ", "_"))
    process(*CADRISK, "run", *settings, f"hydra.run.dir={folder}/run")
    for form, name in _FORMS.items():
        usage = process(*CADRISK, "export", folder / "run", "-o", folder / name)
        size = (folder / name).stat().st_size
        report(f"{form}, {cohort}", f"{size / 1000:,.0f} kB, written in {usage.seconds:.1f} s")
