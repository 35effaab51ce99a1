"""Univariable and multivariable hazard ratios, and whether the hazards are proportional."""

import numpy as np
import pandas as pd
from scipy.stats import chi2

from cadrisk.analyses.common.pairs import SIGNIFICANT
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.analyses.common.terms import (
    Regression,
    Terms,
    about_gaps,
    design,
    one_row_each,
    ratios,
    strongest,
)
from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.cohort.times import Times
from cadrisk.config.schema import Few
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.stats.cox import CoxFit, fit_cox, proportionality_tests
from cadrisk.stats.inference import Z, holm
from cadrisk.stats.survival import COMPETING, EVENT, cumulative_hazard, event_free
from cadrisk.words import in_words

_TRACE_OF_RIDGE = 1e-4  # keeps the ratio of a level without events finite
_EVENTS_PER_TERM = 2  # with fewer, an unpenalised fit runs off


def analyse(evaluation: Evaluation, most: Few) -> Section | None:
    cohort = one_row_each(evaluation.cohort)
    times = cohort.times
    if times is None:
        return None
    regression = _by_cox(times)
    predictors = strongest(cohort, regression, min(most, regression.freedom // _EVENTS_PER_TERM))
    checks = _proportionality(cohort, times, predictors)
    exhibits = [
        ratios(evaluation, cohort, predictors, regression, "hazard ratio"),
        Exhibit(
            "proportional_hazards", "Whether each hazard ratio stays the same over time.", checks, folded=True
        ),
    ]
    text = (
        "These are descriptive, from unpenalised Cox regressions over all of the follow-up, and no model "
        "uses them. Intervals are Wald's. Proportional hazards are checked by Grambsch and Therneau's "
        "score test."
    )
    if cohort.outcome.competing:
        text += " The ratios are cause-specific: they are about the rate among those still free of any event."
    if len(predictors) < len(cohort.columns):
        text += f" Shown are the {len(predictors)} predictors that say most alone."
    return Section("Hazard ratios", [text, *about_gaps(evaluation)], exhibits, concerns=_drifting(checks))


def _fit(design: Array, times: Times) -> CoxFit:
    return fit_cox(design - design.mean(axis=0), times.time, times.status == EVENT, _TRACE_OF_RIDGE)


def _by_cox(times: Times) -> Regression:
    def wald(design: Array, rows: Array) -> tuple[Array, Array]:
        fitted = _fit(design, times.take(rows))
        return fitted.coefficients, fitted.errors

    def intervals(design: Array, rows: Array, terms: int) -> Array:
        coefficients, errors = wald(design, rows)
        return (coefficients[:, None] + np.outer(errors, [0, -Z, Z]))[:terms]

    # White and Royston: an imputation should know each event, and its cumulative hazard by then.
    events = [times.status == cause for cause in (EVENT, COMPETING) if cause in times.status]
    hazards = [cumulative_hazard(times.time, event).at(times.time) for event in events]
    return Regression(wald, intervals, np.column_stack([*events, *hazards]), freedom=int(events[0].sum()))


def _proportionality(cohort: Cohort, times: Times, predictors: list[Terms]) -> pd.DataFrame:
    fitted = _fit(design(predictors, cohort.X), times)
    event = times.status == EVENT
    # On the scale of Kaplan and Meier's curve, a few late events do not decide the test.
    passed = 1 - event_free(times.time, event.astype(int)).before(np.sort(times.time[event]))
    ends = np.cumsum([len(terms.names) for terms in predictors])
    every = np.arange(ends[-1])
    tests = proportionality_tests(fitted, passed, [*np.split(every, ends[:-1]), every])
    table = pd.DataFrame(tests, columns=["chi_squared", "df"])
    table.insert(
        0, "predictor", [*(cohort.columns[terms.position].label for terms in predictors), "All together"]
    )
    table["p"] = chi2.sf(table["chi_squared"], table["df"])
    table["p_holm"] = [*holm(table["p"].iloc[:-1].fillna(1).to_numpy()), np.nan]
    return table


def _drifting(checks: pd.DataFrame) -> list[str]:
    names = checks.loc[checks["p_holm"] < SIGNIFICANT, "predictor"].tolist()
    if not names:
        return []
    return [
        f"The hazards are not proportional for {in_words(names)}: a hazard ratio, or a Cox model, gives only "
        "the average of an effect that changes over time."
    ]
