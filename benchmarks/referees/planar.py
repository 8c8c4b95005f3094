"""Seeded planar scenes whose numbers are fractions, so that a degenerate one is exactly so."""

import math
from fractions import Fraction as F

import numpy as np

from referees.exact import solved
from referees.mechanics import Mechanics

KINDS = (
    "resting",
    "driven",
    "moving",
    "carried",
    "grid resting",
    "grid driven",
    "grid moving",
    "grid carried",
    "at a threshold",
    "near a threshold",
)
POINT_ON_FLAT = [0, math.inf]
RADII = (
    POINT_ON_FLAT,
    POINT_ON_FLAT,
    [math.inf, 0],
    [F(1, 2), math.inf],
    [math.inf, F(1, 4)],
    [F(1, 4), F(1, 2)],
    [F(1, 4), F(-3, 4)],
)


class Dice:
    """On a `grid`, points coincide and line up, normals are parallel, and zeros are common."""

    def __init__(self, seed, grid):
        self.chance, self.grid = np.random.default_rng(seed), grid

    def pick(self, *choices):
        return choices[self.chance.integers(len(choices))]

    def number(self, low=-1, high=1):
        steps = 2 if self.grid else 61
        return F(int(self.chance.integers(math.ceil(low * steps), high * steps + 1)), steps)

    def vector(self, size=2):
        return [self.number() for _ in range(size)]

    def direction(self):
        """A unit vector, more often up than down, from the tangent of its half angle."""
        s = self.pick(0, 0, 0, 1, -1, F(1, 2), F(-1, 2)) if self.grid else self.number(-1.5, 1.5)
        flip = self.pick(1, 1, 1, 1, 1, -1)
        return [F(2 * s * flip) / (1 + s * s), F(flip - flip * s * s) / (1 + s * s)]

    def friction(self):
        static = self.number(0, 2) * self.pick(*[1] * 9, 0)
        return {"static": static, "kinetic": static * self.pick(1, 1, F(1, 2))}


def planar_scene(seed, kind, most=6, joints=True):
    dice = Dice([seed, KINDS.index(kind)], "grid" in kind)
    names = ["a", "b", "c"][: dice.pick(1, 1, 1, 2, 2, 3)]
    bodies = [
        {"name": name, "position": dice.vector(), "mass": dice.number(0.5, 2)}
        | {"inertia": dice.number(0.1, 2) / 4}
        for name in names
    ]
    others = ["world", "world"]
    if "driven" in kind or "carried" in kind or ("moving" in kind and dice.pick(0, 1)):
        hand = {"name": "hand", "kind": "driven", "position": dice.vector()}
        hand |= {"velocity": dice.vector(), "angular_velocity": dice.number() * dice.pick(0, 1)}
        if "moving" in kind:
            hand |= {"acceleration": dice.vector(), "angular_acceleration": dice.number()}
        bodies.append(hand)
        others = ["hand", "hand"] if "carried" in kind else ["world", "world", "hand"]

    def between(others):
        a = dice.pick(*names)
        return [a, dice.pick(*others, *(name for name in names if name != a))]

    contacts = [
        {"between": between(others), "point": dice.vector(), "normal": dice.direction()}
        | {"friction": dice.friction(), "radii": dice.pick(*RADII)}
        for _ in range(dice.chance.integers(len(names), most + 1))
    ]
    if dice.grid and len(contacts) > 1 and dice.pick(0, 0, 1):
        contacts[-1] |= {key: contacts[0][key] for key in ("between", "point")}
    document = {"gravity": [0, -dice.pick(1, 1, 1, 1, 0 if dice.grid else 1)], "body": bodies}
    document |= {"contact": contacts, "load": [], "joint": []}
    if dice.pick(0, 1):
        document["load"].append({"body": "a", "force": dice.vector(), "torque": dice.number()})
    if joints and "carried" not in kind and dice.pick(0, 0, 0, 0, 1):
        joint = {"between": between(["world"]), "point": dice.vector()}
        slide = {"type": "prismatic", "axis": dice.direction()}
        document["joint"].append(joint | dice.pick({"type": "revolute"}, slide))
    if "moving" in kind:
        _set_moving(document, dice)
    if "threshold" in kind:
        _load_to_the_limit(document, dice, 0 if kind == "at a threshold" else F(1, 10**5))
    return document


def with_twists(document, twists):
    """The free bodies come first, and have these twists."""
    bodies, spatial = list(document["body"]), len(document["body"][0]["position"]) == 3
    for k, twist in enumerate(np.reshape(twists, (-1, 6 if spatial else 3)).tolist()):
        v, w = (twist[:3], twist[3:]) if spatial else (twist[:2], twist[2])
        bodies[k] = bodies[k] | {"velocity": v, "angular_velocity": w}
    return document | {"body": bodies}


def _set_moving(document, dice):
    """Velocities at which contacts roll, slide or open, and if possible none is closing."""
    mechanics = Mechanics(document, object)
    blocks = mechanics.contacts + mechanics.joints
    jacobian = np.vstack([block.jacobian for block in blocks])
    drive = np.concatenate([block.drive for block in blocks])
    z = np.zeros(mechanics.size, object)
    for _ in range(8):
        held = [row for _ in mechanics.contacts for row in dice.pick((1, 1), (1, 0), (0, 0))]
        held = np.array(held + [1, 1] * len(mechanics.joints), bool)
        guess = np.array(dice.vector(mechanics.size), object)
        if found := solved(jacobian[held], -drive[held], guess):
            z = found[0]
            if min((jacobian @ z + drive)[::2]) >= 0:
                break
    document |= with_twists(document, z)


def _load_to_the_limit(document, dice, miss):
    """Loads that forces on their cones' edges balance, give or take `miss`."""
    document["load"] = []
    mechanics = Mechanics(document, object)
    total = mechanics.load
    for block in mechanics.contacts:
        lean = block.table["friction"]["static"] * dice.pick(-1, 1, -1, 1, 0)
        total = total + dice.number(0.2, 2) * dice.pick(1, 1, 0) * ([1, lean] @ block.jacobian)
    for name in mechanics.free:
        *force, torque = (miss * dice.number() - x for x in total[mechanics.of(name)])
        document["load"].append({"body": name, "force": force, "torque": torque})
