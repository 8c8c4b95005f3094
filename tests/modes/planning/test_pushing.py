"""Motion cones, against a closed form and against the search for modes."""

import math

import numpy as np
import pytest

import modes

BOX = {"name": "box", "shape": {"box": [0.1, 0.1]}, "mass": 1}
TABLE = {"view": "top", "table_friction": 0.5, "friction": 0.3}
RADIUS = 0.1 * (math.sqrt(2) + math.asinh(1)) / 6  # a square's mean distance from its centre


def test_the_motion_cone_in_the_middle_of_a_side():
    cone = modes.pushing(modes.Case(body=[BOX], **TABLE), [(-0.05, 0)])
    slope = 0.3 * (1 + (0.05 / RADIUS) ** 2)
    assert [y / x for x, y in (e.point_velocity for e in cone.edges)] == pytest.approx(
        [-slope, slope]
    )
    assert cone.straight == pytest.approx((0, 0), abs=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_a_straight_pusher_sticks_where_analyze_says_so(seed):
    vy, spin = np.random.default_rng(seed).normal(size=2) * (0.3, 6)
    ends = [(-0.05, -0.04), (-0.05, 0.03)]
    pusher = {"name": "pusher", "kind": "driven", "velocity": [1, vy], "angular_velocity": spin}
    contacts = [{"between": ["box", "pusher"], "point": end, "normal": [1, 0]} for end in ends]
    found = modes.analyze(
        modes.Case(body=[BOX, pusher], contact=contacts, **TABLE), level="quasistatic"
    )
    cone = modes.pushing(modes.Case(body=[BOX], **TABLE), ends)
    assert cone.sticks((1, vy, spin)) is ("RRS" in [mode.mode for mode in found.quasistatic.modes])


def test_straight_pushes_are_bounded_by_friction_and_by_the_pushers_ends(tmp_path):
    cone = modes.pushing(modes.Case(body=[BOX], **TABLE), [(-0.05, -0.05), (-0.05, 0.01)])
    assert cone.straight == pytest.approx((-math.atan(0.2), math.atan(0.3)))
    modes.plot(cone, tmp_path / "cone.svg")
    assert "<svg" in (tmp_path / "cone.svg").read_text()


@pytest.mark.parametrize("points", [[(0, 0)], [(-0.06, 0)], [(-0.05, 0), (0, 0.05)], []])
def test_points_off_one_side_are_refused(points):
    with pytest.raises(modes.ModesError, match="points"):
        modes.pushing(modes.Case(body=[BOX], **TABLE), points)
