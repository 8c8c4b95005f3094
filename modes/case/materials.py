"""Reading what a contact is like: friction, history and compliance."""

from collections.abc import Mapping
from dataclasses import replace

from modes.case import schema, units
from modes.case.table import Table
from modes.case.units import Dimension
from wrench.scene import Friction, Material

MAX_FRICTION = 1e6  # beyond this a cone is too flat for the solvers' tolerances
_LAW_CONSTANTS = {
    "stribeck_speed": units.SPEED,
    "sigma0": Dimension(m=-1),
    "sigma1": Dimension(m=-1, s=1),
    "sigma2": Dimension(m=-1, s=1),
}


def read_friction(table: Table) -> Friction | None:
    if "friction" not in table:
        return None
    if isinstance(table.data["friction"], Mapping):
        both = table.table("friction", schema.Friction)
        static = both.scalar("static", both.need("static", "0.5"), units.RATIO, "not negative")
        kinetic = both.scalar(
            "kinetic", both.data.get("kinetic", static), units.RATIO, "not negative"
        )
        if kinetic > static * (1 + 1e-12):
            raise both.error("kinetic", f"{kinetic:g} must not be more than static, {static:g}")
        both.choice("law", ("coulomb", "stribeck", "dahl", "lugre"), "coulomb")
        for key, unit in _LAW_CONSTANTS.items():
            both.number(key, unit, "not negative")
    else:
        static = kinetic = table.number("friction", units.RATIO, "not negative") or 0.0
    if static > MAX_FRICTION:
        raise table.error("friction", f"{static:g} is too large; the limit is {MAX_FRICTION:g}")
    return Friction(static, min(static, kinetic))


def _with_compliance(table: Table, material: Material) -> Material:
    law = table.choice("normal_law", ("azad-featherstone", "hunt-crossley"), material.normal_law)
    unit = units.DAMPING if law == "azad-featherstone" else Dimension(m=-1, s=1)
    damping = table.number("damping", unit, "not negative")
    if damping is None and law == material.normal_law:  # the two laws' dampings differ in kind
        damping = material.damping
    stiffness = table.number("stiffness", units.STIFFNESS, "positive") or material.stiffness
    return replace(material, normal_law=law, stiffness=stiffness, damping=damping)


class Materials:
    """The case's defaults, and each `[[contact]]` table's changes to them."""

    def __init__(self, top: Table) -> None:
        self.top, self.friction = top, read_friction(top)
        compliance = top.table("compliance", schema.Compliance)
        self.default = _with_compliance(compliance, Material(self.friction or Friction(0.0, 0.0)))

    def of(self, table: Table | None, pair: str) -> Material:
        friction = (table and read_friction(table)) or self.friction
        if friction is None:
            raise (table or self.top).error(
                "friction",
                f"none is given for {pair}, and there is no built-in value; put friction = 0.5 "
                "(or your own) at the top of the file, or in a [[contact]] for the pair",
            )
        if table is None:
            return self.default
        return replace(
            _with_compliance(table, self.default),
            friction=friction,
            preload=table.number("preload", units.FORCE, "not negative") or 0.0,
            slipping=table.flag("slipping"),
        )
