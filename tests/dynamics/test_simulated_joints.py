"""Ideal joints and patches in the compliant simulator."""

import math

import pytest
from pytest import approx
from scipy.special import ellipk

import modes
from modes import simulate


def joint(name, child, parent, kind, point, **more):
    return {"name": name, "between": [child, parent], "type": kind, "point": point, **more}


def test_spatial_slider_crank():
    """The IFToMM benchmark, against a model with one coordinate."""
    crank = {"position": [0, 0.1, 0.12], "com": [0, 0, 0.04], "inertia": [1e-4, 1e-4, 1e-5]}
    rod = {"position": [0.2, 0, 0], "com": [0, 0, 0.15], "inertia": [4e-3, 4e-3, 4e-4]}
    turned = {"axis": [-1, -2, 0], "angle": math.acos(2 / 3)}
    case = modes.Case(
        body=[
            {"name": "crank", "mass": 0.12, **crank},
            {"name": "slider", "position": [0.2, 0, 0], "mass": 2, "inertia": [1e-4] * 3},
            {"name": "rod", "mass": 0.5, "rotation": turned, **rod},
        ],
        joint=[
            joint("R", "crank", "world", "revolute", [0, 0.1, 0.12], axis=[1, 0, 0], speed=6),
            joint("S", "rod", "crank", "spherical", [0, 0.1, 0.2]),
            joint("U", "rod", "slider", "universal", [0.2, 0, 0], axis=[1, 0, 0], axis2=[0, 2, -1]),
            joint("P", "slider", "world", "prismatic", [0.2, 0, 0], axis=[1, 0, 0]),
        ],
    )
    result = simulate(case, until=2)
    assert result.final.joints["R"].q == approx(21.0727445, abs=2e-5)
    assert result.final.bodies["slider"].position == approx((0.2890852, 0, 0), abs=1e-6)
    assert abs(result.energy.error) < 1e-6


def test_a_redundant_loop_swings_as_a_pendulum():
    """A parallelogram in space has three ties too many. Its coupler does not turn."""
    swing, hinge = 1.0, {"axis": [0, 1, 0]}
    x, z = math.sin(swing), -math.cos(swing)
    links = [
        {"name": f"l{k}", "position": [k + x / 2, 0, z / 2], "mass": 1, "inertia": [1 / 12] * 3}
        for k in (0, 1)
    ]
    case = modes.Case(
        body=[*links, {"name": "bar", "position": [0.5 + x, 0, z], "mass": 1, "inertia": [1] * 3}],
        joint=[joint(f"a{k}", f"l{k}", "world", "revolute", [k, 0, 0], **hinge) for k in (0, 1)]
        + [joint(f"b{k}", "bar", f"l{k}", "revolute", [k + x, 0, z], **hinge) for k in (0, 1)],
    )
    period = 4 * math.sqrt(5 / 3 / (2 * 9.81)) * ellipk(math.sin(swing / 2) ** 2)
    result = simulate(case, until=10.5 * period)
    assert result.final.bodies["bar"].position == approx((0.5 - x, 0, z), abs=1e-5)


def test_a_bead_on_a_turning_rail_flies_out():
    case = modes.Case(
        gravity=[0, 0],
        body=[
            {"name": "bead", "position": [1, 0], "mass": 1, "inertia": 1},
            {"name": "rail", "kind": "driven", "angular_velocity": 2},
        ],
        joint=[joint("slide", "bead", "rail", "prismatic", [1, 0], axis=[1, 0])],
    )
    result = simulate(case, model="compliant", until=1)
    assert result.final.joints["slide"].q == approx(math.cosh(2) - 1, rel=1e-6)
    assert result.energy.drive_work == approx(result.energy.kinetic, rel=1e-5)


def test_a_thin_rod_turns_about_a_slanted_hinge():
    rod = {"name": "rod", "shape": {"rod": 1}, "mass": 12}
    hinge = joint("h", "rod", "world", "revolute", [0, 0, 0], axis=[1, 0, 1], effort=1)
    result = simulate(modes.Case(body=[rod], joint=[hinge]), until=3)
    assert result.final.joints["h"].q == approx(9, rel=1e-5)
    assert result.energy.load_work == approx(9, rel=1e-5)


@pytest.mark.parametrize(
    ("patch", "torque"),
    [
        ({"torsion": 0.004}, 0.04),
        ({"fingertip": "silicone"}, 21.997e-3),  # 3 pi/16 mu N c N^gamma
    ],
)
@pytest.mark.parametrize("ratio", [0.95, 1.5])
def test_a_soft_finger_resists_spin(patch, torque, ratio):
    case = modes.Case(
        gravity=[0, 0, -10],
        friction=1,
        body=[{"name": "top", "mass": 1, "inertia": [1e-3] * 3}],
        contact=[{"between": ["top", "world"], "point": [0] * 3, "normal": [0, 0, 1], **patch}],
        load=[{"body": "top", "torque": [0, 0, ratio * torque]}],
    )
    spin = simulate(case, until=1).final.bodies["top"].angular_velocity[2]
    assert spin == approx(max(0, ratio - 1) * torque / 1e-3, rel=5e-3, abs=1e-8)


def test_a_spinning_disc_stops_on_the_table():
    disc = {"name": "disc", "shape": {"circle": 0.1}, "mass": 2, "angular_velocity": 30}
    result = simulate(modes.Case(view="top", table_friction=0.3, body=[disc]), until=2)
    braking = 4 * 0.3 * 9.81 / (3 * 0.1)
    assert [event.mode for event in result.events] == ["S", "R"]
    assert result.events[1].time == approx(30 / braking, rel=2e-3)
    assert result.final.bodies["disc"].angle == approx(30**2 / (2 * braking), rel=1e-4)
