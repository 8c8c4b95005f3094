"""Asks the solvers about a labelling, and believes only what `wrench.evidence` confirms."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from modes.search.lemmas import Doubt, Found, Refuted
from wrench.evidence import CLOSE, Combination, witness_margin
from wrench.friction import Cell
from wrench.problem import Problem
from wrench.solvers.simplex import Outcome, Simplex
from wrench.vectors import Array


class Oracle:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.close = False  # whether any refutation was within round-off of a threshold

    @cached_property
    def quick(self) -> Simplex:
        return Simplex(self.problem, "quick")

    @cached_property
    def careful(self) -> Simplex:
        return Simplex(self.problem, "careful")

    def probe(self, cells: Sequence[Cell]) -> Refuted | Array | None:
        """For a partial labelling: a refutation, or else a point that may guide the search."""
        self.quick.assume(cells)
        outcome = self.quick.solve()
        if outcome.x is not None:
            return _point(outcome)
        if refuted := self._refutation(cells, outcome.y):
            return refuted
        self.careful.assume(cells)
        outcome = self.careful.solve()
        return self._refutation(cells, outcome.y) or _point(outcome)

    def decide(self, cells: Sequence[Cell]) -> Found | Refuted | Doubt:
        """For a whole labelling."""
        for outcome in self._attempts(cells):
            if found := self.witness(cells, _point(outcome)):
                return found
            if refuted := self._refutation(cells, outcome.y):
                return refuted
        return Doubt({i: frozenset([cell]) for i, cell in enumerate(cells)})

    def witness(self, cells: Sequence[Cell], x: Array | None) -> Found | None:
        margin = None if x is None else witness_margin(self.problem, cells, x)
        if x is None or margin is None:
            return None
        return Found(
            {i: frozenset([cell]) for i, cell in enumerate(cells)}, tuple(cells), x, margin
        )

    def _attempts(self, cells: Sequence[Cell]) -> Iterator[Outcome]:
        self.careful.assume(cells)
        yield self.careful.solve()
        yield self.careful.solve(afresh=True)
        self.quick.assume(cells)
        yield self.quick.solve(afresh=True)
        from wrench.solvers.conic import widest_margin

        yield widest_margin(self.problem, cells)

    def _refutation(self, cells: Sequence[Cell], y: Array | None) -> Refuted | None:
        if y is None or not y.any():
            return None
        combination = Combination(self.problem, y)
        assumes = combination.weakest_assumptions(cells)
        strength = combination.refutes(assumes)
        if strength is None:
            assumes = {
                i: frozenset([cells[i]])
                for i in combination.blocks
                if cells[i] is not self.problem.laws[i].relaxed
            }
            strength = combination.refutes(assumes)
        if strength is None:
            return None
        self.close |= strength.room < CLOSE
        return Refuted.by(assumes, combination.y)


def _point(outcome: Outcome) -> Array | None:
    return outcome.x / outcome.x[-1] if outcome.x is not None and outcome.x[-1] > 1e-30 else None
