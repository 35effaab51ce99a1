"""The exports of the default study: their sizes, and how long they take to write."""

from pathlib import Path

from measure import CADRISK, process, report

_LARGEST_CALCULATOR = 1_000_000  # bytes


def exports():
    process(*CADRISK, "run", "dataset=uci", "engine.cache=false", "hydra.run.dir=exported")
    calculator = Path("calculator.html")
    result = _export(calculator)
    is_small = calculator.stat().st_size < _LARGEST_CALCULATOR
    report("Calculator for recommended on UCI", result, "under 1 MB", is_small)
    report("Spreadsheet for logistic on UCI", _export(Path("model.xlsx")))
    report("Manuscript of the default run on UCI", _export(Path("manuscript.docx")))


def _export(path):
    usage = process(*CADRISK, "export", "exported", "-o", path)
    return f"{path.stat().st_size / 1000:.0f} kB, written in {usage.seconds:.1f} s"
