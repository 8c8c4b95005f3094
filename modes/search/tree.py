"""The pruned search: a tree of partial labellings, in which each dead end leaves a lemma.

An unlabelled contact keeps what all its labels share, so one infeasible node refutes everything
under it. A refutation names the few labels that it needs. The search jumps back over every choice
that is not among them, and recalls the lemma whenever those labels meet again.
"""

import math
from dataclasses import dataclass, field

from modes.budget import Budget
from modes.search.lemmas import Doubt, Found, Lemma, Memory, Split, resolve
from modes.search.oracle import Oracle
from wrench.evidence import FIT
from wrench.friction import Cell
from wrench.problem import Problem
from wrench.vectors import Array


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
    waiting: list[Cell]
    x: Array | None
    cases: dict[Cell, Lemma] = field(default_factory=dict)


def search(problem: Problem, budget: Budget, learn: bool = True) -> Findings:
    """Every feasible mode. `learn=False` neither jumps back nor recalls, to test both."""
    return _Search(problem, budget, learn).run()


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
        if x is None:
            answer = self.oracle.probe(self.cells)
            if isinstance(answer, Lemma):
                return answer
            x = answer
        if len(self.path) < len(self.cells):
            self.path.append(self._branch(x))
            return None
        lemma = self.oracle.decide(self.cells)
        if isinstance(lemma, Found):
            self.findings.modes.append(lemma)
        elif isinstance(lemma, Doubt):
            self.findings.doubts.append("".join(cell.label for cell in self.cells))
        return lemma

    def _retreat(self, lemma: Lemma) -> Lemma | None:
        """Go back to the last branch that has a cell left to try; at the root, give the proof."""
        while self.path:
            branch = self.path[-1]
            contact, law = branch.contact, self.problem.laws[branch.contact]
            if contact in lemma.assumes or not self.learn:
                if self.learn:
                    self.memory.keep(lemma, contact)
                covered = lemma.assumes[contact] if self.learn else [self.cells[contact]]
                for cell in covered:
                    branch.cases.setdefault(cell, lemma)
                branch.waiting = [cell for cell in branch.waiting if cell not in branch.cases]
                if branch.waiting:
                    return None
                cases = tuple(branch.cases[cell] for cell in law.cells)
                lemma = Split(resolve(contact, [case.assumes for case in cases]), contact, cases)
            self.cells[contact] = law.relaxed
            self.path.pop()
        return lemma

    def _misfit(self, contact: int, cell: Cell, x: Array) -> float:
        force, motion, margin = cell.misfit(x[self.problem.block(contact)].tolist())
        return max(force, motion, 0.0 if margin > 1e3 * FIT else 2 * FIT)

    def _branch(self, x: Array | None) -> _Branch:
        """Split the contact that breaks its law most, unless a pair of bodies is half labelled."""
        laws = self.problem.laws
        unlabelled = [i for i, law in enumerate(laws) if self.cells[i] is law.relaxed]
        if self.path:
            pair = self.pairs[self.path[-1].contact]
            unlabelled = [i for i in unlabelled if self.pairs[i] == pair] or unlabelled
        if x is None:
            return _Branch(unlabelled[0], list(laws[unlabelled[0]].cells), None)
        contact = max(unlabelled, key=lambda i: self._violation(i, x))
        cells = sorted(laws[contact].cells, key=lambda cell: -self._misfit(contact, cell, x))
        return _Branch(contact, cells, x)

    def _violation(self, contact: int, x: Array) -> float:
        """How far the contact's power is from the most that its friction can lose."""
        cell = self.problem.laws[contact].relaxed
        block, k = x[self.problem.block(contact)].tolist(), cell.slips
        power = sum(block[j] * block[k + 1 + j] for j in range(k + 1))
        if cell.force != "cone":
            return float(block[0] * block[k + 1])
        return float(power + cell.mu * block[0] * math.hypot(*block[k + 2 :]))
