"""The whole specification of each regression model, so that anyone can apply it without cadrisk."""

from collections.abc import Iterator

from cadrisk.analyses.common.pairs import Side, paired_differences
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.arrays import Array
from cadrisk.equation import tables
from cadrisk.equation.derive import equation_of
from cadrisk.equation.equation import Equation, NoEquation
from cadrisk.equation.example import example_table, made_up_patient
from cadrisk.equation.nomogram import MOST_SCALES, has_nomogram, nomogram_table
from cadrisk.equation.telling import reading_terms, risk_names, to_the_risk
from cadrisk.evaluation.refitter import Refitter
from cadrisk.evaluation.study import Study
from cadrisk.plots.nomogram import nomogram
from cadrisk.stats.metrics import find_metric
from cadrisk.store.synthetic import synthetic_rows
from cadrisk.words import in_words, with_interval

TITLE = "The equation"
_MOST_ROWS_UNFOLDED = 60


def analyse(study: Study, refitter: Refitter) -> Section:
    cohort = study.cohort
    rows = synthetic_rows(cohort.X, cohort.columns)
    equations = {}
    lacking = []
    for name, label in study.labels.items():
        try:
            equations[name] = equation_of(refitter.final_model(name), cohort.columns, rows)
        except NoEquation as reason:
            lacking.append(f"{label} has no equation, because {reason}.")
    if not equations:
        return Section(TITLE, [" ".join([*lacking, "Add logistic to models for one that has."])], [])

    first = study.primary if study.primary in equations else _best(study, list(equations))
    equations = {first: equations[first]} | equations
    checked = "Each equation was checked against its model's own risks, to six decimals."
    opening = [checked, *lacking] if first == study.primary else [*lacking, *_cost(study, first), checked]
    text = [" ".join(opening), " ".join(reading_terms(list(equations.values())))]
    drawn = next((name for name, equation in equations.items() if has_nomogram(equation)), None)
    exhibits: list[Exhibit] = []
    for name, equation in equations.items():
        text.append(f"{study.labels[name]}. {' '.join(to_the_risk(equation))}")
        exhibits += _specification(study, name, equation, rows, is_first=name == first)
        if name == drawn:
            exhibits += _nomogram(study, name, equation, rows)
        elif name == first and len(equation.effects) > MOST_SCALES:
            text[-1] += f" With more than {MOST_SCALES} predictors, a nomogram would not fit a page."
    return Section(TITLE, text, exhibits)


def _best(study: Study, names: list[str]) -> str:
    metric = study.observed.headline[0]
    return max(names, key=lambda name: find_metric(metric).direction * study.metric(name, metric)[0])


def _cost(study: Study, name: str) -> Iterator[str]:
    """Of using this model in the place of the first."""
    if name == study.primary:
        return
    pair = (
        Side(study.labels[name], study.predictions[name]),
        Side(study.primary_label, study.primary_repeats),
    )
    k_fold = study.config.validation.scheme == "nested"
    table = paired_differences([pair], study.observed, study.bootstrap, k_fold=k_fold)
    changes = [
        f"{find_metric(row.metric).label} by {with_interval([row.estimate, row.low, row.high], '+.3f')}"
        for row in table.itertuples()
    ]
    yield f"The best model that has one is {study.labels[name]}."
    yield (
        f"In the same held-out patients, using it in place of {study.primary_label} changes "
        f"{in_words(changes)}."
    )


def _specification(
    study: Study, name: str, equation: Equation, rows: Array, *, is_first: bool
) -> Iterator[Exhibit]:
    patient = made_up_patient(equation.columns, rows)
    parts = {
        "equation": ("the equation, fitted to all patients", tables.terms_table(equation)),
        "inputs": ("the inputs", tables.inputs_table(equation)),
    }
    if (baseline := equation.link.baseline(study.cohort.outcome)) is not None:
        parts["baseline"] = ("the baseline", baseline)
    if equation.decision.calibration != "none":
        parts["recalibration"] = ("the recalibration", tables.recalibration_table(equation))
    example = example_table(equation, patient, risk_names(study.cohort.outcome))
    parts["example"] = ("a worked example, for a made-up patient", example)
    for part, (caption, table) in parts.items():
        folded = not is_first or len(table) > _MOST_ROWS_UNFOLDED
        yield Exhibit(f"{part}_{name}", f"{study.labels[name]}: {caption}.", table, folded=folded)


def _nomogram(study: Study, name: str, equation: Equation, rows: Array) -> Iterator[Exhibit]:
    table = nomogram_table(equation, rows, risk_names(study.cohort.outcome))
    if table is not None:
        caption = (
            f"{study.labels[name]} as a nomogram. Read each predictor's points off the top scale, add them "
            "up, and read the risk below the total. A scale that turns back goes on in the line below. For "
            "a value beyond a scale, use the equation."
        )
        yield Exhibit(f"nomogram_{name}", caption, table, nomogram)
