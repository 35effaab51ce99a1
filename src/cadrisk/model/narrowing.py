"""The columns that a finished model really uses, and the same model for a table of only those."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cadrisk.model.fitted import Chain, Model, Stack
from cadrisk.model.predictors.cox import Cox
from cadrisk.model.predictors.linear import Linear
from cadrisk.model.steps import ByColumn, Derived, Positions, sources_of


def used_columns(model: Model, inputs: int) -> Positions:
    """Of the `inputs` columns that it takes, those that can change a risk."""
    heads = [_head(_pruned(chain, inputs), inputs)[0] for chain in _first_level(model.body)]
    return tuple(sorted(set().union(*(head.inputs for head in heads))))


def narrowed(model: Model, inputs: int) -> Model:
    """The model that gives the same risks from its `used_columns`."""
    used = used_columns(model, inputs)
    if len(used) == inputs:
        return model
    return replace(model, body=_reading(model.body, inputs, used))


def _first_level(body: Chain | Stack) -> Iterator[Chain]:
    if isinstance(body, Chain):
        yield body
    else:
        for member in body.levels[0].values():
            yield from _first_level(member)


def _reading(body: Chain | Stack, inputs: int, used: Positions) -> Chain | Stack:
    if isinstance(body, Stack):
        first = {name: _reading(member, inputs, used) for name, member in body.levels[0].items()}
        return replace(body, levels=(first, *body.levels[1:]))
    head, rest = _head(_pruned(body, inputs), inputs)
    return replace(rest, steps=(head.reading(used), *rest.steps))


def _head(chain: Chain, inputs: int) -> tuple[Derived, Chain]:
    """One step for all of a chain's choosing and deriving of columns, and the rest of the chain."""
    head = Derived(tuple(range(inputs)), {})
    steps = chain.steps
    while steps and isinstance(steps[0], Derived):
        head = steps[0] if steps[0].formulas else head.giving(steps[0].keep)
        steps = steps[1:]
    return head, replace(chain, steps=steps)


def _pruned(chain: Chain, inputs: int) -> Chain:
    """A regression without the predictors whose coefficients are all 0. Any other chain stays as it is."""
    head, rest = _head(chain, inputs)
    predictor = chain.predictor
    by_column = [step for step in rest.steps if isinstance(step, ByColumn)]
    if not isinstance(predictor, Linear | Cox) or len(by_column) < len(rest.steps):
        return chain
    width = len(head.sources(inputs))
    sources = sources_of(by_column, width)
    kept = tuple(np.unique(sources[predictor.coefficients[:, : len(sources)].any(axis=0)]).tolist())
    if not kept:
        return chain

    steps: list[Derived | ByColumn] = [head.giving(kept)]
    for step in by_column:
        steps.append(step.among(kept))
        behind = step.sources(width)
        kept = tuple(np.flatnonzero(np.isin(behind, kept)).tolist())
        width = len(behind)
    marks = range(width, predictor.coefficients.shape[1])  # of the periods of follow-up
    coefficients = predictor.coefficients[:, [*kept, *marks]]
    return replace(chain, steps=tuple(steps), predictor=replace(predictor, coefficients=coefficients))
