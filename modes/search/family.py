"""The motions and forces within one feasible mode: their ranges, and the member to report."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from modes.budget import Budget
from modes.search.lemmas import Found
from wrench.evidence import witness_margin
from wrench.friction import Cell
from wrench.problem import Problem
from wrench.solvers.simplex import Simplex
from wrench.vectors import Array

MAX_RANGED = 32  # contacts; each range costs two linear programs
SAME = 1e-7  # [dimensionless] a family narrower than this is one solution


@dataclass(frozen=True, eq=False)
class Family:
    cells: tuple[Cell, ...]
    x: Array  # the least motion, and the least-squares forces that go with it
    margin: float
    ranges: list[tuple[float, float]] | None = None  # of the normal forces, dimensionless
    motion_unique: bool | None = None
    forces_unique: bool | None = None

    @property
    def mode(self) -> str:
        return "".join(cell.label for cell in self.cells)

    @property
    def sticks(self) -> bool:
        return all(cell.label == "R" for cell in self.cells)


class Surveyor:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.closed = problem, Simplex(problem, "closed")
        # A family with any extent has some along a direction in general position.
        self.generic = np.random.default_rng(0).uniform(0.5, 1.5, problem.size)

    def survey(self, found: Found, budget: Budget) -> Family:
        if budget.spent:
            return Family(found.cells, found.x, found.margin)
        problem, x = self.problem, found.x
        self.closed.assume(found.cells)
        motion_unique = self._single(np.arange(problem.size)[problem.twists])
        forces_unique = self._single(problem.forces)
        if not motion_unique:
            x = self._least(found, x, motion=True)
        if not forces_unique:
            x = self._least(found, x, motion=False)
        normals = problem.starts[:-1]
        ranges: list[tuple[float, float]] | None
        if forces_unique:
            ranges = [(float(x[column]),) * 2 for column in normals]
        else:
            ranges = self._ranges(normals, budget) if len(normals) <= MAX_RANGED else None
        return Family(found.cells, x, found.margin, ranges, motion_unique, forces_unique)

    def _span(self, cost: Array) -> tuple[float, float] | None:
        low, high = self.closed.minimise(cost), self.closed.minimise(-cost)
        return None if low is None or high is None else (low[0], -high[0])

    def _single(self, columns: Sequence[int] | np.ndarray) -> bool | None:
        cost = np.zeros(self.problem.size)
        cost[columns] = self.generic[columns]
        span = self._span(cost)
        return span and span[1] - span[0] <= SAME * max(1.0, min(abs(span[0]), abs(span[1]), 1e6))

    def _ranges(self, columns: list[int], budget: Budget) -> list[tuple[float, float]] | None:
        ranges = []
        for column in columns:
            span = None if budget.spent else self._span(np.eye(1, self.problem.size, column)[0])
            if span is None:
                return None
            ranges.append(span)
        return ranges

    def _least(self, found: Found, x: Array, motion: bool) -> Array:
        """The member with the least motion, or with x's motion and the least forces."""
        from wrench.solvers.conic import Program

        problem = self.problem
        if motion:
            program, columns = Program(problem), list(range(problem.size)[problem.twists])
            program.assume(found.cells, min(1.0, found.margin) * (1 - 1e-9))
            squares = dict.fromkeys(columns, 1.0)
        else:
            program, columns = Program(problem, ["balance"]), problem.forces.tolist()
            for index, cell in enumerate(found.cells):
                program.impose(index, cell.force_facets)
            for column in range(problem.size)[problem.twists]:
                program.equal({column: 1.0}, x[column])
            sizes = problem.column_units[columns]
            squares = dict(zip(columns, ((sizes / sizes.max()) ** 2).tolist(), strict=True))
        solution = program.solve(squares)
        if solution is None:
            return x
        if not motion:
            solution, forces = x.copy(), solution[columns]
            solution[columns] = forces
        return x if witness_margin(problem, found.cells, solution) is None else solution
