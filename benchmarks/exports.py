"""The calculator for the default study: its size, and how long it takes to write."""

from pathlib import Path

from measure import CADRISK, process, report

_LARGEST = 1_000_000  # bytes


def exports():
    process(*CADRISK, "run", "dataset=uci", "analyses=[]", "validation.repeats=1", "hydra.run.dir=exported")
    taken, _ = process(*CADRISK, "export", "exported", "-o", "calculator.html")
    size = Path("calculator.html").stat().st_size
    result = f"{size / 1000:.0f} kB, written in {taken:.1f} s"
    report("Calculator for recommended on UCI", result, "under 1 MB", size < _LARGEST)
