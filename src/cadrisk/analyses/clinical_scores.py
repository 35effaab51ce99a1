"""Published pre-test probabilities of coronary disease, as baselines."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from cadrisk.analyses.common.displays import which_question
from cadrisk.analyses.common.section import Exhibit, Section, interval, intervals
from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.cohort.outcome import matches
from cadrisk.config.dataset import Pretest
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.words import with_interval

# Log-odds coefficients as the R package pretestcad has them. Non-anginal pain is the reference.
SCORES = {
    "Updated Diamond-Forrester": {
        "intercept": -4.37,
        "age": 0.04,
        "male": 1.34,
        "atypical": 0.64,
        "typical": 1.91,
    },
    "CAD Consortium, basic": {
        "intercept": -6.917,
        "age": 0.063,
        "male": 1.358,
        "atypical": 0.658,
        "typical": 1.975,
    },
    "CAD Consortium, clinical": {
        "intercept": -7.539,
        "age": 0.062,
        "male": 1.332,
        "atypical": 0.633,
        "typical": 1.998,
    }
    | {
        "diabetes": 0.828,
        "hypertension": 0.338,
        "dyslipidaemia": 0.422,
        "smoking": 0.461,
        "diabetes_typical": -0.402,
    },
}
_METRICS = ("roc_auc", "brier", "observed_expected")


def score_risk(score: str, inputs: dict[str, Array]) -> Array:
    return expit(np.sum([weight * inputs[term] for term, weight in SCORES[score].items()], axis=0))


def score_inputs(cohort: Cohort, mapping: Pretest) -> dict[str, Array]:
    """NaN where a patient's input is missing."""
    inputs = {
        "intercept": np.ones(len(cohort)),
        "age": cohort.X[:, cohort.position(mapping.age, "dataset.pretest.age")],
    }
    for term, sources in mapping.model_dump(exclude={"age"}, exclude_defaults=True).items():
        names = {
            cohort.table.require(name, f"dataset.pretest.{term}"): levels for name, levels in sources.items()
        }
        present = np.any([matches(cohort.table, name, levels) for name, levels in names.items()], axis=0)
        unknown = np.any([matches(cohort.table, name, ("",)) for name in names], axis=0)
        inputs[term] = np.where(unknown & ~present, np.nan, present)
    inputs["atypical"] = inputs["atypical"] * (1 - inputs["typical"])
    return inputs | (
        {"diabetes_typical": inputs["diabetes"] * inputs["typical"]} if "diabetes" in inputs else {}
    )


def analyse(evaluation: Evaluation) -> Section | None:
    mapping, cohort = evaluation.config.dataset.pretest, evaluation.cohort
    if mapping is None or mapping.age not in [column.name for column in cohort.columns]:
        return None
    inputs, repeats = score_inputs(cohort, mapping), evaluation.predictions[evaluation.primary]
    risks = {
        score: score_risk(score, inputs) for score, terms in SCORES.items() if terms.keys() <= inputs.keys()
    }
    known = np.all([~np.isnan(risk) for risk in risks.values()], axis=0)
    rivals = {evaluation.labels[evaluation.primary]: repeats}
    rivals |= {s: [replace(r, risks=risk[r.rows, None]) for r in repeats] for s, risk in risks.items()}
    found = {name: evaluation.measure(_METRICS, own, within=known) for name, own in rivals.items()}
    model, rows = next(iter(found.values())), []
    for name, own in found.items():
        row = intervals(_METRICS, own.table)
        rows.append(
            {"model": name}
            | row
            | ({} if own is model else interval("model's gain in AUC", (model - own).table[0]))
        )
    best = max(risks, key=lambda score: found[score].value[0])
    summary = (
        f"Against the best clinical pre-test score ({best}, AUC {found[best].value[0]:.2f}), "
        f"its AUC differs by {with_interval((model - found[best]).table[0], '+.2f')}."
    )
    read = "; ".join(
        f"{term} is " + " or ".join(f"{name} = {' or '.join(levels)}" for name, levels in sources.items())
        for term, sources in mapping.model_dump(exclude={"age"}, exclude_defaults=True).items()
    )
    text = [
        "The scores use their published coefficients, on the "
        f"{known[evaluation.tested].sum():,} rows that have their "
        "inputs. They need only a history, whereas the model may use test results.",
        f"Their inputs are mapped like this, and the result depends on it: {read}.",
    ]
    exhibit = Exhibit(
        "clinical_scores", "The first model beside the clinical pre-test scores.", pd.DataFrame(rows)
    )
    return Section("Clinical scores", text + which_question(evaluation), [exhibit], summary=[summary])
