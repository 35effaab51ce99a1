"""Putting the page together."""

import base64
import hashlib
import math
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from cadrisk import __version__
from cadrisk.arrays import Array
from cadrisk.errors import UserError
from cadrisk.exports.calculator import about
from cadrisk.exports.calculator.boosters import Unsupported
from cadrisk.exports.calculator.description import SAME_RISK, as_lists, describe
from cadrisk.exports.calculator.fields import WORDS, field_of, scored_items
from cadrisk.model.steps import Scaled
from cadrisk.privacy import FEW_PATIENTS
from cadrisk.store.models import SavedModel
from cadrisk.store.runs import Run
from cadrisk.store.synthetic import synthetic_rows

_SCRIPTS = ("model.js", "reasons.js", "reading.js", "page.js")


def write(run: Run, saved: SavedModel, path: Path) -> None:
    """Write the calculator of the model `saved` from `run` to `path`."""
    if run.manifest["format_version"] == 1:
        saved = _without_patients_values(saved)
    _check_quantiles(run, saved)
    background = saved.synthetic
    try:
        model = describe(saved.model, np.vstack([background, _with_gaps(background)]))
    except Unsupported as part:
        raise UserError(
            f"There is no calculator for '{saved.name}' ({saved.label}), because it uses {part}. "
            "A calculator takes regression, points and tree models, and stacks of them. "
            "Choose one with --model."
        ) from None

    data = {
        "model": model,
        "fields": [field_of(column) for column in saved.columns],
        "scored": scored_items(saved),
        "words": WORDS,
        "is_graded": saved.outcome.graded,
        "parts": about.parts(saved),
        "background": as_lists(background),
        "background_risks": saved.model.risks(background).tolist(),
        "same_risk": SAME_RISK,
    }
    script = _script()
    page = (
        _templates()
        .get_template("calculator.html")
        .render(
            title=about.title(saved),
            subtitle=about.subtitle(run, saved),
            cautions=about.cautions(run, saved),
            about=about.about(run, saved),
            threshold=saved.model.decision.threshold,
            version=__version__,
            data=data,
            script=script,
            script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    path.write_text(page, "utf-8")


def _without_patients_values(saved: SavedModel) -> SavedModel:
    """In format 1, the synthetic rows and the ends of the seen ranges are values that patients had."""
    columns = tuple(
        replace(column, seen=_rounded_outwards(*column.seen)) if column.seen else column
        for column in saved.columns
    )
    return replace(saved, columns=columns, synthetic=synthetic_rows(saved.synthetic, columns))


def _rounded_outwards(low: float, high: float) -> tuple[float, float]:
    """To the power of ten that is at most a fifth of the range."""
    digits = -math.floor(math.log10((high - low or abs(high) or 1) / 5))
    step = 10.0**-digits
    return round(math.floor(low / step) * step, digits), round(math.ceil(high / step) * step, digits)


def _check_quantiles(run: Run, saved: SavedModel) -> None:
    """With only a few patients between one quantile and the next, a quantile transform lists their values."""
    steps = [step for chain in saved.model.body.chains() for step in chain.steps if isinstance(step, Scaled)]
    fewest_rows = FEW_PATIENTS * max((len(step.quantiles) for step in steps if step.normalised), default=0)
    if run.manifest["data"]["rows"] < fewest_rows:
        raise UserError(
            f"There is no calculator for '{saved.name}' ({saved.label}): in a cohort this small, its "
            "quantile transform would put the patients' values in the page. Run it with "
            "preprocessing.quantile=[]."
        )


def _with_gaps(rows: Array) -> Array:
    """Each row without one of its values, in turn."""
    columns = np.arange(rows.shape[1])
    return np.where(np.arange(len(rows))[:, None] % len(columns) == columns, np.nan, rows)


def _script() -> str:
    folder = files(__package__) / "templates"
    return "\n".join(['\n"use strict";\n', *((folder / name).read_text("utf-8") for name in _SCRIPTS)])


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("cadrisk.exports.calculator"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates
