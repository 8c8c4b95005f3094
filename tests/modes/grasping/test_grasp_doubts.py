"""Grasps that balance their load at the start, and still lose the part."""

import pytest

import modes
from modes.grasping.report import verdict

WEIGHT = 0.5 * 9.81


def pinch(*, lean=0.0, friction=0.5, gripper=None, load=(), **contact):
    bodies = [
        {"name": "part", "mass": 0.5, "inertia": 2e-4},
        {"name": "gripper", "kind": "driven" if gripper else "fixed", **(gripper or {})},
    ]
    contacts = [
        {"between": ["part", "gripper"], "point": [-0.02 * side, 0], "normal": [side, lean]}
        | contact
        for side in (1, -1)
    ]
    return modes.Case(friction=friction, body=bodies, contact=contacts, load=list(load))


def wheel(speed, **contact):
    """A cradle at the top of a wheel, which the part leaves above sqrt(g / r) = 7 rad/s."""
    return pinch(lean=0.2, gripper={"position": [0, -0.2], "angular_velocity": speed}, **contact)


def test_a_preload_does_not_vouch_for_a_turning_gripper():
    found = modes.grasp(wheel(20, preload=0.5))
    assert (found.hold, found.holds, found.load_cases[0].preload) == ("can_hold", None, None)
    assert any("centripetal" in warning for warning in found.warnings)


def test_force_limits_are_not_vouched_for_on_a_turning_gripper():
    assert modes.grasp(wheel(1)).holds
    under = {"position": [0, 0.2], "angular_velocity": 20}  # presses with 45 N, not 4.9 N
    assert not modes.grasp(pinch(lean=1.0, gripper=under, max_force=5)).holds
