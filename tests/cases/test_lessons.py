"""What each lesson's description claims."""

import math

import pytest

import modes


def last_level(name, **values):
    result = modes.analyze(modes.load(name, **values), fallback=False)
    return result.dynamic or result.quasistatic


def found(name, **values):
    return " ".join(mode.mode for mode in last_level(name, **values).modes)


ANSWERS = [
    ("meter_stick", {}, "SlR"),
    ("meter_stick", {"left": 0.3}, "RSr SlR SlSr"),
    ("fingers_apart", {}, "RSl SrR SrSl"),
    ("fingers_apart", {"left": 0.399}, "SrR"),
    ("two_frictions", {}, "RSr SlR"),
    ("resting_block", {}, "RR"),
    ("incline", {}, "RR"),
    ("incline", {"theta": "35 deg", "mu": 0.3}, "SrSr"),
    ("incline", {"theta": "35 deg", "mu": 0.52}, "BSr"),
    ("incline", {"theta": "35 deg", "mu": 0.8}, "BR"),
    ("slide_or_tip", {}, "SrSrR"),
    ("tablecloth", {}, "SlSl"),
    ("rolling", {}, "R"),
    ("ladder", {}, "RR"),
    ("rough_ladder", {}, "RR"),
    ("wedged_ladder", {}, "RR"),
    ("leaning_bodies", {}, "RRRR"),
    ("harmonic_stack", {}, "R" * 8),
    ("painleve", {}, ""),
    ("spinning_rod", {}, "B Sl"),
    ("drawer", {}, "SlSr"),
    ("wide_drawer", {}, "RR SlSr"),
    ("peg_in_hole", {}, "SlSr"),
    ("peg_in_hole", {"couple": 5, "push": 1e4}, "RR"),
    ("steep_pusher", {}, "SrSrR"),
    ("wedged_rod", {}, "RR SrSl"),
]


@pytest.mark.parametrize(("name", "values", "expected"), ANSWERS)
def test_the_modes(name, values, expected):
    assert found(name, **values) == expected
    case = modes.load(name, **values)
    assert "?" in case.description and not case.warnings


@pytest.mark.parametrize(
    ("name", "values", "parameter", "threshold", "below", "above"),
    [
        ("two_frictions", {}, "left", 0.18, "RSr SlR", "RSr"),
        ("resting_block", {}, "push", 4.905, "RR", "SrSr"),
        ("slide_or_tip", {}, "height", 0.4, "SrSrR", "BRSl"),
        ("slide_or_tip", {"mu_finger": 0.3}, "height", 0.46, "SrSrR", "BRSl"),
        ("tablecloth", {}, "pull", 2.943, "RR", "SlSl"),
        ("rolling", {}, "mu", 0.19245, "Sr", "R"),
        ("rolling", {"k": 1}, "mu", 0.288675, "Sr", "R"),
        ("rolling", {"k": 0.4}, "mu", 0.164957, "Sr", "R"),
        ("ladder", {}, "mu_floor", 0.376777, "SrSr", "RR"),
        ("rough_ladder", {}, "theta", math.radians(47.7263), "SrSr", "RR"),
        ("leaning_bodies", {}, "mu_foot", 10 / 31, "", "RRRR"),
        ("leaning_bodies", {}, "post_mass", 5, "", "RRRR"),
        ("painleve", {"theta": "atan(2)"}, "mu", 4 / 3, "Sl", ""),
        ("spinning_rod", {}, "omega", 4.75975, "", "B Sl"),
        ("drawer", {}, "offset", 1 / 3, "SlSr", "RR"),
        ("wide_drawer", {}, "width", 0.2 / 0.3, "SlSr", "RR SlSr"),
        ("peg_in_hole", {"side": 1}, "couple", 2.75, "SlSr", "RR"),
        ("steep_pusher", {}, "gamma", math.atan(2), "SrSrR", ""),
    ],
)
def test_both_sides_of_the_threshold(name, values, parameter, threshold, below, above):
    sides = [found(name, **values, **{parameter: threshold * k}) for k in (0.999, 1.001)]
    assert sides == [below, above]


@pytest.mark.parametrize(
    ("name", "mode", "contact", "low", "high"),
    [
        ("ladder", "RR", 1, 150.711, 150.711),
        ("rough_ladder", "RR", 1, 98.4227, 139.6598),
        ("wedged_ladder", "RR", 1, 80, math.inf),
        ("wedged_rod", "RR", 0, 21.1376, math.inf),
        ("wide_drawer", "RR", 0, 62.5, math.inf),
        ("drawer", "SlSr", 0, 7.5, 7.5),
        ("spinning_rod", "Sl", 0, 6.813606, 6.813606),
        ("slide_or_tip", "SrSrR", 2, 49.05, 49.05),
        ("steep_pusher", "SrSrR", 2, 13.873435, 13.873435),
    ],
)
def test_the_normal_forces(name, mode, contact, low, high):
    (solution,) = (one for one in last_level(name).modes if one.mode == mode)
    assert solution.normal_force_ranges[contact] == pytest.approx((low, high), rel=1e-5)


@pytest.mark.parametrize(("name", "size"), [("rolling", 3.27), ("tablecloth", 2.943)])
def test_the_accelerations(name, size):
    (motion,) = last_level(name).modes[0].bodies.values()
    assert math.hypot(*motion.acceleration) == pytest.approx(size)


@pytest.mark.parametrize(
    ("name", "values", "answer", "persistent"),
    [
        ("meter_stick", {"left": 0.3}, "SlSr", ("SlSr",)),
        ("fingers_apart", {}, "unresolved", ("RSl", "SrR")),
        ("two_frictions", {}, "RSr", ("RSr", "SlR")),
        ("painleve", {}, "impact", ()),
        ("spinning_rod", {}, "B", ("B",)),
        ("wedged_rod", {}, "SrSl", ("RR", "SrSl")),
        ("wedged_rod", {"preload": 40}, "RR", ("RR", "SrSl")),
        ("steep_pusher", {"gamma": "70 deg"}, "jam", ()),
    ],
)
def test_what_compliant_contacts_do(name, values, answer, persistent):
    result = modes.analyze(modes.load(name, **values), budget=600).compliant
    assert (result.mode or result.outcome, result.persistent) == (answer, persistent)


def test_ten_of_a_blocks_sixteen_modes_are_motions():
    assert modes.kinematics(modes.load("resting_block")).count == 10


def test_the_stack_is_marginal_at_the_harmonic_overhang():
    results = [
        modes.analyze(modes.load("harmonic_stack", scale=k), fallback=False)
        for k in (0.99, 1, 1.01)
    ]
    assert [result.marginal for result in results] == [False, True, False]
    assert (results[0].hold, results[2].hold) == ("must_hold", "must_move")
