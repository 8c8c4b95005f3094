"""Seeded scenes with round cones: bodies in space, and bodies pushed about on a table."""

import numpy as np

from referees.disguise import floats
from referees.mechanics import Mechanics
from referees.planar import RADII, Dice, planar_scene, with_twists

KINDS = (
    "resting",
    "driven",
    "moving",
    "grid resting",
    "grid driven",
    "grid moving",
    "at a threshold",
    "near a threshold",
    "lifted",
    "table",
)
GRID_NORMALS = ([0, 0, 1], [0, 0, 1], [0, 0, 1], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, 0.6, 0.8])


def spatial_scene(seed, kind):
    if kind == "lifted":
        return _lifted(flat_scene(seed))
    dice = Dice([seed, KINDS.index(kind), 3], "grid" in kind)
    if kind == "table":
        return _on_a_table(seed, dice)
    names = ["a", "b"][: dice.pick(1, 1, 1, 1, 2)]
    bodies = [
        {"name": name, "position": dice.vector(3), "mass": dice.number(0.5, 2)}
        | {"inertia": [dice.number(1, 2) / 5 for _ in range(3)]}
        for name in names
    ]
    others = ["world", "world"]
    if "driven" in kind or ("moving" in kind and dice.pick(0, 1)):
        hand = {"name": "hand", "kind": "driven", "position": dice.vector(3)}
        hand |= {"velocity": dice.vector(3), "angular_velocity": dice.vector(3)}
        if "moving" in kind:
            hand |= {"acceleration": dice.vector(3), "angular_acceleration": dice.vector(3)}
        bodies.append(hand)
        others.append("hand")
    contacts = []
    for _ in range(dice.pick(1, 2, 2, 3, 3, 4)):
        a, mu = dice.pick(*names), dice.number(0.1, 1.2) * dice.pick(*[1] * 6, 0)
        normal = dice.pick(*GRID_NORMALS) if dice.grid else dice.chance.normal([0, 0, 1], 0.6)
        contact = {"between": [a, dice.pick(*others, *(name for name in names if name != a))]}
        contact |= {"point": dice.vector(3), "normal": list(normal / np.linalg.norm(normal))}
        kinetic = mu / dice.pick(1, 2) if "moving" in kind else mu
        contact |= {"friction": {"static": mu, "kinetic": kinetic}, "radii": dice.pick(*RADII)}
        if mu and dice.pick(*[0] * 5, 1):
            contact["torsion"] = mu * dice.number(0.1, 1) / 2
        contacts.append(contact)
    if dice.grid and dice.pick(0, 1):  # all on one floor, or along one line in it
        line = dice.pick(0, 1)
        for contact in contacts:
            contact["point"][1:] = contact["point"][1] * line, -1
    document = {"gravity": [0, 0, -dice.pick(1, 1, 1, 1, 0 if dice.grid else 1)], "body": bodies}
    loads = [{"body": "a", "force": dice.vector(3), "torque": dice.vector(3)}]
    document = floats(document | {"contact": contacts, "load": loads[: dice.pick(0, 1)]})
    if "moving" in kind:
        return _one_coefficient_at_rest(_set_moving(document, dice))
    if "threshold" in kind:
        return _loaded_to_the_limit(document, dice, 0 if kind == "at a threshold" else 1e-4)
    return document


def flat_scene(seed):
    """The planar scene that the `lifted` one of this seed is a copy of."""
    kind = Dice(seed, False).pick("resting", "moving", "grid resting", "grid moving")
    return _one_coefficient_at_rest(planar_scene(seed, kind, most=3, joints=False))


def _one_coefficient_at_rest(document):
    """Root finding has no law for two coefficients at the quasistatic level."""
    free = [body for body in document["body"] if "kind" not in body]
    if not any(np.any(body.get("velocity", 0)) for body in free):
        for contact in document["contact"]:
            contact["friction"]["kinetic"] = contact["friction"]["static"]
    return document


def _lifted(flat):
    document = floats(flat)
    for table in (document, *document["body"], *document["contact"], *document["load"]):
        for key, value in table.items():
            if key in ("angular_velocity", "angular_acceleration", "torque"):
                table[key] = [0.0, 0.0, value]
            elif key == "inertia":
                table[key] = [value] * 3
            elif isinstance(value, list) and key not in ("between", "radii") and value:
                table[key] = [*value, 0.0] if isinstance(value[0], float) else value
    return document


def _on_a_table(seed, dice):
    document = planar_scene(seed, dice.pick("driven", "grid driven"), most=3, joints=False)
    for body in _one_coefficient_at_rest(document)["body"][:-1]:
        body["table_friction"] = dict.fromkeys(("static", "kinetic"), dice.number(0.2, 1))
        body["table_patch"] = {"radius": dice.number(0.2, 1)}
    return floats(document | {"view": "top", "gravity": 1, "load": []})


def _set_moving(document, dice):
    """Velocities at which contacts roll, slide or open, and if possible none is closing."""
    blocks = Mechanics(document).contacts
    jacobian = np.vstack([block.jacobian for block in blocks])
    drive = np.concatenate([block.drive for block in blocks])
    for _ in range(20):
        held = np.concatenate([np.arange(len(b.drive)) < dice.pick(0, 1, 4) for b in blocks])
        z = np.array(dice.vector(jacobian.shape[1]), float)
        z -= np.linalg.pinv(jacobian[held], 1e-10) @ (jacobian @ z + drive)[held]
        z[np.abs(z) < 1e-13] = 0.0
        if min(block.jacobian[0] @ z + block.drive[0] for block in blocks) > -1e-12:
            break
    return with_twists(document, z)


def _loaded_to_the_limit(document, dice, miss):
    """Loads that forces on their cones' surfaces balance, give or take `miss`."""
    mechanics = Mechanics(document | {"load": []})
    total = mechanics.load + miss * dice.chance.uniform(-1, 1, mechanics.size)
    for block in mechanics.contacts:
        lean = dice.chance.normal(size=len(block.drive) - 1)
        lean *= block.table["friction"]["static"] * dice.pick(1, 1, 0.5) / np.linalg.norm(lean)
        total += float(dice.number(0.2, 2) * dice.pick(1, 1, 1, 0)) * ([1, *lean] @ block.jacobian)
    wrenches = zip(mechanics.free, (-total).reshape(-1, 2, 3).tolist(), strict=True)
    return document | {"load": [{"body": b, "force": f, "torque": t} for b, (f, t) in wrenches]}
