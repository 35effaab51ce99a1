"""The first model beside every published pre-test score whose inputs `dataset.pretest` maps."""

import numpy as np
import pandas as pd

from cadrisk.analyses.common.displays import which_question
from cadrisk.analyses.common.section import Exhibit, Section, interval, intervals
from cadrisk.arrays import Array
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.scores.inputs import lacking, read_inputs
from cadrisk.scores.models import in_folds_of
from cadrisk.scores.published import SCORES
from cadrisk.scores.wording import told_mapping
from cadrisk.stats.bootstrap import Estimates
from cadrisk.stats.sample import Predicted
from cadrisk.words import with_interval

_METRICS = ("roc_auc", "brier", "observed_expected")


def analyse(evaluation: Evaluation) -> Section | None:
    dataset = evaluation.config.dataset
    if dataset.pretest is None:
        return None
    first = evaluation.config.models.get(evaluation.primary)
    itself = first.score if first else None
    scores = [score for score in SCORES if score != itself and not lacking(score, dataset.pretest)]
    inputs = read_inputs(evaluation.cohort, dataset, scores)
    risks = {SCORES[score].label: SCORES[score].risk(inputs) for score in scores}
    risks = {label: risk for label, risk in risks.items() if not np.isnan(risk[evaluation.tested]).all()}
    if not risks:
        return None
    known: Array = ~np.isnan(np.sum(list(risks.values()), axis=0))
    if not min(evaluation.observed.counts(evaluation.tested[known[evaluation.tested]])):
        return None

    model = evaluation.measure(_METRICS, evaluation.primary_repeats, within=known)
    rivals = {label: _measure(evaluation, risk, known) for label, risk in risks.items()}
    rows = [{"model": evaluation.primary_label} | intervals(_METRICS, model.table)]
    for label, rival in rivals.items():
        gain = interval("model's gain in AUC", (model - rival).table[0])
        rows.append({"model": label} | intervals(_METRICS, rival.table) | gain)

    best = max(rivals, key=lambda label: rivals[label].value[0])
    summary = (
        f"Against the best clinical pre-test score ({best}, AUC {rivals[best].value[0]:.2f}), "
        f"its AUC differs by {with_interval((model - rivals[best]).table[0], '+.2f')}."
    )
    text = [
        f"The scores use their published figures, on the {known[evaluation.tested].sum():,} rows that have "
        "their inputs. An age outside an ESC table gets the nearest band. Only CACS-CL uses a test result, "
        "whereas the model may use many.",
        "Their inputs are mapped like this, and the result depends on it: "
        f"{told_mapping(dataset.pretest, scores)}.",
    ]
    caption = "The first model beside the clinical pre-test scores."
    exhibit = Exhibit("clinical_scores", caption, pd.DataFrame(rows))
    return Section("Clinical scores", text + which_question(evaluation), [exhibit], summary=[summary])


def _measure(evaluation: Evaluation, risk: Array, known: Array) -> Estimates:
    """A score on the first model's rows and folds."""
    repeats = in_folds_of(evaluation.primary_repeats, Predicted.of(np.arange(len(risk)), risk))
    return evaluation.measure(_METRICS, repeats, within=known)
