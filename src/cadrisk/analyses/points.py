"""Each points score as a card, with its table from total to risk."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.evaluation.refitter import Refitter
from cadrisk.evaluation.study import Study
from cadrisk.model.fitted import Chain, Model
from cadrisk.model.narrowing import narrowed, used_columns
from cadrisk.model.steps import SEVERAL, Scored
from cadrisk.pipeline.recipes import Learner
from cadrisk.plots import short_models

NOT_MEASURED = "not measured"
_MOST_PATIENTS = (0.01, 0.99)


def analyse(study: Study, refitter: Refitter) -> Section | None:
    names = [name for name in study.labels if _is_points(study, name)]
    if not names:
        return None
    text = [
        "Take one line of the card for each predictor, add up the points, and read the risk off the table. "
        "The card was made from all patients. Its performance above is that of the whole procedure, in which "
        "each training set made a card of its own."
    ]
    exhibits = []
    for name in names:
        label = study.labels[name]
        final = refitter.final_model(name)
        inputs = len(study.cohort.columns)
        used = list(used_columns(final, inputs))
        model = narrowed(final, inputs)
        chain = model.body
        assert isinstance(chain, Chain)
        scored = chain.steps[-1]
        assert isinstance(scored, Scored)
        card = _card(chain, scored, [study.cohort.columns[position] for position in used])
        risks = _risks(model, chain, scored)
        text.append(f"{label}: {_reading(model, risks, chain.prepare(study.cohort.X[:, used]).sum(axis=1))}")
        draw = partial(short_models.risk_by_total, outcome=study.cohort.outcome.label)
        exhibits += [
            Exhibit(f"points_card_{name}", f"{label}: the card.", card),
            Exhibit(f"points_risk_{name}", f"{label}: from total to risk.", risks, draw, show_table=True),
        ]
    return Section("The points score", text, exhibits)


def _is_points(study: Study, name: str) -> bool:
    recipe = study.final[name].trained.recipe
    return study.models[name].among is None and isinstance(recipe, Learner) and recipe.family.takes_points


def _card(chain: Chain, scored: Scored, columns: Sequence[Column]) -> pd.DataFrame:
    names = chain.get_feature_names_out([column.name for column in columns])
    lines = []
    for position, source in enumerate(chain.sources(len(columns))):
        column = Column(names[position], names[position]) if source == SEVERAL else columns[source]
        bands = _bands(column, scored.cuts[position], scored.points[position])
        lines += [(column.title, band, int(points)) for band, points in bands]
        if not column.blank_is_no:
            lines.append((column.title, NOT_MEASURED, int(scored.if_missing[position])))
    return pd.DataFrame(lines, columns=["predictor", "value", "points"])


def _bands(column: Column, cuts: Array, points: Array) -> Iterator[tuple[str, float]]:
    if column.levels:
        for level, name in enumerate(column.level_names):
            yield name, points[np.searchsorted(cuts, level, "right")]
        return
    for (low, high), earned in zip(pairwise([-np.inf, *cuts, np.inf]), points, strict=True):
        yield _band_name(low, high, column.codes), earned


def _band_name(low: float, high: float, codes: Sequence[float]) -> str:
    """`codes` are the few values that a count or a class takes."""
    shown = partial(np.format_float_positional, trim="-")
    if np.isinf(high):
        return "any value" if np.isinf(low) else f"{shown(low)} or more"
    within = [float(code) for code in codes if low <= code < high]
    if len(within) == 1:
        return shown(within[0])
    return f"under {shown(high)}" if np.isinf(low) else f"{shown(low)} to under {shown(high)}"


def _risks(model: Model, chain: Chain, scored: Scored) -> pd.DataFrame:
    """From the model itself. All its columns weigh the same, so the first one can carry the total."""
    highest = np.maximum([points.max() for points in scored.points], scored.if_missing)
    totals = np.arange(int(highest.sum()) + 1)
    rows = np.zeros((len(totals), len(highest)))
    rows[:, 0] = totals
    risks = model.decision.risks(chain.layout.outputs(chain.predictor.output, rows))
    return pd.DataFrame({"total": totals, **model.risk_columns(risks)})


def _reading(model: Model, risks: pd.DataFrame, totals: Array) -> str:
    low, high = np.quantile(totals, _MOST_PATIENTS, method="nearest")
    text = (
        f"totals run from 0 to {risks['total'].max()}. Nearly all patients scored {low:.0f} to {high:.0f}, "
        "and the risks beyond that are extrapolated."
    )
    threshold = model.decision.threshold
    if threshold is not None and (positive := risks["total"][risks["risk"] >= threshold].tolist()):
        text += f" A total of {positive[0]} or more is called positive."
    return text
