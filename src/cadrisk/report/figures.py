"""Drawing exhibits as PNG and PDF."""

import io
import logging
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.engine.errands import Done, Errands
from cadrisk.engine.fingerprint import fingerprint
from cadrisk.report.fonts import installed_fonts, quick_fonts

DPI = 300
_MISSING_GLYPH = re.compile(r"Glyph (\d+) .* missing")


@dataclass(frozen=True)
class Drawing:
    png: bytes
    pdf: bytes
    inches: float  # its width
    undrawable: frozenset[str] = frozenset()  # the characters that no installed font has


class Figures:
    """A report's figures, each drawn as an errand."""

    def __init__(self, errands: Errands | None = None) -> None:
        self.drawings: dict[str, Drawing] = {}
        self.errands = errands or Errands()
        self._started: dict[str, Callable[[], Done]] = {}

    def start(self, section: Section) -> None:
        for exhibit in section.exhibits:
            if exhibit.draw:
                key = fingerprint(exhibit.draw, exhibit.table, installed_fonts())
                self._started[exhibit.name] = self.errands.start(render, exhibit, key=key)

    def failures(self) -> list[str]:
        """Waits for the `drawings`, and says which could not be made. Those are shown as their tables."""
        failures = []
        for name, wait in self._started.items():
            done = wait()
            if done.error:
                failures.append(f"The figure '{name}' failed: {done.error}")
            else:
                self.drawings[name] = done.value
        self._started = {}
        return failures

    @property
    def undrawable(self) -> set[str]:
        return set().union(*(drawing.undrawable for drawing in self.drawings.values()))


def render(exhibit: Exhibit) -> Drawing:
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    from matplotlib import style
    from matplotlib.figure import Figure

    assert exhibit.draw
    png = io.BytesIO()
    pdf = io.BytesIO()
    with style.context(["default", _style()]), warnings.catch_warnings(record=True) as raised:
        warnings.filterwarnings("always", _MISSING_GLYPH.pattern)
        figure = Figure(layout="constrained")
        exhibit.draw(figure, exhibit.table)
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        figure.set_layout_engine(None)  # lay out once for both files
        figure.savefig(png, format="png", dpi=DPI, pil_kwargs={"compress_level": 3})
        figure.savefig(pdf, format="pdf", dpi=DPI, metadata={"CreationDate": None})
    missing = [_MISSING_GLYPH.match(str(warning.message)) for warning in raised]
    undrawable = frozenset(chr(int(match[1])) for match in missing if match)
    return Drawing(png.getvalue(), pdf.getvalue(), figure.get_figwidth(), undrawable)


def _style() -> dict[str, Any]:
    return {
        "font.family": quick_fonts(),
        "font.size": 9,
        "text.parse_math": False,  # a name with dollar signs is text
        "axes.titlesize": 9,
        "axes.titley": 1,  # or each drawing measures the axes to place their title
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.formatter.useoffset": False,
        "figure.labelsize": 9,
        "figure.constrained_layout.h_pad": 0.07,
        "figure.constrained_layout.w_pad": 0.07,
        "legend.fontsize": 8,
        "legend.frameon": False,
        "lines.linewidth": 1.4,
        "xtick.labelsize": 8,
        "ytick.labelsize": 8,
        "pdf.fonttype": 42,  # journals ask for embedded TrueType
    }
