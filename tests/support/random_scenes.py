"""Seeded planar scenes, as case documents with stated contacts."""

import copy
import math

import numpy as np
from brute import matrices, relative_velocity, turned
from scipy.linalg import null_space

KINDS = ("resting", "driven", "moving", "redundant")


def planar(seed, kind, most=4):
    """`redundant` scenes lie on a grid, so contacts are collinear, repeated and marginal."""
    chance = np.random.default_rng([seed, KINDS.index(kind)])
    grid = kind == "redundant"

    def pair():
        return (chance.integers(-2, 3, 2) / 2 if grid else chance.uniform(-1, 1, 2)).tolist()

    names = ["a", "b", "c"][: chance.choice([1, 1, 2, 3])]
    bodies = [
        {
            "name": n,
            "position": pair(),
            "mass": chance.uniform(0.5, 2),
            "inertia": chance.uniform(0.02, 0.5),
        }
        for n in names
    ]
    others = ["world"]
    if kind != "resting" and chance.random() < (1 if kind == "driven" else 0.4):
        hand = {"name": "hand", "kind": "driven", "position": pair(), "velocity": pair()}
        hand["angular_velocity"] = 0.0 if grid else chance.normal()
        if kind == "moving":
            hand |= {"acceleration": pair(), "angular_acceleration": chance.normal()}
        bodies.append(hand)
        others += ["hand", "hand"]
    contacts = []
    for _ in range(chance.integers(2, most + 1)):
        a = str(chance.choice(names))
        b = str(chance.choice([n for n in names if n != a] + others * 2))
        angle = (
            math.pi / 2 * chance.choice([0, 1, 1, 1, 2])
            if grid
            else chance.normal(math.pi / 2, 1.0)
        )
        static = chance.choice([0, 0.5, 1, 2]) if grid else chance.uniform(0, 2)
        radii = [
            [0, math.inf],
            [math.inf, 0],
            [0.3, math.inf],
            [0.2, 0.5],
            [0.2, -0.7],
            [math.inf, 0.4],
        ]
        contacts.append(
            {
                "between": [a, b],
                "point": pair(),
                "normal": np.round([math.cos(angle), math.sin(angle)], 15).tolist(),
                "friction": {"static": static, "kinetic": static * chance.choice([1, 1, 0.5])},
                "radii": radii[chance.integers(len(radii))],
            }
        )
    loads = [{"body": names[0], "force": (5 * np.array(pair())).tolist(), "point": pair()}]
    document = {"body": bodies, "contact": contacts, "load": loads[: chance.integers(2)]}
    if kind == "moving":
        _set_moving(document, chance, len(names))
    return document


def _set_moving(document, chance, count):
    """Velocities at which contacts roll, slide or open, and if possible none is closing."""
    _, _, jacobian, drive, _ = matrices(document)
    for _ in range(50):
        held = np.repeat(chance.random(len(drive) // 2) < 0.7, 2)
        held[1::2] &= chance.random(len(drive) // 2) < 0.4
        free = null_space(jacobian[held]) if held.any() else np.eye(3 * count)
        z = np.linalg.pinv(jacobian[held]) @ -drive[held] + free @ chance.normal(
            0, 2, free.shape[1]
        )
        for body, twist in zip(document["body"], z.reshape(-1, 3).tolist(), strict=False):
            body["velocity"], body["angular_velocity"] = twist[:2], twist[2]
        if all(relative_velocity(document, c)[0] > -1e-12 for c in document["contact"]):
            return


def transformed(document, length=1.0, mass=1.0, time=1.0, angle=0.0, shift=(0.0, 0.0)):
    """The same scene in other units, turned, and then moved by `shift` of the old lengths."""
    new = copy.deepcopy({"gravity": [0, -9.81], **document})
    speed, force = length / time, mass * length / time**2
    vectors = {"gravity": speed / time, "acceleration": speed / time, "velocity": speed}
    vectors |= {"force": force, "normal": 1, "position": length, "point": length}
    numbers = {"mass": mass, "inertia": mass * length**2, "torque": force * length}
    numbers |= {"angular_velocity": 1 / time, "angular_acceleration": 1 / time**2, "radii": length}
    for table in (new, *new["body"], *new["contact"], *new.get("load", [])):
        for key in table.keys() & vectors.keys():
            offset = shift if key in ("position", "point") else 0
            table[key] = (
                vectors[key] * (turned(np.array(table[key], float), angle) + offset)
            ).tolist()
        for key in table.keys() & numbers.keys():
            table[key] = (numbers[key] * np.array(table[key])).tolist()
    return new
