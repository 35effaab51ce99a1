"""How to use an equation, in sentences."""

from collections.abc import Iterator

from cadrisk.cohort.outcome import Outcome
from cadrisk.equation.equation import Equation
from cadrisk.equation.links import Score
from cadrisk.equation.terms import Level, Piece, Step
from cadrisk.words import in_words, signed


def risk_names(outcome: Outcome) -> list[str]:
    if outcome.graded:
        *milder, worst = [f"grade {name}" if name[:1].isdigit() else name for name in outcome.names[1:]]
        return [*(f"Risk of {name} or worse" for name in milder), f"Risk of {worst}"]
    return [f"Risk of {outcome.label}"]


def reading_terms(equations: list[Equation]) -> Iterator[str]:
    """What holds for all of a report's equations."""
    terms = [term for equation in equations for effect in equation.effects for term in effect.terms]
    pieces = [term for term in terms if isinstance(term, Piece)]
    yield "Multiply each term by its coefficient, and add them up. Predictors are in their own units."
    if any(isinstance(term, Level | Step) for term in terms):
        yield "A comparison counts 1 if it is true and 0 if not, so a level without a term is the reference."
    if any(Piece(piece.low, piece.high) != Piece() for piece in pieces):
        yield "min(max(x, a), b) holds x within the limits a and b."
    if any(piece.knot is not None for piece in pieces):
        yield (
            "max(x - k, 0) ** 3 is the cube of how far x lies above the knot k of a restricted cubic spline."
        )
    if all(equation.needs_every_value for equation in equations):
        return
    yield "For a missing predictor, use the value in the table of inputs, and add the number beside it."
    if any(effect.quantity.position is None for equation in equations for effect in equation.effects):
        yield (
            "A formula in that table has its own value, for when any of its predictors is missing or its "
            "result is not a finite number."
        )


def to_the_risk(equation: Equation) -> Iterator[str]:
    """From the sums onward."""
    yield equation.link.told(len(equation.intercepts))
    decision = equation.decision
    before = "this score" if isinstance(equation.link, Score) else "the log-odds of this risk"
    if decision.calibration == "platt":
        yield (
            f"Then recalibrate: with x as {before}, the final risk is 1 / (1 + exp(−(intercept + slope × "
            "x)))."
        )
    elif decision.calibration != "none":
        yield (
            f"Then recalibrate: look up {before} among the inputs of the recalibration table, along straight "
            "lines between its rows, and with its first or last risk beyond them."
        )
    if len(decision.curves) > 1:
        yield "Each grade has its own rows there, and its risk is never more than that of the grade before."
    if equation.included_platt:
        lines = [
            f"intercept {signed(intercept, '.3f')}, slope {signed(slope, '.3f')}"
            for intercept, slope in equation.included_platt
        ]
        yield f"The coefficients already include the recalibration by Platt scaling ({in_words(lines)})."
    if equation.needs_every_value:
        yield (
            "The equation holds for a patient with every value. With a gap, the risk is a mean over several "
            "imputations, which cadrisk predict gives."
        )
    if decision.threshold is not None:
        yield f"A risk of {decision.threshold:.3f} or more is called positive."
