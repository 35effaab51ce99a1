"""What a report says about the scores."""

from collections.abc import Iterable

from cadrisk.config.dataset import Pretest
from cadrisk.config.schema import Config
from cadrisk.scores.inputs import used_by
from cadrisk.scores.models import published_in, scores_in, threshold_of
from cadrisk.words import in_words


def told(config: Config) -> list[str]:
    """The sentences of a methods paragraph about the scores among the models."""
    scores = scores_in(config)
    if not scores:
        return []
    sentences = []
    for model in scores.values():
        source = "its published figures" if model.score else model.risk
        sentences.append(
            f"{model.label} took its risks from {source}, and called a risk of "
            f"{threshold_of(model, config):g} or more positive."
        )
    which = "these scores" if len(scores) > 1 else "this score"
    sentences.append(
        f"Nothing was fitted, imputed or recalibrated for {which}, and no threshold was learned."
    )
    if config.dataset.pretest and (published := published_in(config)):
        sentences.append(
            f"The inputs were read like this: {told_mapping(config.dataset.pretest, published)}."
        )
    return sentences


def unlike_thresholds(config: Config, labels: dict[str, str]) -> list[str]:
    """Sentences for a table of the models in `labels`, if their thresholds keep them from being compared."""
    if isinstance(config.decision.threshold, float):
        return []
    fixed = {name: threshold_of(model, config) for name, model in scores_in(config).items()}
    if len({fixed.get(name) for name in labels}) == 1:
        return []
    which = in_words([f"{threshold:g} for {labels[name]}" for name, threshold in fixed.items()])
    return [
        f"The threshold is fixed at {which}.",
        "Sensitivity, specificity and the other measures of positive and negative calls are therefore taken "
        "at different thresholds, and do not show which model is better.",
    ]


def told_mapping(mapping: Pretest, scores: Iterable[str]) -> str:
    """Where the inputs of some published `scores` come from, as a list within a sentence."""
    used = used_by(scores)
    parts = [
        f"{_in_plain(name)} is {_told_source(source)}"
        for name, source in mapping.mapped.items()
        if name in used
    ]
    absent = [name for name in (*mapping.assume_absent, "dyspnoea") if name in used - mapping.mapped.keys()]
    if absent:
        parts.append(f"nobody is taken to have {in_words(list(map(_in_plain, absent)))}")
    return "; ".join(parts)


def _in_plain(name: str) -> str:
    return {"non_anginal": "non-anginal", "family_history": "family history"}.get(name, name)


def _told_source(source: str | dict[str, tuple[str, ...]]) -> str:
    if isinstance(source, str):
        return f"the column {source}"
    return " or ".join(f"{name} = {' or '.join(levels)}" for name, levels in source.items()) or "never so"
