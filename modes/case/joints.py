"""Reading `[[joint]]`."""

from dataclasses import dataclass

from modes.case import schema, units
from modes.case.bodies import Placed, read_pair
from modes.case.expressions import Expression
from modes.case.table import LARGEST, Table
from modes.errors import CaseError
from wrench.joints import SHIFT, TILT, TWIST, Effort, Joint, Tie
from wrench.scene import BodyState
from wrench.vectors import UP, ZERO, Vec, across, cross, dot, perpendiculars, unit, unrotate

MAX_JOINTS = 10_000
TYPES = ("revolute", "prismatic", "spherical", "universal")
SKEW = 1e-3  # [rad] a universal joint's axes may miss a right angle by this, as typed ones do


@dataclass(frozen=True)
class Formula:
    """An effort: a number, or an expression in t, q and v."""

    value: Expression | float
    where: str

    def __call__(self, t: float, q: float, v: float) -> float:
        try:
            effort = self.value(t=t, q=q, v=v) if isinstance(self.value, Expression) else self.value
            if not abs(effort) <= LARGEST:
                raise ValueError("is not finite")
        except ValueError as error:
            raise CaseError(
                f"{self.where}: at t = {t:g}, q = {q:g}, v = {v:g} it {error}"
            ) from None
        return float(effort)


def read_joints(top: Table, placed: list[Placed]) -> list[tuple[Joint, float | None]]:
    """Each joint, and its starting speed if that is given."""
    numbers, names, joints = {one.body.name: i for i, one in enumerate(placed)}, set(), []
    for table in top.tables("joint", schema.Joint, MAX_JOINTS):
        child, parent = read_pair(table, placed, numbers)
        name = table.text("name") or f"{placed[child].body.name}/{placed[parent].body.name}"
        if name in names:
            raise table.error("name", f'"{name}" is used twice; give each joint a name of its own')
        names.add(name)
        table.need("type", '"revolute"')
        kind = table.choice("type", TYPES, "")
        table.refuse(
            ["friction", "bearing"],
            "friction in joints is not supported; remove it, or use contacts",
        )
        ties, axes = _ties(table, kind, placed[child].state, placed[parent].state)
        if len(axes) != 1:
            table.refuse(
                ["effort", "speed"], "is for a revolute or prismatic joint; use a [[load]]"
            )
        turns = kind == "revolute"
        speed = table.number("speed", units.ANGULAR_SPEED if turns else units.SPEED)
        effort = _effort(table, units.TORQUE if turns else units.FORCE)
        joints.append((Joint(name, kind, child, parent, ties, axes, effort), speed))
    return joints


def _effort(table: Table, dimension: units.Dimension) -> Effort | None:
    if "effort" not in table:
        return None
    value = table.evaluate("effort", table.data["effort"], ("t", "q", "v"))[0]
    if not isinstance(value, Expression):
        value = table.scalar("effort", table.data["effort"], dimension)
    return Formula(value, f"{table.context.source}: {table.where}: effort")


def _ties(
    table: Table, kind: str, child: BodyState, parent: BodyState
) -> tuple[tuple[Tie, ...], tuple[Tie, ...]]:
    planar = table.context.dimension == 2
    table.need("point", "[0, 0]" if planar else "[0, 0, 0]")
    point = table.vector("point", units.LENGTH)

    def tie(what: int, direction: Vec, pointer: Vec = ZERO, zero: Vec = ZERO) -> Tie:
        return Tie(
            what,
            child.to_body(point),
            parent.to_body(point),
            unrotate(parent.rotation, direction),
            unrotate(child.rotation, pointer),
            unrotate(parent.rotation, zero),
        )

    if planar and kind in ("spherical", "universal"):
        raise table.error("type", f"a {kind} joint needs a 3D case; in the plane use revolute")
    if kind != "universal":
        table.refuse(["axis2"], "is for a universal joint; remove it")
    world = [(1.0, 0.0, 0.0), (0.0, 1.0, 0.0), UP][: table.context.dimension]
    pinned = tuple(tie(SHIFT, e) for e in world)
    if kind == "spherical" or (planar and kind == "revolute"):
        table.refuse(["axis"], f"a {'2D ' if planar else ''}{kind} joint takes none; remove it")
        return pinned, (tie(TWIST, UP, world[0], world[0]),) if planar else ()
    table.need("axis", "[1, 0]" if planar else "[1, 0, 0]")
    axis = table.direction("axis")
    if planar:
        side = cross(UP, axis)
        return (tie(SHIFT, side), tie(TILT, side, axis)), (tie(SHIFT, axis),)
    if kind == "universal":
        table.need("axis2", "[0, 1, 0]")
        if abs(dot(second := table.direction("axis2"), axis)) > SKEW:
            raise table.error("axis2", "must be at right angles to axis")
        second = unit(across(second, axis))
        # The second turn is the parent's axis seen from the child, so it has no tie of this form.
        return (*pinned, tie(TILT, axis, second)), (tie(TWIST, axis, second, second),) * 2
    p, q = perpendiculars(axis)
    aligned = (tie(TILT, p, axis), tie(TILT, q, axis))
    if kind == "revolute":
        return pinned + aligned, (tie(TWIST, axis, p, p),)
    return (tie(SHIFT, p), tie(SHIFT, q), *aligned, tie(TILT, q, p)), (tie(SHIFT, axis),)
