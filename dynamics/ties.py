"""Ideal joints in the compiled equations of motion.

With G the rows of the ties, their reactions r solve

    G M⁻¹ Gᵀ r = -(G a + G' z + drag G z + pull value)

where a is what the accelerations would be without them. The last two terms take drift away.
"""

import math

import numpy as np
from numba.extending import register_jitable

from dynamics.records import (
    BODY_SIZE,
    BY_DRIVES,
    DRAG,
    PULL,
    SPIN,
    VELOCITY,
    Records,
    get,
    pose,
    push,
    put,
    relative,
    spin_up,
)
from wrench.joints import TILT, TWIST, Tie, tie_row, tie_value
from wrench.vectors import Array, Vec, add, cross, dot, mul, rotate, sub

REDUNDANT = 1e-12  # [of a row's own mobility] a row with less of it left repeats earlier rows


@register_jitable
def _tie(t: Records) -> Tie:
    anchors = get(t.child_anchor, 0), get(t.parent_anchor, 0)
    return Tie(t.kind, *anchors, get(t.direction, 0), get(t.pointer, 0), get(t.zero, 0))


@register_jitable
def _row(state: Array, bodies: Records, t: Records) -> tuple[Vec, Vec, Vec, Vec, Vec]:
    """A unit reaction's force and torque, its two arms, and (value, rate, G' z)."""
    tie = _tie(t)
    (child, child_turn), (parent, parent_turn) = (
        pose(state, bodies, t.child),
        pose(state, bodies, t.parent),
    )
    point, force, torque = tie_row(tie, child, child_turn, parent_turn)
    child_arm, parent_arm = sub(point, child), sub(point, parent)
    velocity, spin = relative(state, t.child, t.parent, child_arm, parent_arm)
    own, carried = get(state, t.child * BODY_SIZE + SPIN), get(state, t.parent * BODY_SIZE + SPIN)
    inward = sub(cross(own, cross(own, child_arm)), cross(carried, cross(carried, parent_arm)))
    bias = dot(force, sub(inward, mul(2.0, cross(carried, velocity))))
    if tie.kind == TILT:
        pointer, direction = rotate(child_turn, tie.pointer), rotate(parent_turn, tie.direction)
        turning = add(
            cross(cross(own, pointer), direction), cross(pointer, cross(carried, direction))
        )
        bias = dot(turning, spin)
    value = tie_value(tie, child, child_turn, parent, parent_turn)
    speed = dot(force, velocity) + dot(torque, spin)
    return force, torque, child_arm, parent_arm, (value, speed, bias)


@register_jitable
def drive_axes(state: Array, rate: Array, bodies: Records, axes: Records, part: float) -> float:
    """Read each free coordinate's q and v, and apply `part` of its effort. Gives the power."""
    power = 0.0
    for i in range(len(axes)):
        t = axes[i]
        force, torque, child_arm, parent_arm, (q, v, _) = _row(state, bodies, t)
        if t.kind == TWIST:
            q += 2 * math.pi * np.rint((t.last - q) / (2 * math.pi))
        t.q, t.v, effort = q, v, part * t.effort
        push(rate, t.child, child_arm, mul(effort, force), mul(effort, torque))
        push(rate, t.parent, parent_arm, mul(-effort, force), mul(-effort, torque))
        power += effort * v
    return power


@register_jitable
def hold(state: Array, rate: Array, bodies: Records, ties: Records, settings: Array) -> None:
    """Add the joints' reactions to the accelerations in `rate`."""
    n = len(ties)
    owners = np.empty((n, 2), np.int64)
    rows, responses = np.empty((n, 2, 6)), np.zeros((n, 2, 6))
    mobility, reactions = np.zeros((n, n)), np.empty(n)
    for i in range(n):
        t = ties[i]
        force, torque, child_arm, parent_arm, (value, speed, bias) = _row(state, bodies, t)
        reactions[i] = -(bias + settings[DRAG] * speed + settings[PULL] * value)
        for side in range(2):
            body, sign, arm = (t.parent, -1.0, parent_arm) if side else (t.child, 1.0, child_arm)
            moment = mul(sign, add(cross(arm, force), torque))
            owners[i, side] = body
            put(rows[i, side], 0, mul(sign, force))
            put(rows[i, side], 3, moment)
            if bodies[body].free:
                turn = pose(state, bodies, body)[1]
                put(responses[i, side], 0, mul(sign / bodies[body].mass, force))
                put(responses[i, side], 3, spin_up(bodies[body], turn, moment))
            for k in range(6):
                reactions[i] -= rows[i, side, k] * rate[body * BODY_SIZE + VELOCITY + k]
            for j in range(i + 1):
                for other in range(2 if j < i else side + 1):
                    if owners[j, other] == body:
                        for k in range(6):
                            mobility[i, j] += rows[i, side, k] * responses[j, other, k]
    _solve(mobility, reactions)
    for i in range(n):
        for side in range(2):
            body = owners[i, side]
            for k in range(6):
                at = body * BODY_SIZE + VELOCITY + k
                rate[at] += reactions[i] * responses[i, side, k]
                if not bodies[body].free:
                    rate[BY_DRIVES] -= reactions[i] * rows[i, side, k] * state[at]


@register_jitable
def _solve(lower: Array, x: Array) -> None:
    """Cholesky's method in place, on a lower triangle. A redundant row gets no reaction."""
    n = len(x)
    for i in range(n):
        own = lower[i, i]
        for j in range(i + 1):
            left = lower[i, j]
            for k in range(j):
                left -= lower[i, k] * lower[j, k]
            if j < i:
                lower[i, j] = left / lower[j, j]
                x[i] -= lower[i, j] * x[j]
            else:
                lower[i, i] = math.sqrt(left) if left > REDUNDANT * own else math.inf
        x[i] /= lower[i, i]
    for i in range(n - 1, -1, -1):
        for j in range(i + 1, n):
            x[i] -= lower[j, i] * x[j]
        x[i] /= lower[i, i]
