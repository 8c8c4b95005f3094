"""The tables of a case and their keys. The reader takes its lists of valid keys from here.

Each is a typed dictionary, so `Body(name="block", mass=1)` in code is `[[body]]` in a file.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Required, TypedDict

Number = float | str  # a number in SI units, a quantity ("5 mm") or an expression ("L/2")
Vector = Sequence[Number]


class Shape(TypedDict, total=False):
    """One shape, with its own place in the body's frame."""

    box: Vector
    circle: Number
    rod: Number
    polygon: Sequence[Vector]
    wkt: str
    plane: Vector
    position: Vector
    angle: Number


class Body(TypedDict, total=False):
    name: Required[str]
    kind: Literal["free", "driven", "fixed"]
    position: Vector
    angle: Number
    shape: Shape | Sequence[Shape]
    mass: Number
    density: Number
    com: Vector
    inertia: Number
    velocity: Vector
    angular_velocity: Number
    acceleration: Vector
    angular_acceleration: Number


class Friction(TypedDict, total=False):
    static: Required[Number]
    kinetic: Number
    law: Literal["coulomb", "stribeck", "dahl", "lugre"]
    stribeck_speed: Number
    sigma0: Number
    sigma1: Number
    sigma2: Number


class Compliance(TypedDict, total=False):
    stiffness: Number
    damping: Number
    normal_law: Literal["azad-featherstone", "hunt-crossley"]


class Contact(Compliance, total=False):
    """One contact (with `point` and `normal`), or the settings of those detected in a pair."""

    name: str
    between: Required[Sequence[str]]
    point: Vector
    normal: Vector
    normal_angle: Number
    friction: Number | Friction
    radii: Vector
    preload: Number
    slipping: bool


class Load(TypedDict, total=False):
    body: Required[str]
    force: Vector
    point: Vector
    torque: Number


class Document(TypedDict, total=False):
    format: int
    title: str
    description: str
    parameters: Mapping[str, Number]
    friction: Number | Friction
    gravity: Vector
    tolerance: Number
    compliance: Compliance
    body: Sequence[Body]
    contact: Sequence[Contact]
    load: Sequence[Load]
    simulate: Mapping[str, Any]
    plan: Mapping[str, Any]
