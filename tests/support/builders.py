"""Small cases that several test files use."""

import math

import modes

G = 9.81


def names(level):
    return [mode.mode for mode in level.modes]


def contact(a, b, point, normal, **more):
    return {"between": [a, b], "point": point, "normal": normal, **more}


def rigid(case, **parameters):
    """The rigid levels of an example by name, or of a case."""
    case = modes.load(case, **parameters) if isinstance(case, str) else case
    return modes.analyze(case, fallback=False)


def slab(slope, bearing=45.0, mu=0.5):
    """A 0.1 x 0.1 x 0.04 slab on four corners; gravity is tilted towards `bearing` degrees."""
    down, along = math.atan(slope), math.radians(bearing)
    return modes.Case(
        friction=mu,
        gravity=[
            G * math.sin(down) * math.cos(along),
            G * math.sin(down) * math.sin(along),
            -G * math.cos(down),
        ],
        body=[
            {
                "name": "slab",
                "mass": 1,
                "position": [0, 0, 0.02],
                "inertia": [0.0116 / 12, 0.0116 / 12, 0.02 / 12],
            }
        ],
        contact=[
            contact("slab", "world", [x, y, 0], [0, 0, 1])
            for x in (-0.05, 0.05)
            for y in (-0.05, 0.05)
        ],
    )


def pusher(gamma):
    """A block, and a frictionless pusher whose normal is `gamma` degrees below the horizontal."""
    return modes.Case(
        friction=0.5,
        body=[
            {"name": "block", "position": [0, 0.02], "mass": 1, "inertia": 0.0035},
            {"name": "pusher", "kind": "driven", "velocity": [0.01, 0]},
        ],
        contact=[
            *(contact("block", "world", [x, 0], [0, 1]) for x in (-0.1, 0.1)),
            {
                "between": ["block", "pusher"],
                "point": [-0.05, 0.04],
                "normal_angle": f"{-gamma} deg",
                "friction": 0,
            },
        ],
    )


def stack(step, count=3):
    blocks = [
        {
            "name": f"b{k}",
            "shape": {"box": [1, 0.2]},
            "position": [k * step, 0.1 + 0.2 * k],
            "mass": 1,
        }
        for k in range(count)
    ]
    floor = {"name": "floor", "kind": "fixed", "shape": {"plane": [0, 1]}}
    return modes.Case(friction=0.5, body=[*blocks, floor])
