"""The fonts of the figures. Each character comes from the first font that has it."""

import hashlib
import io
import logging
from dataclasses import replace
from functools import cache
from pathlib import Path

from cadrisk.store.files import replacing

_MAIN = "DejaVu Sans"  # comes with matplotlib
_FALLBACKS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC", "Arial Unicode MS"),
    *("WenQuanYi Zen Hei", "Noto Sans"),
)
_EXCERPT = "cadrisk excerpt"
_USUAL_CHARACTERS = (*range(0x20, 0x100), *map(ord, "\N{MINUS SIGN}\N{EN DASH}…≤≥"))


@cache
def installed_fonts() -> list[str]:
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    from matplotlib.font_manager import get_font_names

    installed = get_font_names()
    return [_MAIN, *(font for font in _FALLBACKS if font in installed)]


@cache
def quick_fonts() -> list[str]:
    """The same letters, led by an excerpt of the main font that has no ligatures.

    Every PDF embeds the letters that it uses. Finding them in the whole font is a quarter of a figure's time.
    """
    fonts = installed_fonts()
    from matplotlib.font_manager import FontProperties, findfont, fontManager

    regular = findfont(FontProperties(family=[_MAIN]))
    try:
        excerpt = _stored(_excerpt_of(regular))
    except OSError:
        return fonts
    for face in [face for face in fontManager.ttflist if face.name == _MAIN]:
        file = str(excerpt) if Path(face.fname).resolve() == Path(regular).resolve() else face.fname
        fontManager.ttflist.append(replace(face, name=_EXCERPT, fname=file))
    return [_EXCERPT, *fonts]


def _excerpt_of(file: str) -> bytes:
    from fontTools import subset

    # The old table of kerning does as well as the tables of layout, which are slow to embed.
    options = subset.Options(name_IDs=["*"], glyph_names=True, legacy_kern=True)
    options.drop_tables += ["FFTM", "MATH", "GSUB", "GPOS", "GDEF"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=_USUAL_CHARACTERS)
    content = io.BytesIO()
    with subset.load_font(file, options) as font:
        subsetter.subset(font)
        font.save(content)
    return content.getvalue()


def _stored(font: bytes) -> Path:
    """Beside matplotlib's list of fonts, under a name that only this content has."""
    from matplotlib import get_cachedir

    path = Path(get_cachedir(), f"cadrisk-{hashlib.sha256(font).hexdigest()[:16]}.ttf")
    if not path.is_file() or path.read_bytes() != font:
        with replacing(path) as draft:
            draft.write_bytes(font)
    return path
