"""Planar problems with known answers, on both sides of each threshold."""

import math

import pytest
from builders import G, contact, names, pusher, rigid, stack
from pytest import approx

import modes


def test_the_finger_that_carries_less_slips():
    (mode,) = rigid("meter_stick").quasistatic.modes
    assert mode.mode == "SlR"
    assert mode.bodies["stick"].velocity == approx((-0.01, 0))
    assert mode.forces == (approx((0.1635, 0.327)), approx((-0.1635, 0.654)))
    assert mode.motion_unique and mode.forces_unique
    assert rigid("meter_stick", left=0.3, right=0.9).answer.mode == "RSr"


def test_equal_fingers_allow_three_modes():
    level = rigid("meter_stick", left=0.3).quasistatic
    assert (level.verdict, names(level)) == ("ambiguous", ["RSr", "SlR", "SlSr"])
    assert [mode.motion_unique for mode in level.modes] == [True, True, False]


def test_a_stick_that_cannot_balance_falls():
    result = rigid("meter_stick", right=0.4)
    assert (result.quasistatic.verdict, result.answer.by, result.answer.mode) == (
        "infeasible",
        "dynamic",
        "BSr",
    )


@pytest.mark.parametrize(
    ("degrees", "mu", "mode", "alpha"),
    [
        (20, 0.6, "RR", 0),
        (20, 0.3, "SrSr", 0),
        (35, 0.3, "SrSr", 0),
        (35, 0.8, "BR", -4.82653),
        (35, 0.52, "BSr", -1.97604),
    ],
)
def test_block_on_an_incline(degrees, mu, mode, alpha):
    result = rigid("incline", theta=f"{degrees} deg", mu=mu)
    assert names(result.dynamic) == [mode]
    assert result.dynamic.modes[0].bodies["block"].angular_acceleration == approx(alpha, abs=1e-5)
    assert result.hold == ("must_hold" if mode == "RR" else "must_move")


@pytest.mark.parametrize("margin", [1e-2, 1e-5, 1e-7])
def test_the_friction_angle_is_sharp(margin):
    assert rigid("incline", mu=f"tan(theta)*(1 + {margin})").hold == "must_hold"
    assert names(rigid("incline", mu=f"tan(theta)*(1 - {margin})").dynamic) == ["SrSr"]


@pytest.mark.parametrize("margin", [0, 1e-14, 1e-12, 1e-11, 1e-10, 3e-10, 1e-9, 3e-9, 1e-8])
def test_round_off_at_a_threshold_makes_no_paradox(margin):
    result = rigid("incline", mu=f"tan(theta)*(1 - {margin})")
    assert result.dynamic.verdict in ("unique", "undecided")
    assert result.hold in ("must_move", None) or result.marginal is not False


def test_a_grain_slides_beside_a_heavy_block():
    bodies = [
        {"name": "block", "position": [0, 0.1], "mass": 1e6, "inertia": 1e5},
        {"name": "grain", "position": [0, 0.2001], "mass": 1e-6, "inertia": 1e-12},
    ]
    contacts = [contact("block", "world", [x, 0], [0, 1], friction=1) for x in (-1, 1)]
    contacts += [contact("grain", "block", [x, 0.2], [0, 1], friction=0.1) for x in (-1e-3, 1e-3)]
    result = rigid(modes.Case(gravity=[2, -9], body=bodies, contact=contacts))
    assert (result.hold, result.answer.mode) == ("must_move", "RRSrSr")


@pytest.mark.parametrize(("ratio", "mode"), [(1.001, "RR"), (0.999, "SrSr")])
def test_ladder_on_a_smooth_wall(ratio, mode):
    assert rigid("ladder", mu_floor=f"{ratio}/(2*tan(theta))").answer.mode == mode


def test_a_rough_ladder_has_a_range_of_forces():
    (mode,) = rigid("ladder", theta="60 deg", mu_wall=0.3).quasistatic.modes
    assert mode.normal_force_ranges[1] == approx([200 / (3**0.5 + s) for s in (0.3, -0.3)])
    assert mode.forces_unique is False


@pytest.mark.parametrize(
    ("mu", "omega", "expected", "force"),
    [
        (0.5, 0, ["Sl"], 8.914284),
        (0.5, 6, ["B"], 0),
        (2, 0, [], None),
        (2, 6, ["B", "Sl"], 6.813606),
    ],
)
def test_painleve_has_one_no_or_two_solutions(mu, omega, expected, force):
    result = rigid("painleve", mu=mu, omega=omega)
    assert result.quasistatic is None and names(result.dynamic) == expected
    if expected:
        assert result.dynamic.modes[-1].forces[0][1] == approx(force)


@pytest.mark.parametrize(("ratio", "verdict"), [(0.999, "unique"), (1.001, "infeasible")])
def test_painleve_begins_at_four_thirds(ratio, verdict):
    assert rigid("painleve", theta="atan(2)", mu=ratio * 4 / 3).dynamic.verdict == verdict


def test_a_wedged_rod_can_stay_or_fall():
    result = rigid("wedged_rod")
    assert (result.hold, names(result.dynamic)) == ("can_hold", ["RR", "SrSl"])
    least = G / (2 * (0.5 - math.tan(math.radians(15))))
    assert result.quasistatic.modes[0].normal_force_ranges[0] == (approx(least), math.inf)
    assert rigid("wedged_rod", phi="30 deg").hold == "must_move"


@pytest.mark.parametrize(
    ("width", "offset", "expected"),
    [(0.4, 0.333, ["SlSr"]), (0.4, 0.334, ["RR"]), (0.8, 0.15, ["RR", "SlSr"])],
)
def test_drawer(width, offset, expected):
    assert names(rigid("drawer", width=width, offset=offset).dynamic) == expected


@pytest.mark.parametrize(("ratio", "mode"), [(1.001, "R"), (0.999, "Sr")])
def test_a_disc_rolls_if_friction_allows(ratio, mode):
    up = [0.5, 3**0.5 / 2]
    disc = {"name": "disc", "shape": {"circle": 0.1}, "position": [0.1 * x for x in up], "mass": 1}
    slope = {"name": "slope", "kind": "fixed", "shape": {"plane": up}}
    result = rigid(modes.Case(friction=ratio * 3**-1.5, body=[disc, slope]))
    assert result.answer.mode == mode
    assert result.dynamic.modes[0].bodies["disc"].angular_acceleration == approx(-32.7, rel=2e-3)


@pytest.mark.parametrize(("ratio", "mode"), [(0.999, "R"), (1.001, "B")])
def test_a_disc_leaves_a_hump_at_the_speed_of_its_orbit(ratio, mode):
    speed = ratio * math.sqrt(G * 1.1)
    disc = {"name": "disc", "shape": {"circle": 0.1}, "position": [0, 1.1], "mass": 1}
    disc |= {"velocity": [speed, 0], "angular_velocity": -speed / 0.1}
    hump = {"name": "hump", "kind": "fixed", "shape": {"circle": 1}}
    assert rigid(modes.Case(friction=1, body=[disc, hump])).answer.mode == mode


def test_a_pusher_jams_beyond_the_friction_angle():
    assert rigid(pusher(45)).quasistatic.modes[0].forces[2] == approx((G, -G))
    assert rigid(pusher(63)).answer.mode == "SrSrR"
    jammed = rigid(pusher(64))
    assert (jammed.quasistatic.verdict, jammed.dynamic.verdict) == ("infeasible", "impact")


@pytest.mark.parametrize(
    ("step", "hold", "marginal"),
    [(0.333, "must_hold", False), (1 / 3, "must_hold", True), (0.334, "must_move", False)],
)
def test_a_stack_is_marginal_when_its_weight_is_over_an_edge(step, hold, marginal):
    result = rigid(stack(step))
    assert (result.hold, result.marginal) == (hold, marginal)


@pytest.mark.parametrize(
    ("mu", "hold"), [(10 / 31 + 1e-4, "can_hold"), (10 / 31 - 1e-4, "must_move")]
)
def test_without_inertia_only_the_equilibrium_is_known(mu, hold):
    case = modes.Case(
        friction=0.5,
        body=[
            {"name": "one", "position": [25, 35], "mass": 2},
            {"name": "two", "position": [66, 42], "mass": 10},
        ],
        contact=[
            contact("one", "world", [0, 0], [0, 1], friction=mu),
            contact("one", "two", [60, 60], [-1, 0]),
            *(contact("two", "world", [x, 0], [0, 1]) for x in (60, 72)),
        ],
    )
    result = modes.analyze(case)
    assert (result.hold, result.dynamic) == (hold, None)
    assert "inertia" in result.warnings[0]


@pytest.mark.parametrize(("ratio", "mode"), [(0.99, "RR"), (1.01, "SlSl")])
def test_a_tray_whose_velocity_uses_time_accelerates(ratio, mode):
    tray = {"name": "tray", "kind": "driven", "velocity": [f"{ratio * 0.3 * G}*sin(50*t)/50", 0]}
    block = {"name": "block", "position": [0, 0.01], "mass": 1, "inertia": 0.01}
    feet = [contact("block", "tray", [x, 0], [0, 1]) for x in (-0.1, 0.1)]
    result = rigid(modes.Case(friction=0.3, body=[block, tray], contact=feet))
    assert (result.quasistatic, result.answer.mode) == (None, mode)


def test_ten_modes_of_a_block_are_kinematically_possible():
    result = modes.kinematics(modes.load("incline"))
    assert set(result.modes) == {"BB", "BR", "BSl", "BSr", "RB", "SlB", "SrB", "RR", "SlSl", "SrSr"}
    assert (result.count, result.touch_count) == (10, 4)


@pytest.mark.parametrize(("mass", "hold"), [(1e-3, "must_hold"), (1e-9, None)])
def test_a_weightless_shim_under_a_load_is_not_guessed_at(mass, hold):
    bodies = [
        {"name": "shim", "shape": {"box": [1, 0.02]}, "position": [0, 0.01], "mass": mass},
        {"name": "block", "shape": {"box": [1, 0.2]}, "position": [0, 0.12], "mass": 1000},
        {"name": "floor", "kind": "fixed", "shape": {"plane": [0, 1]}},
    ]
    result = rigid(modes.Case(friction=0.5, gravity=[3, -9], body=bodies))
    assert result.hold == hold and (hold or "more mass" in result.warnings[0])


@pytest.mark.parametrize(("effort", "outcome"), [("-2", "mode"), ("-2 - 5*v", "undecided")])
def test_a_damper_is_not_taken_at_the_wrong_speed(effort, outcome):
    case = modes.Case(
        friction=0,
        body=[
            {"name": "block", "mass": 1, "inertia": 1},
            {"name": "finger", "kind": "driven", "velocity": [0.1, 0]},
        ],
        joint=[
            {
                "between": ["block", "world"],
                "type": "prismatic",
                "point": [0, 0],
                "axis": [1, 0],
                "effort": effort,
            }
        ],
        contact=[contact("block", "finger", [-1, 0], [1, 0])],
    )
    assert rigid(case).answer.outcome == outcome
