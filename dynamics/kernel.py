"""The simulator's equations of motion, compiled by numba.

The geometry and the contact law are the same functions that the rest of the project calls
uncompiled. numba's cache sees only changes to this file: after editing those, delete
`dynamics/__pycache__`.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from dynamics import ground
from wrench import surfaces, vectors
from wrench.surfaces import Surface, place, touch
from wrench.vectors import Array, Quat, Vec, across, add, compose, cross, dot, mul, norm, sub

for _module in (vectors, surfaces, ground):
    for _function in list(vars(_module).values()):
        if hasattr(_function, "__code__") and _function.__module__ == _module.__name__:
            register_jitable(_function)

# A body's part of the state: displacement since the start, rotation, velocity, angular velocity.
SHIFT, TURN, VELOCITY, SPIN, BODY_SIZE = 0, 3, 7, 10, 13
# A contact's part: shear, how far its friction has dropped to kinetic (0 to 1), and total slip.
SHEAR, LOOSE, SLIP, CONTACT_SIZE = 0, 3, 4, 7

_SURFACE = [("kind", "i8"), ("centre", "f8", 3), ("axis", "f8", 3), ("radius", "f8")]
BODY = np.dtype(
    [
        ("free", "i8"),
        ("start", "f8", 3),
        ("mass", "f8"),
        ("inertia", "f8", 9),
        ("inverse", "f8", 9),
        ("acceleration", "f8", 3),  # of a driven body; gravity for a free one
        ("angular_acceleration", "f8", 3),
    ]
)
CONTACT = np.dtype(
    [
        ("a", "i8"),
        ("b", "i8"),
        *((f"{name}_{side}", *rest) for side in "ab" for name, *rest in _SURFACE),
        ("pressed", "f8"),  # [m] depth where the surfaces just touch
        ("stiffness", "f8"),
        ("damping", "f8"),
        ("static", "f8"),
        ("kinetic", "f8"),
        ("loosening", "f8"),  # [m] slip over which friction drops to kinetic
        ("healing", "f8"),  # [s] time in which it rises back to static
        ("loose_until", "f8"),  # [s] it does not heal before this time
    ]
)
LOAD = np.dtype([("body", "i8"), ("force", "f8", 3), ("torque", "f8", 3), ("point", "f8", 3)])

Records = Any  # an array of one of the types above


@register_jitable
def _get(values: Array, at: int) -> Vec:
    return (values[at], values[at + 1], values[at + 2])


@register_jitable
def _add_to(values: Array, at: int, change: Vec) -> None:
    values[at] += change[0]
    values[at + 1] += change[1]
    values[at + 2] += change[2]


@register_jitable
def _times(rows: Array, a: Vec) -> Vec:
    return (dot(_get(rows, 0), a), dot(_get(rows, 3), a), dot(_get(rows, 6), a))


@register_jitable
def _pose(state: Array, bodies: Records, body: int) -> tuple[Vec, Quat]:
    at = body * BODY_SIZE
    w, (x, y, z) = state[at + TURN], _get(state, at + TURN + 1)
    k = (w * w + x * x + y * y + z * z) ** -0.5
    return add(_get(bodies[body].start, 0), _get(state, at)), (k * w, k * x, k * y, k * z)


@register_jitable
def _push(rate: Array, body: int, arm: Vec, force: Vec, torque: Vec) -> None:
    """Gather a wrench in the place of the body's accelerations."""
    _add_to(rate, body * BODY_SIZE + VELOCITY, force)
    _add_to(rate, body * BODY_SIZE + SPIN, add(cross(arm, force), torque))


@register_jitable
def _contact(
    time: float, state: Array, rate: Array, bodies: Records, c: Records, at: int
) -> tuple[float, float]:
    """Apply one contact's force and set its states' rates. Gives its gap and normal force."""
    (position_a, turn_a), (position_b, turn_b) = (
        _pose(state, bodies, c.a),
        _pose(state, bodies, c.b),
    )
    gap, point, normal = touch(
        place(
            Surface(c.kind_a, _get(c.centre_a, 0), _get(c.axis_a, 0), c.radius_a),
            position_a,
            turn_a,
        ),
        place(
            Surface(c.kind_b, _get(c.centre_b, 0), _get(c.axis_b, 0), c.radius_b),
            position_b,
            turn_b,
        ),
    )
    arm_a, arm_b = sub(point, position_a), sub(point, position_b)
    spin_a, spin_b = _get(state, c.a * BODY_SIZE + SPIN), _get(state, c.b * BODY_SIZE + SPIN)
    relative = sub(
        add(_get(state, c.a * BODY_SIZE + VELOCITY), cross(spin_a, arm_a)),
        add(_get(state, c.b * BODY_SIZE + VELOCITY), cross(spin_b, arm_b)),
    )
    depth, slip = c.pressed - gap, across(relative, normal)
    pressure = ground.normal_force(depth, -dot(relative, normal), c.stiffness, c.damping)
    loose = min(1.0, max(0.0, state[at + LOOSE]))
    limit = (c.static + (c.kinetic - c.static) * loose) * pressure
    stored = _get(state, at + SHEAR)
    shear = across(stored, normal)
    friction, shear_rate, _ = ground.friction_force(
        depth, limit, shear, slip, c.stiffness, c.damping
    )
    force = add(mul(pressure, normal), friction)
    _push(rate, c.a, arm_a, force, vectors.ZERO)
    _push(rate, c.b, arm_b, mul(-1.0, force), vectors.ZERO)
    # The shear is kept in world axes: what the turning normal leaves out of the surface relaxes.
    _add_to(rate, at + SHEAR, sub(shear_rate, mul(c.stiffness / c.damping, sub(stored, shear))))
    _add_to(rate, at + SLIP, slip)
    if time >= c.loose_until:
        sliding = norm(sub(slip, shear_rate)) if pressure > 0.0 else norm(slip)
        now = state[at + LOOSE]
        rate[at + LOOSE] = (1.0 - now) * sliding / c.loosening - now / c.healing
    return -depth, pressure


@njit(cache=True)
def rates(
    time: float,
    y: Array,
    active: Records,
    state: Array,
    bodies: Records,
    contacts: Records,
    loads: Records,
    ramp: float,
    readings: Array,
) -> Array:
    """The rate of y, which is the `active` part of `state`.

    Gravity and loads rise smoothly over the time `ramp`. Each contact's gap and normal force are
    left in `readings`.
    """
    for i in range(len(active)):
        state[active[i]] = y[i]
    rate = np.zeros(len(state))
    part = 1.0 if time >= ramp else (time / ramp) ** 2 * (3.0 - 2.0 * time / ramp)
    for i in range(len(contacts)):
        at = len(bodies) * BODY_SIZE + i * CONTACT_SIZE
        readings[i, 0], readings[i, 1] = _contact(time, state, rate, bodies, contacts[i], at)
    for i in range(len(loads)):
        load = loads[i]
        arm = vectors.rotate(_pose(state, bodies, load.body)[1], _get(load.point, 0))
        _push(rate, load.body, arm, mul(part, _get(load.force, 0)), mul(part, _get(load.torque, 0)))
    for i in range(len(bodies)):
        body, at, turn = bodies[i], i * BODY_SIZE, _pose(state, bodies, i)[1]
        spin = _get(state, at + SPIN)
        linear, angular = _get(body.acceleration, 0), _get(body.angular_acceleration, 0)
        if body.free:
            linear = add(mul(part, linear), mul(1.0 / body.mass, _get(rate, at + VELOCITY)))
            own = vectors.unrotate(turn, spin)
            torque = vectors.unrotate(turn, _get(rate, at + SPIN))
            torque = sub(torque, cross(own, _times(body.inertia, own)))
            angular = vectors.rotate(turn, _times(body.inverse, torque))
        turning = compose((0.0, 0.5 * spin[0], 0.5 * spin[1], 0.5 * spin[2]), turn)
        for k in range(3):
            rate[at + SHIFT + k] = state[at + VELOCITY + k]
            rate[at + VELOCITY + k], rate[at + SPIN + k] = linear[k], angular[k]
        for k in range(4):
            rate[at + TURN + k] = turning[k]
    result = np.empty(len(active))
    for i in range(len(active)):
        result[i] = rate[active[i]]
    return result
