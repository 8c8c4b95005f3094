"""Asks the solvers about a labelling, and believes only what `wrench.evidence` confirms."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from modes.search.lemmas import Doubt, Found, Refuted
from wrench.evidence import CLOSE, Combination, witness_margin
from wrench.friction import Cell
from wrench.problem import Problem
from wrench.solvers.conic import widest_margin
from wrench.solvers.newton import MAX_UNKNOWNS, Polisher
from wrench.solvers.simplex import Outcome, Simplex
from wrench.vectors import Array

MAX_CUTS = 80  # rounds of new tangent planes for one labelling; each quarters a cone's excess


class Oracle:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.close = False  # whether any refutation was within round-off of a threshold
        self._polishers: dict[str, Polisher] = {}

    @cached_property
    def quick(self) -> Simplex:
        return Simplex(self.problem, "quick")

    @cached_property
    def careful(self) -> Simplex:
        return Simplex(self.problem, "careful")

    def probe(self, cells: Sequence[Cell]) -> Refuted | Array | None:
        """For any labelling: a refutation, or else a point that may guide the search."""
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
        """For a whole labelling whose cells are convex."""
        for outcome in self._attempts(cells):
            if found := self.witness(cells, _point(outcome)):
                return found
            if refuted := self._refutation(cells, outcome.y):
                return refuted
        return self.doubt(cells)

    def polish(self, cells: Sequence[Cell], x: Array) -> Found | None:
        """For a whole labelling that is not convex: a witness near x, in whichever sectors."""
        mode = "".join(cell.label for cell in cells)
        if self.problem.size > MAX_UNKNOWNS:
            return None
        if mode not in self._polishers:
            if len(self._polishers) * self.problem.size**2 > 10**7:
                self._polishers.clear()
            self._polishers[mode] = Polisher(self.problem, cells)
        return self.witness(cells, self._polishers[mode].polish(x))

    def witness(self, cells: Sequence[Cell], x: Array | None) -> Found | None:
        margin = None if x is None else witness_margin(self.problem, cells, x)
        if x is None or margin is None:
            return None
        return Found(self._whole_mode(cells), tuple(cells), x, margin)

    def doubt(self, cells: Sequence[Cell]) -> Doubt:
        return Doubt(self._whole_mode(cells))

    def cut(self, program: Simplex, cells: Sequence[Cell], x: Array, excess: float) -> bool:
        """Add a tangent plane wherever x is this far outside a round cone; whether it was."""
        added = False
        program.assume(cells)
        for index, cell in enumerate(cells):
            if plane := cell.separation(x[self.problem.block(index)].tolist(), excess):
                program.tighten(index, cell, plane)
                added = True
        return added

    def _whole_mode(self, cells: Sequence[Cell]) -> dict[int, frozenset[Cell]]:
        pairs = enumerate(zip(self.problem.laws, cells, strict=True))
        return {i: frozenset(law.labelled(cell.label)) for i, (law, cell) in pairs}

    def _attempts(self, cells: Sequence[Cell]) -> Iterator[Outcome]:
        self.careful.assume(cells)
        yield (outcome := self.careful.solve())
        if any(cell.round for cell in cells):
            # A second-order cone program finds the witness. A refutation is more exact from linear
            # programs that close in on the cones from outside.
            yield Outcome(widest_margin(self.problem, cells).x)
            for _ in range(MAX_CUTS):
                x = _point(outcome)
                if x is None or not self.cut(self.careful, cells, x, 2e-10):
                    break
                yield (outcome := self.careful.solve())
        yield self.careful.solve(afresh=True)
        self.quick.assume(cells)
        yield self.quick.solve(afresh=True)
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
