"""Reading `[[body]]` and `[[load]]`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from modes.case import schema, units
from modes.case.planar_shapes import read_figure
from modes.case.table import Table, Varying
from modes.errors import offer, quoted
from wrench.planar.shapes import Figure
from wrench.scene import Body, BodyState, Drive, Load, Schedule, Steady
from wrench.vectors import UP, ZERO, Array, Vec, add, norm, rotate, sub, turn

MAX_BODIES = 2000
MAX_LOADS = 10_000
WORLD = "world"
_MOTION = ("velocity", "angular_velocity", "acceleration", "angular_acceleration")


@dataclass(frozen=True, eq=False)
class Placed:
    """A body as the case gives it."""

    body: Body
    state: BodyState
    figure: Figure | None  # in the world


def read_bodies(top: Table) -> list[Placed]:
    placed: dict[str, Placed] = {}
    for table in top.tables("body", schema.Body, MAX_BODIES):
        table.need("name", '"block"')
        name = table.text("name")
        if not name.strip() or name in placed:
            raise table.error("name", "is empty or used twice; give each body a name of its own")
        placed[name] = _body(table, name)
        if name == WORLD and placed[name].body.kind != "fixed":
            raise table.error("", 'is the fixed world; add kind = "fixed" or choose another name')
    placed.setdefault(WORLD, Placed(Body(WORLD, "fixed"), BodyState(), None))
    if not any(one.body.kind == "free" for one in placed.values()):
        raise top.error("body", "no body is free to move; add a [[body]] with a name and a mass")
    return list(placed.values())


def _body(table: Table, name: str) -> Placed:
    kind = table.choice("kind", ("free", "driven", "fixed"), "free")
    position = table.vector("position", units.LENGTH)
    angle = table.number("angle", units.ANGLE) or 0.0
    rotation, figure = turn(UP, angle), read_figure(table)
    mass, com, inertia = _mass_properties(table, figure, kind == "free")
    if kind == "fixed":
        table.refuse(_MOTION, 'a fixed body does not move; use kind = "driven"')
    if kind == "free":
        table.refuse(_MOTION[2:], "is for driven bodies; push a free body with a [[load]]")
    velocity = table.schedule("velocity", units.SPEED, kind == "driven")
    spin = table.schedule("angular_velocity", units.ANGULAR_SPEED, kind == "driven", angular=True)
    drive = Drive(
        _rate(velocity, table.vector("acceleration", units.ACCELERATION)),
        _rate(spin, table.schedule(_MOTION[3], units.ANGULAR_ACCELERATION, False, True)(0.0)),
    )
    state = BodyState(add(position, rotate(rotation, com)), rotation, velocity(0.0), spin(0.0))
    if kind == "driven" and drive.steady and not state.moving:
        kind = "fixed"
    in_world = figure and figure.moved(complex(*position[:2]), angle)
    return Placed(Body(name, kind, mass, inertia, drive), state, in_world)


def _rate(velocity: Schedule, constant: Vec) -> Schedule:
    if not isinstance(velocity, Varying):
        return Steady(constant)
    rate = replace(velocity, rates=True, plus=constant)
    rate(0.0)
    return rate


def _mass_properties(
    table: Table, figure: Figure | None, free: bool
) -> tuple[float, Vec, Array | None]:
    spread = figure.spread() if figure else None
    centroid = (spread.centroid.real, spread.centroid.imag, 0.0) if spread else ZERO
    com = table.vector("com", units.LENGTH, centroid)
    mass = table.number("mass", units.MASS, "positive")
    moment = table.number("inertia", units.INERTIA, "positive")
    if "density" in table:
        table.refuse(["mass"], "give mass or density, not both")
        per = -1 if figure and figure.rods else -2
        density = table.number("density", units.Dimension(m=per, kg=1), "positive") or 0.0
        if spread and spread.amount:
            mass = density * spread.amount
        elif free:
            raise table.error("density", "needs a shape of finite area, or only rods; give mass")
    if not free:
        return 0.0, com, None
    if mass is None:
        raise table.error("", 'a free body needs mass or density; or say kind = "fixed"')
    if figure and not spread and "com" not in table:
        raise table.error(
            "shape", "a plane, or rods together with areas, has no centroid; give com and inertia"
        )
    if moment is None and spread and figure:
        moment = mass * spread.gyration
        if norm(sub(com, centroid)) > 1e-6 * figure.size:
            table.warn(
                "com",
                "is not the shape's centroid, so the body is not uniform; its inertia is taken "
                "as the uniform shape's about the centroid unless you give inertia",
            )
    return mass, com, None if moment is None else moment * np.eye(3)


def find_body(table: Table, key: str, name: object, numbers: Mapping[str, int]) -> int:
    if not isinstance(name, str) or name not in numbers:
        raise table.error(
            key, f"unknown body {quoted(name)}; {offer(str(name), numbers, 'bodies')}"
        )
    return numbers[name]


def read_loads(top: Table, placed: list[Placed]) -> list[Load]:
    numbers, loads = {one.body.name: i for i, one in enumerate(placed)}, []
    for table in top.tables("load", schema.Load, MAX_LOADS):
        index = find_body(table, "body", table.need("body", '"block"'), numbers)
        body, state = placed[index].body, placed[index].state
        if "force" not in table and "torque" not in table:
            raise table.error("", "has neither force nor torque; give one, or both")
        load = Load(
            index,
            table.schedule("force", units.FORCE, True),
            table.schedule("torque", units.TORQUE, True, angular=True),
            state.to_body(table.vector("point", units.LENGTH, state.position)),
        )
        if body.kind == "free":
            loads.append(load)
        else:
            table.warn("", f'does nothing, because "{body.name}" is not a free body')
    return loads
