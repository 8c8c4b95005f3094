"""Phrases that the explanations share."""

from collections.abc import Iterable, Sequence

from modes.text import listing
from wrench.friction import Cell
from wrench.problem import Problem

DOING = {
    "B": "breaking",
    "R": "sticking",
    "Sl": "sliding left",
    "Sr": "sliding right",
    "S": "sliding",
}


def name_of(problem: Problem, contact: int) -> str:
    return problem.assembly.scene.contacts[contact].name


def rate_unit(problem: Problem) -> str:
    return "m/s^2" if problem.level == "dynamic" else "m/s"


def doing(problem: Problem, cells: Sequence[Cell], contacts: Iterable[int]) -> str:
    return listing([f"{name_of(problem, i)} {DOING[cells[i].label]}" for i in contacts], 4)
