"""Drawing one exhibit as PNG and PDF."""

import io
import logging
import warnings
from functools import cache
from typing import Any

from cadrisk.analyses.common.section import Exhibit

DPI = 300
_FALLBACK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC", "Arial Unicode MS"),
    *("WenQuanYi Zen Hei", "Noto Sans"),
)


@cache
def _style() -> dict[str, Any]:
    from matplotlib.font_manager import get_font_names

    return {
        "font.family": ["DejaVu Sans", *(font for font in _FALLBACK_FONTS if font in get_font_names())],
        "font.size": 9,
        "text.parse_math": False,  # a name with dollar signs is text
        "axes.titlesize": 9,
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


def render(exhibit: Exhibit) -> tuple[bytes, bytes, float]:
    """The PNG, the PDF, and the width in inches."""
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    from matplotlib import style
    from matplotlib.figure import Figure

    assert exhibit.draw
    png, pdf = io.BytesIO(), io.BytesIO()
    with style.context(["default", _style()]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a script that no installed font has
        figure = Figure(layout="constrained")
        exhibit.draw(figure, exhibit.table)
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        figure.set_layout_engine(None)  # lay out once for both files
        figure.savefig(png, format="png", dpi=DPI, pil_kwargs={"compress_level": 3})
        figure.savefig(pdf, format="pdf", dpi=DPI, metadata={"CreationDate": None})
    return png.getvalue(), pdf.getvalue(), figure.get_figwidth()
