"""How far the result of a single train-test split moves with its seed."""

from functools import partial
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.config.schema import Share
from cadrisk.evaluation.folds import out_of_fold
from cadrisk.evaluation.records import fold_values
from cadrisk.evaluation.refitter import Refitter
from cadrisk.evaluation.study import Study
from cadrisk.folds.schemes import random_scheme
from cadrisk.plots.drawing import BLUE, RED, legend, panels, wrap
from cadrisk.stats.metrics import find_metric


def analyse(
    study: Study, refitter: Refitter, splits: Annotated[int, Field(ge=2, le=1000)], test_size: Share
) -> Section:
    config = study.config
    validation = config.validation.model_copy(
        update={"scheme": "holdout", "repeats": splits, "test_size": test_size}
    )
    outer = random_scheme(validation, study.cohort.y, study.cohort.patient, config.seed).outer
    metric = study.observed.headline[0]
    name = find_metric(metric).label
    frames = []
    sentences = []
    for model, label in study.labels.items():
        repeats = out_of_fold(refitter.again(model, outer))
        values = pd.Series(fold_values([metric], study.cohort.observed, repeats)[0])
        frame = pd.DataFrame({"model": label, "split": values.index, metric: values})
        sentence = (
            f"{label}: over {splits} random splits, {name} has a median of {values.median():.3f}, and 95% "
            f"of the splits lie between {values.quantile(0.025):.3f} and {values.quantile(0.975):.3f}."
        )
        if published := config.published_figure(model, metric):
            frame["published"] = published
            sentence += f" {(values >= published).mean():.0%} of them reach the published {published:g}."
        frames.append(frame)
        sentences.append(sentence)
    text = [f"Each split holds out {test_size:.0%} of the patients. Only the seed differs.", *sentences]
    draw = partial(_draw, metric=metric, xlabel=f"{name} of one split")
    exhibit = Exhibit("split_lottery", "The spread of a single split's result.", pd.concat(frames), draw)
    return Section("Split lottery", text, [exhibit], summary=sentences[:1])


def _draw(figure: Any, table: pd.DataFrame, *, metric: str, xlabel: str) -> None:
    parts = list(table.groupby("model", sort=False))
    all_axes = panels(figure, len(parts), height=2.7, sharex=True, sharey=True)
    for axes, (label, part) in zip(all_axes, parts, strict=True):
        axes.hist(
            part[metric], bins=25, range=(table[metric].min(), table[metric].max()), color=BLUE, alpha=0.8
        )
        if "published" in part and part["published"].notna().any():
            axes.axvline(part["published"].iloc[0], color=RED, linestyle="--", label="published")
            legend(axes, beside=False)
        axes.set(title=wrap(label), xlabel=xlabel)
    figure.supylabel("Splits")
