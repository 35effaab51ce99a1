"""From the stored description of a model to its equation, which is checked against the model's own risks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.equation.equation import Equation, NoEquation
from cadrisk.equation.example import made_up_patient
from cadrisk.equation.links import Link, LogOdds, Multinomial, Score
from cadrisk.equation.over_time import ByPeriod, Hazards
from cadrisk.equation.terms import DIGITS, MOST_DIGITS, Effect, Level, Piece, Quantity, Step, Term, rounded
from cadrisk.equation.tracing import Traced, trace
from cadrisk.model.fitted import Chain, Model, Stack
from cadrisk.model.imputed import Imputed
from cadrisk.model.predictors.cox import Cox
from cadrisk.model.predictors.linear import Linear
from cadrisk.model.steps import Scored
from cadrisk.outcomes.follow_up import FollowUp
from cadrisk.outcomes.layouts import Periods

_SAME_RISK = 2e-7  # leaves room, within the 1e-6 that is promised, for rows that the check does not try
_NOISE = 1e-13  # what is left of a coefficient that cancels, as a share of its parts
_LEAST_IF_MISSING = 1e-7  # anything less is only the rounding of the value that is filled in


@dataclass(frozen=True, eq=False)
class _Sums:
    """Weighted prepared columns, and the link that takes their sums."""

    columns: list[Traced]
    coefficients: Array  # by (sum, column)
    intercepts: Array
    link: Link

    def mapped(self, weights: Array, shifts: Array, link: Link) -> "_Sums":
        """New sums, which weigh these by (new sum, old sum)."""
        return _Sums(self.columns, weights @ self.coefficients, weights @ self.intercepts + shifts, link)


def equation_of(model: Model, columns: Sequence[Column], rows: Array) -> Equation:
    """Raises NoEquation, with the reason, if the model has none.

    Args:
        model: A finished model.
        columns: Those that it takes.
        rows: Plausible patients. The equation is checked on them, with gaps and far values put in.
    """
    sums = _sums_of(model.body, columns)
    decision = model.decision
    if model.outcome_kind == FollowUp.kind:
        decision = replace(decision, curves=decision.curves[:1])
        sums = _at_the_horizon(sums)
    platt: tuple[Array, ...] = ()
    if decision.calibration == "platt" and isinstance(sums.link, LogOdds | Score):
        platt = decision.curves
        shifts, slopes = np.transpose(platt)
        sums = sums.mapped(np.diag(slopes), shifts, LogOdds(np.zeros(len(platt))))
        decision = replace(decision, scale="log_odds", calibration="none", curves=())
    sums = _with_shared_slopes(sums)
    intercepts, effects = _collect(sums)
    is_points = isinstance(model.body, Chain) and any(isinstance(step, Scored) for step in model.body.steps)
    exact = Equation(tuple(columns), intercepts, effects, sums.link, decision, platt, is_points=is_points)
    if any(isinstance(step, Imputed) for chain in model.body.chains() for step in chain.steps):
        effects = tuple(replace(effect, if_missing=np.zeros(len(intercepts))) for effect in effects)
        exact = replace(exact, effects=effects, needs_every_value=True)

    # A predictor that varies little around a large number needs more digits than most.
    for digits in (DIGITS, MOST_DIGITS):
        if _agrees(equation := exact.rounded(digits), model, rows):
            return equation
    raise NoEquation("a sum of terms does not give its risks to six decimals")


def _agrees(equation: Equation, model: Model, rows: Array) -> bool:
    trials = _trials(rows, equation.columns)
    if equation.needs_every_value:
        trials = np.where(np.isnan(trials), made_up_patient(equation.columns, rows), trials)
        for effect in equation.effects:
            trials = trials[~np.isnan(effect.quantity.values(trials))]
    risks = equation.risks(trials)
    wanted = model.risks(trials)[:, : risks.shape[1]]
    return len(trials) > 0 and np.allclose(risks, wanted, rtol=0, atol=_SAME_RISK)


def _sums_of(body: Chain | Stack, columns: Sequence[Column]) -> _Sums:
    if isinstance(body, Stack):
        return _of_stack(body, columns)
    predictor = body.predictor
    if not isinstance(predictor, Linear | Cox):
        raise NoEquation("it is not a regression")
    traced = trace(body.steps, columns)
    if isinstance(predictor, Cox):
        no_intercepts = np.zeros(len(predictor.coefficients))
        return _Sums(traced, predictor.coefficients, no_intercepts, Hazards(rounded(predictor.baseline)))
    sums = _of_linear(predictor, traced)
    return _through_periods(sums, body.layout) if isinstance(body.layout, Periods) else sums


def _of_linear(predictor: Linear, traced: list[Traced]) -> _Sums:
    count = len(predictor.intercepts)
    sums = _Sums(traced, predictor.coefficients, predictor.intercepts, Score())
    if predictor.link == "logistic":
        return replace(sums, link=LogOdds(np.zeros(count)))
    if predictor.link == "softmax":
        against_first = np.eye(count)[1:] - np.eye(count)[0]
        link = Multinomial() if count > 2 else LogOdds(np.zeros(1))
        return sums.mapped(against_first, np.zeros(count - 1), link)
    return sums


def _through_periods(sums: _Sums, layout: Periods) -> _Sums:
    """The last coefficients are those of the periods' marks."""
    periods = layout.rows_per_patient
    of_patient, of_marks = np.split(sums.coefficients, [len(sums.columns)], axis=1)
    offsets = layout.marks()[:periods] @ of_marks.T
    sums = replace(sums, coefficients=of_patient)
    if layout.gives_score:
        shares = layout.shares()[:periods].T
        return sums.mapped(shares.sum(axis=1, keepdims=True), shares @ offsets[:, 0], Score())
    return replace(sums, link=ByPeriod(rounded(offsets), layout.ends[:periods]))


def _of_stack(stack: Stack, columns: Sequence[Column]) -> _Sums:
    """A straight line through the log-odds of regressions is a regression."""
    if not all(isinstance(chain.predictor, Linear | Cox) for chain in stack.chains()):
        raise NoEquation("it is not made of regressions alone")
    below = [[_sums_of(member, columns) for member in stack.levels[0].values()]]
    for level in stack.levels[1:]:
        seen = [sums for members in below for sums in members] if stack.passthrough else below[-1]
        below.append([_blended(member, _side_by_side(seen)) for member in level.values()])
    return below[-1][0]


def _side_by_side(members: Sequence[_Sums]) -> _Sums:
    if not all(isinstance(member.link, LogOdds | Score) for member in members):
        raise NoEquation("the log-odds that it blends are not sums of terms")
    return _Sums(
        columns=[column for member in members for column in member.columns],
        coefficients=block_diag(*(member.coefficients for member in members)),
        intercepts=np.concatenate([member.intercepts for member in members]),
        link=Score(),
    )


def _blended(blender: Chain | Stack, members: _Sums) -> _Sums:
    count = len(members.intercepts)
    sums = _sums_of(blender, [Column(str(number), "") for number in range(count)])
    intercepts, effects = _collect(sums)
    weights = np.zeros((len(intercepts), count))
    for effect in effects:
        if effect.terms != (Piece(),) or effect.quantity.position is None:
            raise NoEquation("it limits or bends the log-odds that it blends")
        weights[:, effect.quantity.position] = effect.coefficients[0]
    return members.mapped(weights, intercepts, sums.link)


def _at_the_horizon(sums: _Sums) -> _Sums:
    """Without the sums for earlier times, whose risks `predict` does not give either."""
    if isinstance(sums.link, Hazards | ByPeriod):
        return sums
    link = LogOdds(np.zeros(1)) if isinstance(sums.link, LogOdds) else sums.link
    return _Sums(sums.columns, sums.coefficients[:1], sums.intercepts[:1], link)


def _with_shared_slopes(sums: _Sums) -> _Sums:
    """Proportional odds need one sum, and a number to add for each grade."""
    if not isinstance(sums.link, LogOdds) or not np.allclose(sums.coefficients, sums.coefficients[0], atol=0):
        return sums
    offsets = rounded(sums.intercepts - sums.intercepts[0])
    return _Sums(sums.columns, sums.coefficients[:1], sums.intercepts[:1], LogOdds(offsets))


def _collect(sums: _Sums) -> tuple[Array, tuple[Effect, ...]]:
    """The intercepts, and the effect of each quantity that has one."""
    parts: dict[Quantity, list[tuple[Traced, Array]]] = defaultdict(list)
    for column, coefficients in zip(sums.columns, sums.coefficients.T, strict=True):
        if coefficients.any():
            parts[column.quantity].append((column, coefficients))
    intercepts = np.array(sums.intercepts, float)
    effects = []
    for quantity, weighted in parts.items():
        constants, effect = _effect(quantity, weighted)
        intercepts += constants
        if effect.terms or effect.if_missing.any():
            effects.append(effect)
    return intercepts, tuple(effects)


def _effect(quantity: Quantity, weighted: Sequence[tuple[Traced, Array]]) -> tuple[Array, Effect]:
    """What a quantity's columns add to the intercepts, and its effect. The first level is the reference."""
    constants = np.sum([column.constant * weights for column, weights in weighted], axis=0)
    if_missing = np.sum([column.if_missing * weights for column, weights in weighted], axis=0)
    by_term: dict[Term, Array] = defaultdict(lambda: np.zeros(len(constants)))
    for column, weights in weighted:
        for term, weight in column.weights.items():
            by_term[term] += weight * weights
    if (reference := by_term.pop(Level(0), None)) is not None:
        constants += reference
        for coefficients in by_term.values():
            coefficients -= reference
            coefficients[abs(coefficients) < _NOISE * abs(reference)] = 0

    terms = tuple(sorted((term for term in by_term if by_term[term].any()), key=_order))
    coefficients = np.reshape([by_term[term] for term in terms], (-1, len(constants)))
    fill = next((column.fill for column, _ in weighted if not np.isnan(column.fill)), 0.0)
    effect = Effect(quantity, terms, coefficients, fill, np.zeros(len(constants)))
    if_missing -= constants + effect.of(np.array([fill]))[0]
    if_missing[abs(if_missing) < _LEAST_IF_MISSING] = 0
    return constants, replace(effect, if_missing=rounded(if_missing))


def _order(term: Term) -> float:
    if isinstance(term, Level):
        return term.code
    if isinstance(term, Step):
        return term.cut
    return -np.inf if term.knot is None else term.knot


def _trials(rows: Array, columns: Sequence[Column]) -> Array:
    """The rows, then with values missing, and then with every level and with one number far out."""
    random = np.random.default_rng(0)
    with_gaps = np.where(random.random(rows.shape) < 0.3, np.nan, rows)
    unusual = rows.copy()
    for position, column in enumerate(columns):
        values = unusual[:, position]
        if column.levels:
            values[:] = random.permutation(len(rows)) % len(column.levels)
        elif len(known := values[~np.isnan(values)]):
            far_rows = random.choice(len(rows), 2, replace=False)
            values[far_rows] = known.min() - np.ptp(known), known.max() + np.ptp(known)
    return np.vstack([rows, with_gaps, unusual])
