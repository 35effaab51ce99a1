"""Local surrogates for three patients, and whether their reasons hold still."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.arrays import sample_rows
from cadrisk.evaluation.evaluation import Development
from cadrisk.explain.held_out import held_out
from cadrisk.explain.lime import BATCH, POOR_FIT, Local, lime, mean_jaccard
from cadrisk.explain.shapley import risk_of
from cadrisk.pipeline.models import RiskModel
from cadrisk.plots.drawing import BLUE, GREY, RED, name_rows, panels

_PATIENTS = {"High risk": 0.75, "Middle risk": None, "Low risk": 0.1}


def analyse(evaluation: Development, top: PositiveInt, seeds: Annotated[int, Field(ge=2)]) -> Section:
    cohort, model, first = evaluation.cohort, evaluation.explained[0], evaluation.config.seed
    sample, reasons, stability = held_out(evaluation, model, 1000), [], []
    risks = sample.risk(sample.X[None])[0]
    for name, quantile in _PATIENTS.items():
        aim = (risks.min() + risks.max()) / 2 if quantile is None else np.quantile(risks, quantile)
        patient = int(np.argmin(np.abs(risks - aim)))
        (split, own), x = sample.models[sample.fold[patient]], sample.X[patient]
        background, title = cohort.X[sample_rows(split.train, 2000, first)], f"{name}: {risks[patient]:.0%}"

        def explain(
            fitted: RiskModel, seed: int, x: Any = x, background: Any = background, **limit: int
        ) -> Local:
            return lime(risk_of(fitted), x, background, cohort.columns, seed, top, **limit)

        runs = [explain(own, first + seed) for seed in range(seeds)]
        found = runs[0]
        reasons += [
            (title, cohort.columns[at].describe(x[at]), found.effects[at], found.errors[at])
            for at in found.top
        ]
        cautions = ["the last reason is tied with the next"] * (not found.settled) + ["poor local fit"] * (
            found.r2 < POOR_FIT
        )
        stability.append(
            {
                "patient": title,
                "one_batch": mean_jaccard(
                    [explain(own, first + seed, most=BATCH).top for seed in range(seeds)]
                ),
                "until_settled": mean_jaccard([run.top for run in runs]),
                "across_refits": mean_jaccard([explain(other, first).top for _, other in sample.models]),
                "samples": found.samples,
                "local_r2": found.r2,
                "caution": "; ".join(cautions),
            }
        )
    text = [
        f"{evaluation.labels[model]} is approximated near one held-out "
        "patient by a simple model (LIME). Reasons can "
        "change for two causes: the random neighbours, which more sampling "
        "cures, and refitting the model, which it cannot."
    ]
    table = pd.DataFrame(reasons, columns=["patient", "reason", "effect", "standard_error"])
    caption = (
        f"Agreement of the top {top} reasons (mean Jaccard index): "
        f"over {seeds} seeds with one batch of {BATCH:,} "
        "neighbours, over the same seeds sampling until settled, and over the models of the different folds."
    )
    exhibits = [
        Exhibit("lime", "The top reasons for three patients, with 95% sampling intervals.", table, _draw),
        Exhibit("lime_stability", caption, pd.DataFrame(stability)),
    ]
    return Section("Local explanations", text, exhibits)


def _draw(figure: Any, table: pd.DataFrame) -> None:
    parts = list(table.groupby("patient", sort=False))
    all_axes = panels(figure, len(parts), 0.55 + 0.23 * len(parts[0][1]), across=1)
    for axes, (title, part) in zip(all_axes, parts, strict=True):
        colours = np.where(part["effect"] > 0, RED, BLUE)
        axes.barh(range(len(part)), part["effect"], 0.65, xerr=1.96 * part["standard_error"], color=colours)
        axes.axvline(0, color=GREY, linewidth=0.8)
        name_rows(axes, part["reason"].tolist())
        axes.set_title(title)
    all_axes[-1].set_xlabel("Effect on the predicted risk")
