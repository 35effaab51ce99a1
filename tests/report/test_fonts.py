import pandas as pd

from cadrisk.analyses.common.section import Exhibit
from cadrisk.report import figures, fonts


def labels(figure, table):
    figure.set_size_inches(3, 1)
    figure.text(0.1, 0.6, "AVAIL: Troponin ≥ 5 µg/l, возраст")
    figure.text(0.1, 0.2, "Total points", weight="bold", style="italic")


def test_the_excerpt_of_the_font_changes_no_pixel(monkeypatch):
    exhibit = Exhibit("labels", "", pd.DataFrame(), labels)
    quick = figures.render(exhibit)
    assert fonts.quick_fonts() != fonts.installed_fonts()
    monkeypatch.setattr(figures, "quick_fonts", fonts.installed_fonts)
    assert figures.render(exhibit).png == quick.png
    assert b"/FontFile2" in quick.pdf and not quick.undrawable
