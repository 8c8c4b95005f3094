import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import modes

FLOOR = {"name": "floor", "kind": "fixed", "shape": {"plane": [0, 1]}}
BLOCK = {"name": "block", "shape": {"box": [0.2, 0.04]}, "position": [0, 0.02], "mass": 1}


def pusher(**keys):
    finger = {"name": "finger", "kind": "driven", "shape": {"circle": 0.01}}
    finger |= {"position": [-0.12, 0.02], "path": [{"time": 4, "position": [-0.06, 0.02]}]}
    return modes.Case(friction=0.5, body=[BLOCK, FLOOR, finger | keys])


@pytest.mark.parametrize("model", ["compliant", "quasistatic"])
def test_a_body_on_a_path_pushes_a_block_to_the_end_of_it(model):
    final = modes.simulate(pusher(), model=model, until=5).final
    assert final.bodies["finger"].position == pytest.approx((-0.06, 0.02), abs=1e-6)
    assert final.bodies["block"].position[0] == pytest.approx(0.05, abs=1e-4)


def test_a_mount_yields_by_the_friction_over_its_stiffness():
    case = pusher(mount={"stiffness": 1000, "mass": 1})
    final = modes.simulate(case, model="compliant", until=5).final
    assert final.bodies["block"].position[0] == pytest.approx(0.05 - 0.5 * 9.81 / 1000, abs=5e-5)
    with pytest.raises(modes.CaseError, match="mount"):
        modes.simulate(case, model="quasistatic")


def test_a_path_in_space_passes_through_its_rotations_whatever_the_spins():
    path = [
        {"time": 1, "rotation": {"rpy": [1, 0.3, 0]}, "angular_velocity": [0, 2, 1]},
        {"time": 2, "position": [3, 1, 0], "rotation": {"rpy": [0, 1, 2]}},
    ]
    bodies = [{"name": "ball", "shape": {"sphere": 1}, "mass": 1}]
    bodies.append({"name": "hand", "kind": "driven", "com": [0.1, 0, 0], "path": path})
    hand = modes.simulate(modes.Case(body=bodies), until=2).final.bodies["hand"]
    miss = Rotation.from_quat(np.roll(hand.quat, -1)) * Rotation.from_euler("xyz", [0, 1, 2]).inv()
    assert miss.magnitude() < 1e-5
    assert hand.position == pytest.approx((3, 1, 0), abs=1e-5)


def test_an_angle_on_a_path_is_not_wrapped():
    case = pusher(path=[{"time": 1, "angle": "500 deg"}])
    angle = modes.simulate(case, until=1).final.bodies["finger"].angle
    assert angle == pytest.approx(math.radians(500), abs=1e-5)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"path": []}, "is empty"),
        ({"path": [{"time": 2}, {"time": 1}]}, "must be later"),
        ({"path": [{"time": 1, "velocity": [1, 0]}]}, "end at rest"),
        ({"path": [{"time": 1, "positon": [1, 0]}]}, 'did you mean "position"'),
        ({"velocity": [1, 0]}, "whole motion"),
        ({"kind": "fixed"}, "driven"),
        ({"mount": {"stiffness": 1}}, "mass is missing"),
    ],
)
def test_a_bad_path_is_refused(keys, words):
    with pytest.raises(modes.CaseError, match=words):
        pusher(**keys)
