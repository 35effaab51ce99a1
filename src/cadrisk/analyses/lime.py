"""Local surrogates for three patients, and whether their reasons hold still."""

from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from cadrisk.analyses.common.displays import about
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.arrays import Array, sample_rows
from cadrisk.config.schema import Few
from cadrisk.evaluation.study import Study
from cadrisk.explain.explainer import LARGE_BACKGROUND, Explainer, HeldOut
from cadrisk.explain.lime import BATCH, POOR_FIT, Local, lime, mean_jaccard
from cadrisk.plots import explanations as plots

_TO_CHOOSE_FROM = 1000


def analyse(
    study: Study, explainer: Explainer, top: Few, seeds: Annotated[int, Field(ge=2, le=200)]
) -> Section:
    model = study.explained[0]
    held_out = explainer.held_out(model, _TO_CHOOSE_FROM)
    risks = held_out.as_recorded()
    reasons = []
    stability = []
    for name, patient in _examples(risks).items():
        title = f"{name}: {risks[patient]:.0%}"
        local, agreement = _explain(study, held_out, patient, top=top, seeds=seeds)
        for position in local.top:
            reason = about(study.cohort, position, held_out.X[patient, position])
            reasons.append((title, reason, local.effects[position], local.errors[position]))
        stability.append({"patient": title, **agreement, "samples": local.samples, "local_r2": local.r2})
        stability[-1]["caution"] = "; ".join(_cautions(local))

    text = [
        f"{study.labels[model]} is approximated near one held-out patient by a simple model (LIME). Reasons "
        "can change for two causes: the random neighbours, which more sampling cures, and refitting the "
        "model, which it cannot."
    ]
    table = pd.DataFrame(reasons, columns=["patient", "reason", "effect", "standard_error"])
    about_stability = (
        f"Agreement of the top {top} reasons (mean Jaccard index): over {seeds} seeds with one batch of "
        f"{BATCH:,} neighbours, over the same seeds sampling until settled, and over the models of the "
        "different folds."
    )
    exhibits = [
        Exhibit(
            "lime",
            "The top reasons for three patients, with 95% sampling intervals.",
            table,
            plots.local_reasons,
        ),
        Exhibit("lime_stability", about_stability, pd.DataFrame(stability)),
    ]
    return Section("Local explanations", text, exhibits)


def _examples(risks: Array) -> dict[str, int]:
    aims = {
        "High risk": np.quantile(risks, 0.75),
        "Middle risk": (risks.min() + risks.max()) / 2,
        "Low risk": np.quantile(risks, 0.1),
    }
    return {name: int(np.argmin(np.abs(risks - aim))) for name, aim in aims.items()}


def _explain(
    study: Study, held_out: HeldOut, patient: int, *, top: int, seeds: int
) -> tuple[Local, dict[str, Any]]:
    """One patient's explanation, and how far other seeds and other folds' models agree with it."""
    split, model = held_out.models[held_out.fold[patient]]
    first_seed = study.config.seed
    background = study.cohort.X[sample_rows(split.train, LARGE_BACKGROUND, first_seed)]
    explain = partial(
        lime, x=held_out.X[patient], background=background, columns=study.cohort.columns, top=top
    )
    every_seed = range(first_seed, first_seed + seeds)
    settled = [explain(model.risk, seed=seed) for seed in every_seed]
    agreement = {
        "one_batch": mean_jaccard([explain(model.risk, seed=seed, most=BATCH).top for seed in every_seed]),
        "until_settled": mean_jaccard([local.top for local in settled]),
        "across_refits": mean_jaccard(
            [explain(other.risk, seed=first_seed).top for _, other in held_out.models]
        ),
    }
    return settled[0], agreement


def _cautions(local: Local) -> list[str]:
    cautions = []
    if not local.settled:
        cautions.append("the last reason is tied with the next")
    if local.r2 < POOR_FIT:
        cautions.append("poor local fit")
    return cautions
