"""The same scene in other units, turned and moved, as the product gets it."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

UNITS = {  # the powers of length, mass and time
    **dict.fromkeys(("position", "point", "radii", "radius", "torsion"), (1, 0, 0)),
    **dict.fromkeys(("gravity", "acceleration"), (1, 0, -2)),
    **dict.fromkeys(("normal", "axis"), (0, 0, 0)),
    "velocity": (1, 0, -1),
    "angular_velocity": (0, 0, -1),
    "angular_acceleration": (0, 0, -2),
    "mass": (0, 1, 0),
    "inertia": (2, 1, 0),
    "force": (1, 1, -2),
    "torque": (2, 1, -2),
}


def floats(value):
    if isinstance(value, dict):
        return {key: floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return [floats(item) for item in value]
    return value if isinstance(value, str) else float(value)


@dataclass
class Disguise:
    units: np.ndarray
    turn: np.ndarray
    shift: np.ndarray

    @staticmethod
    def of(seed, dimension):
        """One scene in four is left as it is. Others get units from 1e-6 to 1e6."""
        chance = np.random.default_rng([seed, 99])
        if chance.random() < 0.25:
            return Disguise(np.ones(3), np.eye(dimension), np.zeros(dimension))
        axis = chance.uniform(-3, 3, 3) * [dimension - 2, dimension - 2, 1]
        turn = Rotation.from_rotvec(axis).as_matrix()[:dimension, :dimension]
        powers = np.clip(chance.uniform(-7, 7, 3), -6, 6)
        return Disguise(10**powers, turn, chance.uniform(-10, 10, dimension))

    def put_on(self, value, key=None):
        if isinstance(value, dict):
            return {key: self.put_on(item, key) for key, item in value.items()}
        if key not in UNITS:
            return [self.put_on(x) for x in value] if isinstance(value, list) else floats(value)
        value = np.array(value, float)
        if key == "inertia" and value.ndim:
            value = self.turn @ np.diag(value) @ self.turn.T
        elif key != "radii" and value.ndim:
            value = self.turn @ value + self.shift * (key in ("position", "point"))
        return (value * np.prod(self.units ** UNITS[key])).tolist()

    def take_off(self, value, key):
        """For a motion or a force that the product reports."""
        value = np.array(value) / np.prod(self.units ** UNITS[key])
        return value @ self.turn if value.ndim else value[None]
