"""How far the result of a single train-test split moves with its seed."""

from functools import partial
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.config.schema import Share
from cadrisk.evaluation.assess import out_of_fold
from cadrisk.evaluation.evaluation import Development
from cadrisk.evaluation.records import fold_values
from cadrisk.folds.schemes import random_scheme
from cadrisk.plots.drawing import BLUE, RED, legend, panels, wrap
from cadrisk.stats.metrics import find_metric, headline_metrics


def analyse(evaluation: Development, splits: Annotated[int, Field(ge=2)], test_size: Share) -> Section:
    cohort, config = evaluation.cohort, evaluation.config
    validation = config.validation.model_copy(
        update={"scheme": "holdout", "repeats": splits, "test_size": test_size}
    )
    outer = random_scheme(validation, cohort.y, cohort.patient, config.seed).outer
    metric, frames, summary = headline_metrics(cohort.classes)[0], [], []
    name = find_metric(metric).label
    for model, label in evaluation.labels.items():
        repeats = out_of_fold(evaluation.develop_again(model, evaluation.assessor.developer.data, outer))
        values = pd.Series(fold_values(metric, cohort.y, repeats))
        published = config.published.figures.get(model, {}).get(metric) if config.published else None
        frames.append(pd.DataFrame({"model": label, "split": values.index, metric: values}))
        summary.append(
            f"{label}: over {splits} random splits, {name} has a median "
            f"of {values.median():.3f}, and 95% of the "
            f"splits lie between {values.quantile(0.025):.3f} and {values.quantile(0.975):.3f}."
        )
        if published:
            frames[-1]["published"] = published[0]
            summary[-1] += (
                f" {(values >= published[0]).mean():.0%} of them reach the published {published[0]:g}."
            )
    text = [f"Each split holds out {test_size:.0%} of the patients. Only the seed differs.", *summary]
    draw = partial(_draw, metric=metric, xlabel=f"{name} of one split")
    exhibit = Exhibit("split_lottery", "The spread of a single split's result.", pd.concat(frames), draw)
    return Section("Split lottery", text, [exhibit], summary=summary[:1])


def _draw(figure: Any, table: pd.DataFrame, metric: str, xlabel: str) -> None:
    parts = list(table.groupby("model", sort=False))
    for axes, (label, part) in zip(
        panels(figure, len(parts), 2.7, sharex=True, sharey=True), parts, strict=True
    ):
        axes.hist(part[metric], 25, range=(table[metric].min(), table[metric].max()), color=BLUE, alpha=0.8)
        if "published" in part and part["published"].notna().any():
            axes.axvline(part["published"].iloc[0], color=RED, linestyle="--", label="published")
            legend(axes, beside=False)
        axes.set(title=wrap(label), xlabel=xlabel)
    figure.supylabel("Splits")
