"""The pruned search: a tree of partial labellings, in which each dead end leaves a lemma.

An unlabelled contact keeps what all its labels share, so one infeasible node refutes everything
under it. A refutation names the few labels that it needs. The search jumps back over every choice
that is not among them, and recalls the lemma whenever those labels meet again.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from modes.budget import Budget
from modes.search.lemmas import Doubt, Found, Lemma, Memory, Split, resolve
from modes.search.oracle import MAX_CUTS, Oracle
from wrench.evidence import FIT
from wrench.friction import Cell
from wrench.problem import Problem
from wrench.sectors import inner
from wrench.vectors import Array

POLISH_EVERY = 3  # sector splits between attempts at a witness


@dataclass
class Findings:
    modes: list[Found] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # modes that could not be decided
    finished: bool = False
    close: bool = False  # some refutation was within round-off of a threshold
    proof: Lemma | None = None
    nodes: int = 0


@dataclass
class _Branch:
    contact: int
    whole: Cell
    waiting: list[Cell]
    x: Array | None
    cases: dict[Cell, Lemma] = field(default_factory=dict)


def search(problem: Problem, budget: Budget, learn: bool = True) -> Findings:
    """Every feasible mode. `learn=False` neither jumps back nor recalls, to test both."""
    return _Search(problem, budget, learn).run()


def search_mode(problem: Problem, labels: Sequence[str], budget: Budget) -> Findings:
    """The same for one mode."""
    laws = tuple(law.restricted(label) for law, label in zip(problem.laws, labels, strict=True))
    return search(replace(problem, laws=laws), budget)


class _Search:
    def __init__(self, problem: Problem, budget: Budget, learn: bool) -> None:
        self.problem, self.budget, self.learn = problem, budget, learn
        self.oracle, self.memory, self.findings = Oracle(problem), Memory(), Findings()
        self.cells = [law.relaxed for law in problem.laws]
        self.path: list[_Branch] = []
        self.pairs = [frozenset((c.a, c.b)) for c in problem.assembly.scene.contacts]

    def run(self) -> Findings:
        findings = self.findings
        while not self.budget.spent:
            findings.nodes += 1
            if findings.nodes % 64 == 0:
                self.budget.report(
                    f"{self.problem.level}: {findings.nodes:,} labellings tried, "
                    f"{len(findings.modes):,} modes found"
                )
            lemma = self._visit()
            if lemma is not None and (proof := self._retreat(lemma)):
                findings.finished, findings.proof = True, proof
                break
            branch = self.path[-1]
            self.cells[branch.contact] = branch.waiting.pop()
        findings.close = self.oracle.close
        return findings

    def _visit(self) -> Lemma | None:
        """Close the present node with a lemma, or open a branch under it."""
        x = None
        if self.path:
            last = self.path[-1]
            if known := self.memory.recall(self.cells, last.contact):
                return known
            if (
                last.x is not None
                and self._misfit(last.contact, self.cells[last.contact], last.x) < FIT
            ):
                x = last.x  # the point that suited the parent suits this node too
        labelled = len(self.path) >= len(self.cells)
        for _ in range(MAX_CUTS):
            if x is None:
                answer = self.oracle.probe(self.cells)
                if isinstance(answer, Lemma):
                    return answer
                x = answer
            # While sectors are split, the round cones beside them have to keep up.
            excess = self._finest() ** 2 / 16 if labelled else 0.0
            if (
                x is None
                or not excess
                or not self.oracle.cut(self.oracle.quick, self.cells, x, excess)
            ):
                break
            x = None
        if not labelled:
            self.path.append(self._label(x))
            return None
        lemma = self._sectors(x) if self._finest() else self.oracle.decide(self.cells)
        if isinstance(lemma, Found):
            self.findings.modes.append(lemma)
        elif isinstance(lemma, Doubt):
            self.findings.doubts.append("".join(cell.label for cell in self.cells))
        return lemma

    def _finest(self) -> float:
        """The width of the narrowest sector; zero if the labelling is convex."""
        return min((cell.width for cell in self.cells if cell.loose), default=0.0)

    def _sectors(self, x: Array | None) -> Found | Doubt | None:
        """Find a witness of a sliding mode, or else split the sector that fits the law worst."""
        cells = self.cells
        due = (len(self.path) - len(cells)) % POLISH_EVERY == 0
        if x is not None and due and (found := self.oracle.polish(cells, x)):
            return found
        splittable = [i for i, cell in enumerate(cells) if cell.children]
        if not splittable:
            return (x is not None and self.oracle.polish(cells, x)) or self.oracle.doubt(cells)

        def looseness(i: int) -> float:
            error = 0.0 if x is None else cells[i].misfit(x[self.problem.block(i)].tolist())[0]
            return (error + 1e-9) * cells[i].width

        self.path.append(self._branch(max(splittable, key=looseness), x))
        return None

    def _retreat(self, lemma: Lemma) -> Lemma | None:
        """Go back to the last branch that has a cell left to try; at the root, give the proof."""
        while self.path:
            branch = self.path[-1]
            contact, whole = branch.contact, branch.whole
            among = lemma.assumes.get(contact)
            if (among and not whole.within(among)) or not (
                self.learn or isinstance(lemma, Found | Doubt)
            ):
                if self.learn:
                    self.memory.keep(lemma, contact)
                for cell in among if among and not whole.within(among) else [self.cells[contact]]:
                    branch.cases.setdefault(cell, lemma)
                branch.waiting = [cell for cell in branch.waiting if cell not in branch.cases]
                if branch.waiting:
                    return None
                cases = tuple(
                    branch.cases[cell] for cell in self.problem.laws[contact].parts(whole)
                )
                assumes = resolve(contact, whole, [case.assumes for case in cases])
                lemma = Split(assumes, contact, whole, cases)
            self.cells[contact] = whole
            self.path.pop()
        return lemma

    def _misfit(self, contact: int, cell: Cell, x: Array) -> float:
        """By how much x breaks a cell's facets."""
        block, worst = x[self.problem.block(contact)].tolist(), 0.0
        for weights, sense, _, constant in cell.facets:
            value = inner(weights, block) + constant
            worst = max(worst, abs(value) if sense == "=" else (sense == ">") * 1e3 * FIT - value)
        return worst

    def _label(self, x: Array | None) -> _Branch:
        """Split the contact that breaks its law most, unless a pair of bodies is half labelled."""
        laws = self.problem.laws
        unlabelled = [i for i, law in enumerate(laws) if self.cells[i] is law.relaxed]
        if self.path:
            pair = self.pairs[self.path[-1].contact]
            unlabelled = [i for i in unlabelled if self.pairs[i] == pair] or unlabelled
        if x is None:
            return self._branch(unlabelled[0], x)
        return self._branch(max(unlabelled, key=lambda i: self._violation(i, x)), x)

    def _branch(self, contact: int, x: Array | None) -> _Branch:
        whole = self.cells[contact]
        parts = list(self.problem.laws[contact].parts(whole))
        if x is not None:
            parts.sort(key=lambda cell: -self._misfit(contact, cell, x))
        return _Branch(contact, whole, parts, x)

    def _violation(self, contact: int, x: Array) -> float:
        """How far the contact's power is from the most that its friction can lose."""
        cell = self.problem.laws[contact].relaxed
        block, k = x[self.problem.block(contact)].tolist(), cell.slips
        power = sum(block[j] * block[k + 1 + j] for j in range(k + 1))
        if cell.force != "cone":
            return float(block[0] * block[k + 1])
        return float(power + cell.mu * block[0] * math.hypot(*block[k + 2 :]))
