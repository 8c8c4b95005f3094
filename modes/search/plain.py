"""The plain solver: list every mode, and give each to cvxpy as a problem of its own.

It is the method of the textbook, short enough to read, and the fast search is tested against it.
"""

import itertools
from collections.abc import Sequence

import cvxpy as cp
import numpy as np

from modes.budget import Budget
from modes.search.oracle import Oracle
from modes.search.tree import Findings
from wrench.evidence import MARGIN
from wrench.friction import Cell
from wrench.problem import Problem
from wrench.vectors import Array


def solve_mode(problem: Problem, cells: Sequence[Cell]) -> Array | None:
    """A motion and forces of this mode, or None. Raises cp.SolverError if it cannot tell."""
    x, margin = cp.Variable(problem.size), cp.Variable()
    constraints = [problem.equations @ x == 0, x[-1] == 1, margin <= 1]
    for index, cell in enumerate(cells):
        for weights, sense, _ in cell.facets:
            value = np.array(weights) @ x[problem.block(index)]
            constraints.append(value == 0 if sense == "=" else value >= (sense == ">") * margin)
    program = cp.Problem(cp.Maximize(margin), constraints)
    program.solve(solver=cp.HIGHS, primal_feasibility_tolerance=1e-10, presolve="off")
    if program.status not in (cp.OPTIMAL, cp.INFEASIBLE):
        raise cp.SolverError(program.status)
    return np.array(x.value) if program.status == cp.OPTIMAL and margin.value > MARGIN else None


def enumerate_modes(problem: Problem, budget: Budget) -> Findings:
    findings, checker = Findings(), Oracle(problem)
    for cells in itertools.product(*(law.cells for law in problem.laws)):
        if budget.spent:
            return findings
        findings.nodes += 1
        budget.report(f"{problem.level}: mode {findings.nodes:,}")
        try:
            x = solve_mode(problem, cells)
            if x is None:
                continue
        except (
            cp.SolverError,
            ValueError,
        ):  # cvxpy raises ValueError for a status it does not know
            x = None
        if found := checker.witness(cells, x):
            findings.modes.append(found)
        else:
            findings.doubts.append("".join(cell.label for cell in cells))
    findings.finished = True
    return findings
