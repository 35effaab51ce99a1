"""How the first model does within each centre, and in a centre that it was not developed in."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from cadrisk.analyses.common.by_centre import ByCentre
from cadrisk.analyses.common.displays import which_question
from cadrisk.analyses.common.section import Exhibit, Section, interval
from cadrisk.arrays import Array, ratio
from cadrisk.engine.fits import FitError
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.evaluation.refitter import Refitter
from cadrisk.findings import Stop
from cadrisk.folds.schemes import centres_in_turn, scheme_of_sides
from cadrisk.folds.splits import inner_folds
from cadrisk.stats.sample import Predicted, Sample
from cadrisk.words import in_words, with_interval

_POOLED = "Model, all centres pooled"
_WITHIN = "Model, within centres"
_CENTRE_ALONE = "The centre alone"
_WORTH_SAYING = 0.01  # of AUC
_MOST_NAMED = 12
_FEWEST_TO_LEAVE_OUT = 3
_MOST_TURNS = 6  # more centres than this are left out a few at a time
_TOLERATED = 0.05  # of observed:expected around 1


def analyse(evaluation: Evaluation, refitter: Refitter | None, leave_out: bool) -> Section | None:
    site = evaluation.cohort.site
    if site is None or len(names := pd.unique(site[evaluation.tested])) < 2:
        return None
    label = evaluation.primary_label
    as_validated = ByCentre.of(evaluation, site, evaluation.primary_repeats)
    aucs = _sources_of_auc(evaluation, site, names)
    sources = pd.DataFrame({"ranking_by": name} | interval("roc_auc", auc) for name, auc in aucs.items())
    exhibits = [
        *as_validated.exhibits("centres", f"{label} in each centre."),
        Exhibit(
            "centre_auc",
            "Where the AUC comes from. The last rows are cross-validated logistic models.",
            sources,
        ),
    ]
    text = [
        "The centre is never a predictor, but a model can recognise it from case mix and from which tests "
        "were done. The within-centre AUC leaves that out."
    ]
    concerns = _about_pooling(aucs)

    scheme = evaluation.config.validation.scheme
    if refitter and scheme == "by_site":
        summary = [_when_left_out(as_validated)]
        concerns += _miscalibrated(as_validated)
    else:
        summary = [_within_centres(as_validated, aucs[_WITHIN])]

    is_internal = refitter and evaluation.primary in refitter.study.folds and scheme in ("nested", "holdout")
    if refitter and leave_out and is_internal and len(names) >= _FEWEST_TO_LEAVE_OUT:
        if left_out := _left_out(refitter, site):
            caption = f"{label} in each centre, when developed without it."
            exhibits = [*left_out.exhibits("centres_left_out", caption), *exhibits]
            summary.insert(0, _when_left_out(left_out))
            concerns += _miscalibrated(left_out)
            text.append(_how_left_out(len(names)))
        else:
            text.append("Without one of the centres, too few patients remain to develop the model.")
    return Section("Centres", text + which_question(evaluation), exhibits, summary=summary, concerns=concerns)


def _left_out(refitter: Refitter, site: Array) -> ByCentre | None:
    study = refitter.study
    sides = centres_in_turn(site, _MOST_TURNS)
    try:
        scheme = scheme_of_sides(sides, study.config.validation, study.cohort, study.config.seed)
        repeats = refitter.risks_again(study.primary, scheme.outer)
    except (FitError, Stop):
        return None
    of_everyone = Evaluation(study.config, study.cohort, {study.primary: repeats}, study.labels, ())
    return ByCentre.of(of_everyone, site, repeats)


def _how_left_out(centres: int) -> str:
    how = (
        "each centre in turn"
        if centres <= _MOST_TURNS
        else f"each of {_MOST_TURNS} groups of centres in turn"
    )
    return (
        f"The model was also developed again without {how}, which is the closest to trying it in a new one."
    )


def _sources_of_auc(evaluation: Evaluation, site: Array, names: Array) -> dict[str, Array]:
    def within_centres(sample: Sample) -> Array:
        pairs = [
            fold.take(site[fold.predicted.rows] == name).concordance()
            for fold in sample.folds
            for name in names
        ]
        return ratio(*np.sum(pairs, axis=0))

    repeats = evaluation.primary_repeats
    aucs = {
        _POOLED: evaluation.measure(["roc_auc"], repeats).table[0],
        _WITHIN: evaluation.estimate(within_centres, repeats).table[0],
    }
    clues = {_CENTRE_ALONE: site[:, None] == names, "The missing values alone": np.isnan(evaluation.cohort.X)}
    for name, X in clues.items():
        if X.any():
            aucs[name] = evaluation.measure(["roc_auc"], [_from_alone(evaluation, X)]).table[0]
    return aucs


def _from_alone(evaluation: Evaluation, X: Array) -> Predicted:
    cohort = evaluation.cohort
    rows = np.arange(len(cohort))
    answers, weights = cohort.observed.answers()
    folds = inner_folds(rows, cohort.y, cohort.patient, 5, evaluation.config.seed)
    probabilities = cross_val_predict(
        LogisticRegression(max_iter=1000),
        X.astype(float),
        answers,
        cv=folds,
        params={"sample_weight": weights},
        method="predict_proba",
    )
    return Predicted.of(rows, probabilities[:, 1]).take(evaluation.tested)


def _about_pooling(aucs: dict[str, Array]) -> list[str]:
    if not aucs[_POOLED][0] - aucs[_WITHIN][0] > _WORTH_SAYING:
        return []
    return [
        f"Part of the pooled AUC of {aucs[_POOLED][0]:.2f} comes from differences between centres: "
        f"the centre alone gives {aucs[_CENTRE_ALONE][0]:.2f}."
    ]


def _within_centres(results: ByCentre, within: Array) -> str:
    aucs = results.centres["roc_auc"]
    return (
        f"Comparing only patients of the same centre, the AUC is {with_interval(within)}; "
        f"single centres range from {aucs.min():.2f} to {aucs.max():.2f}."
    )


def _when_left_out(results: ByCentre) -> str:
    named = results.centres.head(_MOST_NAMED).itertuples()
    each = ", ".join(f"{row.centre} {with_interval([row.roc_auc, np.nan, np.nan])}" for row in named)
    auc = results.pooled["roc_auc"]
    sentences = [
        f"Left out in turn, the centres gave these AUCs: {each}.",
        f"Their random-effects summary is {with_interval(auc.mean)}.",
    ]
    if np.isfinite(auc.prediction).all():
        low, high = auc.prediction
        sentences.append(
            f"I² is {auc.i_squared:.0%}, and the prediction interval for a new centre is {low:.2f} to "
            f"{high:.2f}."
        )
    ratios = results.centres["observed_expected"]
    sentences.append(f"Observed:expected runs from {ratios.min():.2f} to {ratios.max():.2f}.")
    return " ".join(sentences)


def _miscalibrated(results: ByCentre) -> list[str]:
    centres = results.centres
    is_off = (centres["observed_expected_low"] > 1 + _TOLERATED) | (
        centres["observed_expected_high"] < 1 - _TOLERATED
    )
    off = centres[is_off & (centres["events"] > 0)].head(_MOST_NAMED)
    if off.empty:
        return []
    where = in_words([f"{row.centre} ({row.observed_expected:.2f})" for row in off.itertuples()])
    return [
        f"The risks do not carry over to a new centre: observed:expected is off when leaving out {where}. "
        "They would need recalibrating locally."
    ]
