"""A problem kept inside HiGHS, so that changing a label only changes bounds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import highspy
import numpy as np

from wrench.friction import Cell, Facet
from wrench.problem import Problem
from wrench.vectors import Array

Form = Literal["quick", "careful", "closed"]
Place = tuple[bool, int]  # (is a row, index)
Bounds = dict[Place, tuple[float, float]]

FREE = (-math.inf, math.inf)
Status = highspy.HighsModelStatus


@dataclass(frozen=True, eq=False)
class Outcome:
    """What the solver offers, unchecked: a point, multipliers that may refute, or neither."""

    x: Array | None = None
    y: Array | None = None
    infeasible: bool = False
    unbounded: bool = False


class Simplex:
    """One of three linear programs over a problem's cells.

    quick     tau >= 1 and every strict inequality >= 1: any feasible point, in a few pivots.
    careful   the largest s that tau and every strict inequality reach, with tau and |z| at most 1.
              Its numbers stay near 1 however nearly degenerate the mode is.
    closed    tau = 1 and strict inequalities taken as weak: for the ranges of a feasible mode.
    """

    def __init__(self, problem: Problem, form: Form) -> None:
        self.problem, self.form = problem, form
        self.highs = highs = highspy.Highs()
        tolerance = 1e-9 if form == "quick" else 1e-10
        for option, value in {
            "output_flag": False,
            "presolve": "off",  # it would discard the basis and the ray
            "solver": "simplex",
            "threads": 1,
            "small_matrix_value": 1e-12,
            "large_matrix_value": 1e30,
            "primal_feasibility_tolerance": tolerance,
            "dual_feasibility_tolerance": tolerance,
            "simplex_iteration_limit": 1000 + 50 * problem.size,
        }.items():
            highs.setOptionValue(option, value)
        size, equations = problem.size, problem.equations
        lower, upper = np.full(size, -np.inf), np.full(size, np.inf)
        lower[problem.losses] = 0.0
        lower[-1] = 0.0 if form == "careful" else 1.0
        if form != "quick":
            upper[-1] = 1.0
        if form == "careful":
            lower[problem.twists], upper[problem.twists] = -1.0, 1.0
        highs.addVars(size, lower, upper)
        self.equation_count = count = equations.shape[0]
        zeros = np.zeros(count)
        highs.addRows(
            count, zeros, zeros, equations.nnz, equations.indptr, equations.indices, equations.data
        )
        self._row_count = count
        if form == "careful":
            highs.addVar(0.0, 1.0)
            highs.changeColCost(size, -1.0)
            highs.changeRowBounds(self._add_row([size - 1, size], [1.0, -1.0]), 0.0, math.inf)
        self._rows: dict[tuple[int, tuple[float, ...], float, bool], int] = {}
        self._known: dict[tuple[int, Cell], Bounds] = {}
        self._applied: list[Bounds] = [{} for _ in problem.laws]
        self.cells: list[Cell | None] = [None] * len(problem.laws)
        self.solves = 0

    def assume(self, cells: Sequence[Cell]) -> None:
        for index, cell in enumerate(cells):
            if cell is not self.cells[index]:
                if (index, cell) not in self._known:
                    self._known[index, cell] = self._bounds(index, cell.facets)
                self._apply(index, self._known[index, cell])
                self.cells[index] = cell

    def impose(self, index: int, facets: Sequence[Facet]) -> None:
        """Give one contact just these conditions."""
        self._apply(index, self._bounds(index, facets))
        self.cells[index] = None

    def tighten(self, index: int, cell: Cell, facet: Facet) -> None:
        """Add a tangent plane to the cell that the contact is in.

        A round cone holds every cell of its contact, so its planes are kept for them all.
        """
        if cell.round:
            columns = [self.problem.starts[index] + j for j, w in enumerate(facet.weights) if w]
            row = self._add_row(columns, [w for w in facet.weights if w])
            self.highs.changeRowBounds(row, 0.0, math.inf)
        else:
            self._known[index, cell] = {**self._known[index, cell], **self._bounds(index, [facet])}
            self._apply(index, self._known[index, cell])

    def solve(self, afresh: bool = False) -> Outcome:
        highs = self.highs
        if afresh:
            highs.clearSolver()
        highs.run()
        self.solves += 1
        status = highs.getModelStatus()
        if status == Status.kOptimal:
            solution = highs.getSolution()
            x = np.array(solution.col_value[: self.problem.size])
            if self.form != "careful":
                return Outcome(x)
            return Outcome(x, -np.array(solution.row_dual[: self.equation_count]))
        if status == Status.kInfeasible:
            _, exists, ray = highs.getDualRay()
            return Outcome(
                y=-np.array(ray[: self.equation_count]) if exists else None, infeasible=True
            )
        return Outcome(unbounded=status == Status.kUnbounded)

    def minimise(self, cost: Array) -> tuple[float, Array | None] | None:
        """The least `cost · x` (perhaps minus infinity) and where; None if the solver gave up."""
        self.highs.changeColsCost(len(cost), np.arange(len(cost), dtype=np.int32), cost)
        for afresh in (False, True):
            outcome = self.solve(afresh)
            if outcome.x is not None:
                return float(cost @ outcome.x), outcome.x
            if outcome.unbounded:
                return -math.inf, None
        return None

    def _add_row(self, columns: list[int], weights: list[float]) -> int:
        self.highs.addRow(*FREE, len(columns), np.array(columns, np.int32), np.array(weights))
        self._row_count += 1
        return int(self._row_count - 1)

    def _bounds(self, index: int, facets: Sequence[Facet]) -> Bounds:
        start = self.problem.starts[index]
        bounds: Bounds = {}
        for weights, sense, _, constant in facets:
            columns = [start + j for j, w in enumerate(weights) if w]
            values = [w for w in weights if w]
            if constant:
                columns, values = [*columns, self.problem.size - 1], [*values, constant]
            low = 1.0 if sense == ">" and self.form == "quick" else 0.0
            high = 0.0 if sense == "=" else math.inf
            by_margin = sense == ">" and self.form == "careful"
            if len(columns) == 1 and not by_margin:
                place = (False, columns[0])
                low, high = sorted((low / values[0], high / values[0]))
            else:
                key = (index, weights, constant, by_margin)
                if key not in self._rows:
                    if by_margin:
                        columns, values = [*columns, self.problem.size], [*values, -1.0]
                    self._rows[key] = self._add_row(columns, values)
                place = (True, self._rows[key])
            before = bounds.get(place, FREE)
            bounds[place] = (max(low, before[0]), min(high, before[1]))
        return bounds

    def _apply(self, index: int, bounds: Bounds) -> None:
        before, self._applied[index] = self._applied[index], bounds
        for place in before.keys() | bounds.keys():
            wanted = bounds.get(place, FREE)
            if wanted != before.get(place, FREE):
                is_row, at = place
                (self.highs.changeRowBounds if is_row else self.highs.changeColBounds)(at, *wanted)
