"""Whether a scene can stay as it is, whether it must, and how narrowly."""

import numpy as np

from modes.budget import Budget
from modes.search.lemmas import Doubt, Found
from modes.search.oracle import Oracle
from wrench.friction import Cell
from wrench.problem import Problem
from wrench.solvers.simplex import Simplex

NUDGE = 1e-6  # [of a body's load] an equilibrium that such a wrench can remove is marginal


def _sticking(problem: Problem) -> list[Cell]:
    return [law.labelled("R")[0] for law in problem.laws]


def in_equilibrium(problem: Problem) -> bool | None:
    """Whether all-R is a mode of this quasistatic problem; None if that cannot be told."""
    lemma = Oracle(problem).decide(_sticking(problem))
    return None if isinstance(lemma, Doubt) else isinstance(lemma, Found)


def is_marginal(problem: Problem, budget: Budget) -> bool | None:
    """Whether a tiny extra wrench can remove an equilibrium that exists.

    The loads that can be balanced form a convex set, so it is enough to nudge each body both ways
    along each axis.
    """
    if not problem.assembly.load_size.any():
        return False
    program = Simplex(problem, "closed")
    for index, cell in enumerate(_sticking(problem)):
        program.impose(index, cell.force_facets)
    for row in np.r_[problem.sections["work"]]:
        program.release(int(row))
    for row in range(problem.sections["balance"].stop):
        if budget.spent:
            return None
        for nudge in (NUDGE, -NUDGE):
            program.require(row, nudge)
            outcome = program.solve()
            if outcome.x is None:
                outcome = program.solve(afresh=True)
            if outcome.x is None:
                return True if outcome.infeasible else None
        program.require(row, 0.0)
    return False
