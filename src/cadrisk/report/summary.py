"""The report's opening, in plain sentences computed from the results."""

from collections import Counter

import numpy as np

from cadrisk.analyses.common.section import Section, with_interval
from cadrisk.errors import counted
from cadrisk.evaluation.evaluation import Development, Evaluation

_BASELINES = ("comparison", "clinical_scores")
_SCHEMES = {
    "nested": "In cross-validation",
    "holdout": "In held-out patients",
    "by_site": "Pooled over the centres left out, which mixes their prevalences",
    "temporal": "In patients seen after the training period",
}


def summarise(evaluation: Evaluation, sections: dict[str, Section]) -> dict[str, list[str]]:
    by_site = evaluation.config.validation.scheme == "by_site" and "centres" in sections
    leading = ["centres"] if by_site else []
    rest = [key for key in sections if key not in (*_BASELINES, *leading)]

    def said(keys: list[str]) -> list[str]:
        return [sentence for key in keys if key in sections for sentence in sections[key].summary]

    return {
        "Who was studied": _who(evaluation),
        "How well the model does": said(leading) + _performance(evaluation) + said(rest),
        "Against simpler alternatives": said(list(_BASELINES)),
        "What to worry about": _concerns(evaluation)
        + [c for section in sections.values() for c in section.concerns],
    }


def _who(evaluation: Evaluation) -> list[str]:
    cohort = evaluation.cohort
    rows = f"{len(cohort):,} rows of " if cohort.patients < len(cohort) else ""
    centres = "" if cohort.site is None else f" at {counted(len(set(cohort.site)), 'centre')}"
    sick = cohort.y > 0
    outcome = (
        f"a grade of {cohort.outcome.label} above {cohort.outcome.names[0]}"
        if cohort.outcome.graded
        else None
    )
    sentences = [
        f"{rows}{counted(cohort.patients, 'patient')}{centres}, described "
        f"by {counted(len(cohort.columns), 'predictor')}.",
        f"The outcome ({outcome or cohort.outcome.label}) is present in {sick.sum():,} ({sick.mean():.0%}).",
    ]
    if len(evaluation.tested) < len(cohort):
        sentences.append(f"Performance is measured in {counted(len(evaluation.tested), 'held-out row')}.")
    return [*sentences, *evaluation.config.dataset.notes]


def _performance(evaluation: Evaluation) -> list[str]:
    def shown(metric: str, form: str = ".2f", lead: str = "") -> str:
        return with_interval(evaluation.metric(evaluation.primary, metric), form, lead)

    where = (
        _SCHEMES[evaluation.config.validation.scheme]
        if isinstance(evaluation, Development)
        else "In these patients"
    )
    opening = f"{where}, the model ({evaluation.labels[evaluation.primary]})"
    if evaluation.cohort.outcome.graded:
        return [
            f"{opening} agrees with the observed grade with a quadratic kappa "
            f"of {shown('quadratic_kappa', lead='95% CI ')}.",
            f"Its AUC for any disease is {shown('roc_auc_grade_1')}.",
        ]
    return [
        f"{opening} has an AUC of {shown('roc_auc', lead='95% CI ')}, "
        "where 0.5 is a coin toss and 1 is perfect.",
        f"At its threshold it finds {shown('recall', '.0%')} of the patients with the outcome and clears "
        f"{shown('specificity', '.0%')} of those without.",
        f"Its calibration slope is {shown('calibration_slope')} and "
        f"observed:expected is {shown('observed_expected')}; "
        "both are 1 when the risks can be taken at face value.",
    ]


def _concerns(evaluation: Evaluation) -> list[str]:
    def bounds(metric: str) -> tuple[float, float, float]:
        return evaluation.metric(evaluation.primary, metric + "_grade_1" * evaluation.cohort.outcome.graded)

    concerns = [finding.message for finding in evaluation.findings if finding.severity == "error"]
    if not bounds("roc_auc")[1] > 0.5:
        concerns.append("The model is not shown to do better than chance.")
    if bounds("roc_auc")[0] > 0.97:
        concerns.append(
            "An AUC this high is rare in clinical data. Check that no "
            "predictor was recorded after the diagnosis."
        )
    for metric, under, over in [
        ("calibration_slope", "extreme", "moderate"),
        ("observed_expected", "high", "low"),
    ]:
        _, low, high = bounds(metric)
        if high < 1 or low > 1:
            concerns.append(
                f"The risks are too {under if high < 1 else over}, and need recalibrating before use."
            )
    if (fewest := np.bincount(evaluation.cohort.y[evaluation.tested] > 0, minlength=2).min()) < 100:
        concerns.append(
            f"The rarer outcome occurs in only {counted(fewest, 'tested row')}, "
            "so all estimates are imprecise."
        )
    if (gaps := np.isnan(evaluation.cohort.X).any(axis=1).mean()) > 0.2:
        concerns.append(f"{gaps:.0%} of rows lack at least one predictor, and their values were imputed.")

    warnings = [finding for finding in evaluation.findings if finding.severity == "warning"]
    for code, times in Counter(finding.code for finding in warnings).items():
        more = f" The data checks list {times - 1} more like it." * (times > 1)
        concerns.append(next(finding.message for finding in warnings if finding.code == code) + more)
    if isinstance(evaluation, Development) and evaluation.config.validation.scheme in ("nested", "holdout"):
        concerns.append("This validation is internal. Models usually do less well in another hospital.")
    return concerns or ["No check raised a concern."]
