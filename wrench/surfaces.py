"""The two surfaces that meet at a contact, and where they touch as their bodies move."""

import math
from typing import NamedTuple

from wrench.vectors import ZERO, Quat, Vec, add, dot, mul, norm, rotate, sub

FLAT, BALL = 0, 1


class Surface(NamedTuple):
    """A body's surface near one contact.

    FLAT passes through `centre` and faces along `axis`. BALL is a sphere or circle about `centre`;
    a radius of zero is a corner and a negative one is a hollow.
    """

    kind: int
    centre: Vec
    axis: Vec
    radius: float


def surface_through(point: Vec, outward: Vec, radius: float) -> Surface:
    """The surface with this radius of curvature that faces `outward` at `point`."""
    if math.isinf(radius):
        return Surface(FLAT, point, outward, 0.0)
    return Surface(BALL, sub(point, mul(radius, outward)), ZERO, radius)


def place(surface: Surface, position: Vec, rotation: Quat) -> Surface:
    """A surface given in a body's frame, in the world."""
    centre = add(position, rotate(rotation, surface.centre))
    return Surface(surface.kind, centre, rotate(rotation, surface.axis), surface.radius)


def _on_flat(curved: Surface, flat: Surface) -> tuple[float, Vec]:
    gap = dot(sub(curved.centre, flat.centre), flat.axis) - curved.radius
    return gap, sub(curved.centre, mul(curved.radius, flat.axis))


def touch(a: Surface, b: Surface) -> tuple[float, Vec, Vec]:
    """The signed distance [m], the contact point, and the unit normal that pushes `a`."""
    if b.kind == FLAT:
        gap, point = _on_flat(a, b)
        return gap, point, b.axis
    if a.kind == FLAT:
        gap, point = _on_flat(b, a)
        return gap, point, mul(-1.0, a.axis)
    reach = a.radius + b.radius
    between = sub(a.centre, b.centre)
    distance = norm(between) if reach > 0 else -norm(between)
    normal = mul(1.0 / distance, between)
    return distance - reach, sub(a.centre, mul(a.radius, normal)), normal
