"""Logistic regression under a penalty that keeps or drops groups of columns whole.

With each group scaled to a total variance of 1, it minimises the mean log loss plus
`strength * (l1_ratio * the sum of the groups' norms + (1 - l1_ratio) / 2 * the sum of squares)`.
For groups of one column, that is glmnet's elastic net. The method is proximal Newton on a working set.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from cadrisk.arrays import Array
from cadrisk.pipeline.one_regression import FREE, OneRegression

# As shares of the weakest penalty that drops every group. Each solution starts from the one before it.
WAYPOINTS = (0.9, 0.7, 0.5, 0.35, 0.25, 0.18, 0.12, 0.08, 0.05, 0.03, 0.02, 0.01, 0.005, 0.002)
_NEWTON_STEPS = 50
_INNER_STEPS = 2000
_CLOSE_ENOUGH = 1e-5  # the fall in mean loss that a Newton step promises; it leaves about its square
_SETTLED = 1e-5  # in the gradient
_FREE_RIDGE = 1e-7  # the free columns may be collinear, and a period may lack an event
_FEW_COLUMNS = 100  # up to which all eigenvalues cost less than an estimate of the largest
_ROUGHLY = 0.02  # that estimate's relative error


@dataclass(frozen=True)
class Solution:
    free: Array
    scaled: Array  # the coefficients of the penalised columns, as the path scales them


class Path:
    """Solutions for any penalty. Each is reached through the same waypoints, whatever else was asked for."""

    def __init__(self, problem: OneRegression, l1_ratio: float = 1.0) -> None:
        self.l1_ratio = l1_ratio
        self._y = problem.y
        self._weights = problem.weights / problem.weights.sum()
        self._is_free = problem.groups == FREE
        self._free = problem.design[:, self._is_free]
        self.names, self._groups = np.unique(problem.groups[~self._is_free], return_inverse=True)

        columns = problem.design[:, ~self._is_free]
        self._centre = np.linalg.lstsq(
            self._free.T * self._weights @ self._free, self._free.T * self._weights @ columns, rcond=1e-10
        )[0]
        centred = (columns - self._free @ self._centre) * (np.ptp(columns, axis=0) > 0)
        spreads = np.sqrt(np.bincount(self._groups, self._weights @ centred**2))
        self._spread = np.where(spreads > 0, spreads, np.inf)[self._groups]
        self._columns = np.asfortranarray(centred / self._spread)

        nothing = Solution(np.zeros(self._free.shape[1]), np.zeros(len(self._groups)))
        empty = self._solve(np.inf, nothing)
        self.strongest = self._pulls(empty).max(initial=0) / l1_ratio
        self._solved = [empty]

    def at(self, penalty: float) -> Solution:
        """`penalty` is a share of the weakest one that drops every group."""
        passed = [waypoint for waypoint in WAYPOINTS if waypoint >= penalty]
        for waypoint in passed[len(self._solved) - 1 :]:
            self._solved.append(self._solve(waypoint * self.strongest, self._solved[-1]))
        nearest = self._solved[len(passed)]
        return nearest if penalty in passed else self._solve(penalty * self.strongest, nearest)

    def coefficients(self, solution: Solution) -> Array:
        """For the columns of the problem's design."""
        slopes = solution.scaled / self._spread
        coefficients = np.empty(len(self._is_free))
        coefficients[~self._is_free] = slopes
        coefficients[self._is_free] = solution.free - self._centre @ slopes
        return coefficients

    def sizes(self, solution: Solution) -> Array:
        """Of the effect of each group in `names`."""
        return _norms(solution.scaled, self._groups)

    def _margins(self, solution: Solution) -> Array:
        return self._free @ solution.free + self._columns @ solution.scaled

    def _pulls(self, solution: Solution) -> Array:
        """How steeply the loss falls along each group."""
        errors = self._weights * (self._y - expit(self._margins(solution)))
        return _norms(errors @ self._columns, self._groups)

    def _objective(self, strength: float, solution: Solution) -> float:
        margins = self._margins(solution)
        loss = self._weights @ (np.logaddexp(0, margins) - self._y * margins)
        loss += _FREE_RIDGE * solution.free @ solution.free / 2
        if not solution.scaled.any():
            return loss
        lasso = self.l1_ratio * self.sizes(solution).sum()
        ridge = (1 - self.l1_ratio) * solution.scaled @ solution.scaled / 2
        return loss + strength * (lasso + ridge)

    def _solve(self, strength: float, solution: Solution) -> Solution:
        objective = self._objective(strength, solution)
        worked_on = np.zeros(len(self.names), bool)
        gain = np.inf
        for _ in range(_NEWTON_STEPS):
            working = (self.sizes(solution) > 0) | (self._pulls(solution) > strength * self.l1_ratio)
            if gain < _CLOSE_ENOUGH and not (working & ~worked_on).any():
                break
            worked_on |= working
            moved = self._newton_step(strength, solution, working[self._groups])
            lowered = self._objective(strength, moved)
            while lowered > objective + _CLOSE_ENOUGH:
                moved = Solution((moved.free + solution.free) / 2, (moved.scaled + solution.scaled) / 2)
                lowered = self._objective(strength, moved)
            gain = objective - lowered
            objective = lowered
            solution = moved
        return solution

    def _newton_step(self, strength: float, solution: Solution, working: Array) -> Solution:
        """The free coefficients follow from the others, so they are solved for first."""
        risks = expit(self._margins(solution))
        design = np.hstack([self._free, self._columns[:, working]])
        gradient = (self._weights * (risks - self._y)) @ design
        design *= np.sqrt(self._weights * risks * (1 - risks))[:, None]
        curvature = design.T @ design

        free = len(solution.free)
        across = curvature[:free, free:]
        solved = np.linalg.solve(
            curvature[:free, :free] + _FREE_RIDGE * np.eye(free),
            np.column_stack([gradient[:free] + _FREE_RIDGE * solution.free, across]),
        )
        free_step = -solved[:, 0]
        scaled = solution.scaled.copy()
        if working.any():
            start = scaled[working]
            rest = curvature[free:, free:] - across.T @ solved[:, 1:]
            pull = rest @ start - gradient[free:] - across.T @ free_step
            rest += strength * (1 - self.l1_ratio) * np.eye(len(rest))
            scaled[working] = _shrunk(rest, pull, self._groups[working], strength * self.l1_ratio, start)
            free_step -= solved[:, 1:] @ (scaled[working] - start)
        return Solution(solution.free + free_step, scaled)


def _norms(values: Array, groups: Array) -> Array:
    return np.sqrt(np.bincount(groups, values * values))


def _sharpest(curvature: Array) -> float:
    """The largest eigenvalue, or a little more."""
    if len(curvature) <= _FEW_COLUMNS:
        return np.linalg.eigvalsh(curvature)[-1]
    from scipy.sparse.linalg import eigsh

    start = np.random.default_rng(0).normal(size=len(curvature))
    (estimate,) = eigsh(curvature, 1, v0=start, ncv=10, tol=_ROUGHLY, return_eigenvectors=False)
    return estimate * (1 + 2 * _ROUGHLY)


def _shrunk(curvature: Array, pull: Array, groups: Array, strength: float, start: Array) -> Array:
    """Minimises b'Cb/2 - pull'b + strength * the groups' norms: accelerated proximal steps, with restarts."""
    step = 1 / max(_sharpest(curvature), np.finfo(float).eps)
    descent = np.eye(len(pull)) - step * curvature
    shift = step * pull
    threshold = max(step * strength, np.finfo(float).tiny)
    settled = (step * _SETTLED) ** 2
    current = start
    ahead = start
    run = 0
    for _ in range(_INNER_STEPS):
        moved = descent @ ahead + shift
        moved *= (1 - threshold / np.maximum(_norms(moved, groups), threshold))[groups]
        correction = moved - ahead
        if correction @ correction < settled:
            return moved
        progress = moved - current
        run = run + 1 if correction @ progress > 0 else 0
        ahead = moved + run / (run + 3) * progress
        current = moved
    return current
