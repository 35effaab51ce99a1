"""A predictor as a field of the form, with all that reading.js needs to read it as `predict` would."""

from typing import Any

import numpy as np

from cadrisk.columns.column import Column
from cadrisk.columns.encode import LARGEST
from cadrisk.columns.scoring import IMPUTED
from cadrisk.columns.trouble import TROUBLE
from cadrisk.model.fitted import Chain
from cadrisk.model.steps import SEVERAL, Scored
from cadrisk.store.models import SavedModel
from cadrisk.words import in_words

WORDS = {code: wording.flag for code, wording in TROUBLE.items()} | {"imputed": IMPUTED}


def field_of(column: Column) -> dict[str, Any]:
    field = {
        "label": column.label,
        "levels": column.level_names or column.levels,
        "blank_level": column.level_of("") if column.levels else None,
        "pooled": column.pooled,
    }
    if column.levels:
        return field
    lowest, _ = column.range or column.seen or (-1, 1)
    return field | {
        "unit": column.unit or column.written_unit,
        "units": sorted(column.units),
        "hint": _hint(column),
        "keyboard": "text" if lowest < 0 else "decimal",  # a phone's decimal keyboard has no minus
        "range": np.nan_to_num(column.range).tolist(),
        "seen": column.seen,
        "largest": LARGEST,
        "missing": column.missing,
        "thousands_mark": column.thousands_mark,
        "never_negative": column.never_negative and not column.range,
    }


def scored_items(saved: SavedModel) -> list[dict[str, Any]]:
    """What a points model gives points for: each a field, or a formula over several."""
    body = saved.model.body
    if not isinstance(body, Chain) or not any(isinstance(step, Scored) for step in body.steps):
        return []
    labels = body.get_feature_names_out([column.label for column in saved.columns])
    sources = body.sources(len(saved.columns)).tolist()
    return [
        {"label": label, "field": None if source == SEVERAL else source}
        for label, source in zip(labels, sources, strict=True)
    ]


def _hint(column: Column) -> str:
    def span(ends: tuple[float, ...]) -> str:
        return " to ".join(np.format_float_positional(end, trim="-").replace("-", "−") for end in ends)

    parts = []
    if column.codes:
        parts.append(f"Patients had {in_words([column.show(code) for code in column.codes])}.")
    elif column.seen:
        parts.append(f"Most patients had {span(column.seen)}.")
    if column.range and np.isfinite(column.range).all():
        parts.append(f"Allowed: {span(column.range)}.")
    return " ".join(parts)
