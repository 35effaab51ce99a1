"""Whether a marker adds anything to the other predictors."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.stats import chi2

from cadrisk.analyses.common.displays import which_question
from cadrisk.analyses.common.pairs import SIGNIFICANT, difference, method, ruled_out
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.analyses.common.terms import Terms, as_many_as_fit, design, one_row_each, terms_of
from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.config.schema import Share
from cadrisk.config.settings import Texts
from cadrisk.engine.fits import Data
from cadrisk.evaluation.folds import out_of_fold
from cadrisk.evaluation.refitter import Refitter
from cadrisk.evaluation.study import Study
from cadrisk.stats.bootstrap import Statistic
from cadrisk.stats.cox import fit_cox
from cadrisk.stats.logistic import log_likelihood
from cadrisk.stats.metrics import BINARY
from cadrisk.stats.sample import Predicted
from cadrisk.stats.survival import EVENT
from cadrisk.words import p_value, with_interval

# With fewer patients of the rarer outcome for each term, the test finds too much.
_EVENTS_PER_TERM = 5
_TRACE_OF_RIDGE = 1e-6


def analyse(
    study: Study, refitter: Refitter, markers: Annotated[Texts, Field(min_length=1)], threshold: Share | None
) -> Section:
    cohort = study.cohort
    model = study.explained[0]
    positions = list(dict.fromkeys(cohort.position(name, "analyses.added_value.markers") for name in markers))
    threshold = threshold or _usual_threshold(study)
    measures: dict[str, Statistic] = {
        "roc_auc": BINARY["roc_auc"].formula,
        "brier": BINARY["brier"].formula,
        "net_benefit": lambda sample: sample.net_benefit(np.array([threshold])),
    }
    k_fold = study.config.validation.scheme == "nested"
    base = _without(positions, refitter, model)

    rows: list[tuple[object, ...]] = []
    for position in positions:
        name = cohort.columns[position].name
        others = [other for other in positions if other != position]
        statistic, p = likelihood_ratio(cohort, position, others)
        rows.append((name, "likelihood_ratio", statistic, np.nan, np.nan, p))
        measured = ~np.isnan(cohort.X[:, position])
        sides = [
            study.samples(repeats, within=measured) for repeats in (_without(others, refitter, model), base)
        ]
        for measure, formula in measures.items():
            gain = difference(formula, *sides, bootstrap=None if k_fold else study.bootstrap)
            rows.append((name, measure, *gain))
    table = pd.DataFrame(rows, columns=["marker", "measure", "estimate", "low", "high", "p"])

    regression = "Cox" if cohort.times else "logistic"
    text = [
        "Each marker is added alone to the predictors that are no markers, in the patients who have its "
        f"value. Whether it carries information is told by the likelihood-ratio test of a {regression} "
        "regression, whose estimate is the chi-squared statistic. That test is far more sensitive than a "
        "difference in AUC.",
        f"How much it helps is told by developing {study.labels[model]} with and without it on the same "
        f"folds. The differences are with minus without, so a Brier score gains by falling. They are tested "
        f"by {method(k_fold=k_fold)}. Net benefit is at a threshold of {threshold:.1%}.",
    ]
    exhibit = Exhibit("added_value", "What each marker adds, with 95% intervals.", table)
    summary = [
        _verdict(name, part.set_index("measure")) for name, part in table.groupby("marker", sort=False)
    ]
    return Section("Added value", text + which_question(study), [exhibit], summary=summary)


def _usual_threshold(study: Study) -> float:
    fixed = study.config.decision.threshold
    return fixed if isinstance(fixed, float) else study.observed.prevalence(study.tested)


def _without(positions: Sequence[int], refitter: Refitter, model: str) -> list[Predicted]:
    """The columns are emptied, so that no formula can bring them back in."""
    if not positions:
        return refitter.study.predictions[model]
    X = refitter.data.X.copy()
    X[:, positions] = np.nan
    return out_of_fold(refitter.again(model, refitter.study.scheme.outer, Data(X, refitter.data.observed)))


def likelihood_ratio(cohort: Cohort, position: int, left_out: list[int]) -> tuple[float, float]:
    """The statistic and p of one predictor, beside all the others that are not `left_out`."""
    cohort = one_row_each(cohort.take(~np.isnan(cohort.X[:, position])))
    by_position = {terms.position: terms for terms in terms_of(cohort) if terms.position not in left_out}
    marker = by_position.pop(position, None)
    if marker is None:
        return np.nan, np.nan
    base = design(_to_adjust_for(cohort, marker, list(by_position.values())), cohort.X)
    full = np.hstack([base, marker.of(cohort.X)])
    statistic = max(0, 2 * (_log_likelihood(cohort, full) - _log_likelihood(cohort, base)))
    return statistic, chi2.sf(statistic, len(marker.names))


def _to_adjust_for(cohort: Cohort, marker: Terms, others: list[Terms]) -> list[Terms]:
    """All of them, or if the events are too few, those most tied to the outcome or to the marker."""
    sick = _events(cohort)
    room = min(sick.sum(), len(sick) - sick.sum()) // _EVENTS_PER_TERM
    targets = _standardised(np.column_stack([sick, marker.of(cohort.X)]))
    ranked = sorted(others, key=lambda terms: -np.abs(targets.T @ _standardised(terms.of(cohort.X))).max())
    return as_many_as_fit(ranked, room)


def _standardised(columns: Array) -> Array:
    return (columns - columns.mean(axis=0)) / np.maximum(columns.std(axis=0), np.finfo(float).tiny)


def _events(cohort: Cohort) -> Array:
    return cohort.times.status == EVENT if cohort.times else cohort.y > 0


def _log_likelihood(cohort: Cohort, design: Array) -> float:
    centred = design - design.mean(axis=0)
    if cohort.times:
        return fit_cox(centred, cohort.times.time, _events(cohort), _TRACE_OF_RIDGE).log_likelihood
    return log_likelihood(centred, _events(cohort), _TRACE_OF_RIDGE)


def _verdict(marker: str, measures: pd.DataFrame) -> str:
    p = measures.loc["likelihood_ratio", "p"]
    if np.isnan(p):
        return f"'{marker}' does not vary, so it can add nothing."
    finding = "adds information" if p < SIGNIFICANT else "is not shown to add information"
    auc = measures.loc["roc_auc", ["estimate", "low", "high"]].tolist()
    sentence = (
        f"'{marker}' {finding} to the other predictors (likelihood-ratio {p_value(p)}). In held-out patients "
        f"it changes the AUC by {with_interval(auc, '+.3f')}."
    )
    if excluded := ruled_out("roc_auc", *auc[1:]):
        sentence += f" The data rule out that AUC's {excluded}."
    return sentence
