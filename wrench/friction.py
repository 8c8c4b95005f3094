"""Coulomb's law at one contact, split into convex cells.

A contact's unknowns form one block: the force (N, T) and then the motion (u_n, u_t), where T and
u_t have one component for each direction of slip. A cell is a convex cone of such blocks. The law
is the union of its cells, and `Law.relaxed` is one cell that holds them all.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

Direction = tuple[float, ...]
Sense = Literal["=", ">=", ">"]
Rule = Literal["no force", "pushes", "cone", "slip force", "normal motion", "slip motion"]


class Facet(NamedTuple):
    """One linear condition, `weights · block (sense) 0`, and the part of the law that it states."""

    weights: tuple[float, ...]
    sense: Sense
    rule: Rule


def inner(a: Sequence[float], b: Sequence[float]) -> float:
    return sum(x * y for x, y in zip(a, b, strict=True))


@dataclass(frozen=True, eq=False)
class Cell:
    name: str
    label: str
    slips: int  # number of directions of slip
    force: Literal["none", "cone", "edge"]
    normal: Literal["zero", "opening", "not closing", "free"]
    slip: Literal["zero", "along", "free"]
    mu: float = 0.0
    directions: tuple[Direction, ...] = ()  # of the slip, where the force is on the cone's edge

    @cached_property
    def facets(self) -> tuple[Facet, ...]:
        return (*self.force_facets, *self.motion_facets)

    @cached_property
    def force_facets(self) -> list[Facet]:
        k, axes = self.slips, _axes(self.slips)
        still, none = (0.0,) * (k + 1), (0.0,) * k
        if self.force == "none":
            return [Facet((*e, *still), "=", "no force") for e in _axes(k + 1)]
        facets = [Facet((1.0, *none, *still), ">=", "pushes")]
        if self.force == "edge":
            (d,) = self.directions
            for e, part in zip(axes, d, strict=True):
                sign = math.copysign(1.0, part) if self.mu else 1.0
                weights = (self.mu * abs(part), *(sign * x + 0.0 for x in e), *still)
                facets.append(Facet(weights, "=", "slip force"))
        elif self.mu == 0:
            facets += [Facet((0.0, *e, *still), "=", "cone") for e in axes]
        else:
            facets += [Facet((self.mu, sign, *still), ">=", "cone") for sign in (1.0, -1.0)]
        return facets

    @cached_property
    def motion_facets(self) -> list[Facet]:
        k = self.slips
        unloaded, none = (0.0,) * (k + 1), (0.0,) * k
        senses: dict[str, Sense] = {"zero": "=", "opening": ">", "not closing": ">="}
        facets = []
        if self.normal != "free":
            facets.append(Facet((*unloaded, 1.0, *none), senses[self.normal], "normal motion"))
        if self.slip == "zero":
            facets += [Facet((*unloaded, 0.0, *e), "=", "slip motion") for e in _axes(k)]
        elif self.slip == "along":
            facets.append(Facet((*unloaded, 0.0, *self.directions[0]), ">", "slip motion"))
        return facets

    def support(self, g: Sequence[float]) -> tuple[float, float]:
        """How the linear form `g · block` behaves on this cell: (shortfall, gain).

        It is at least `gain` times the cell's strict motion, less `shortfall` times the size of
        the block. With no shortfall it is never negative; with a gain too, it is always positive.
        """
        k = self.slips
        shortfall = gain = 0.0
        if self.force == "cone":
            shortfall = max(0.0, self.mu * math.hypot(*g[1 : k + 1]) - g[0])
        elif self.force == "edge":
            shortfall = max(0.0, self.mu * inner(g[1 : k + 1], self.directions[0]) - g[0])
        if self.normal == "free":
            shortfall += abs(g[k + 1])
        elif self.normal != "zero":
            shortfall += max(0.0, -g[k + 1])
            if self.normal == "opening":
                gain = max(0.0, g[k + 1])
        if self.slip == "free":
            shortfall += math.hypot(*g[k + 2 :])
        elif self.slip == "along":
            least = min(inner(g[k + 2 :], d) for d in self.directions)
            shortfall += max(0.0, -least)
            gain = max(0.0, least)
        return shortfall, gain

    def misfit(self, block: Sequence[float]) -> tuple[float, float, float]:
        """How far a block is from this cell's label under the exact law.

        Gives the error in the force, the error in the motion, and the size of the motion that
        has to be strictly positive (infinite where none has to be).
        """
        k = self.slips
        n, t, u_n, u_t = block[0], block[1 : k + 1], block[k + 1], block[k + 2 :]
        if self.force == "none":
            force = math.hypot(n, *t)
        elif self.force == "cone":
            force = max(0.0, -n, math.hypot(*t) - self.mu * n)
        else:
            off = (x + self.mu * n * d for x, d in zip(t, self.directions[0], strict=True))
            force = max(-n, math.hypot(*off))
        motion = {"zero": abs(u_n), "free": 0.0}.get(self.normal, max(0.0, -u_n))
        margin = u_n if self.normal == "opening" else math.inf
        if self.slip == "zero":
            motion = max(motion, math.hypot(*u_t))
        elif self.slip == "along":
            margin = inner(u_t, self.directions[0])
            motion = max(motion, -margin)
        return force, motion, margin


@dataclass(frozen=True, eq=False)
class Law:
    relaxed: Cell
    cells: tuple[Cell, ...]

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(cell.label for cell in self.cells))

    def labelled(self, label: str) -> list[Cell]:
        return [cell for cell in self.cells if cell.label == label]

    def cell(self, name: str) -> Cell | None:
        return next((cell for cell in self.cells if cell.name == name), None)


def _axes(count: int) -> list[Direction]:
    return [tuple(float(i == j) for j in range(count)) for i in range(count)]


def _slip_label(direction: Direction) -> str:
    return "Sr" if direction[0] > 0 else "Sl"


@lru_cache(maxsize=1024)
def resting(slips: int, sticking: float, sliding: float) -> Law:
    """A contact that may break, stick or slide, with the coefficient that applies to each."""
    slides = (
        Cell(_slip_label(d), _slip_label(d), slips, "edge", "zero", "along", sliding, (d,))
        for d in ((-1.0,), (1.0,))
    )
    return Law(
        Cell("", "", slips, "cone", "not closing", "free", sticking),
        (
            Cell("B", "B", slips, "none", "opening", "free"),
            Cell("R", "R", slips, "cone", "zero", "zero", sticking),
            *slides,
        ),
    )


def sliding(direction: Direction, mu: float) -> Law:
    """A contact that is sliding now, at the level of accelerations: it goes on, or lifts off."""
    k, label = len(direction), _slip_label(direction)
    return Law(
        Cell("", "", k, "edge", "not closing", "free", mu, (direction,)),
        (
            Cell("B", "B", k, "none", "opening", "free"),
            Cell(label, label, k, "edge", "zero", "free", mu, (direction,)),
        ),
    )


def separating(slips: int) -> Law:
    """A contact that is opening now, at the level of accelerations."""
    return Law(
        Cell("", "", slips, "none", "free", "free"),
        (Cell("B", "B", slips, "none", "free", "free"),),
    )
