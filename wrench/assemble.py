"""The one set of Jacobians: a scene in a state, as arrays in SI units.

With z the stacked twists of the free bodies, the contacts' relative velocities and their rates are

    u = J z + drive,        du/dt = J dz/dt + bias,

and the bodies obey  M dz/dt = load - gyroscopic + Jᵀ f.  Each contact has a block of rows: the
normal first, then its directions of slip.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wrench.scene import BodyState, Contact, Scene, State
from wrench.vectors import (
    UP,
    ZERO,
    Array,
    Vec,
    add,
    compose,
    cross,
    dot,
    lift,
    matrix,
    mul,
    norm,
    rotate,
    sub,
)

Indices = NDArray[np.intp]

COMPLEX_STEP = 1e-60  # [s] so short that its square vanishes beside any length


@dataclass(frozen=True, eq=False)
class Assembly:
    scene: Scene
    state: State
    points: list[Vec]
    normals: list[Vec]
    starts: Indices  # (contacts + 1,) where each contact's rows begin
    directions: Array  # (rows, 6) the force and torque of a unit f along each row
    jacobian: tuple[Indices, Indices, Array]  # row, column and value of J's entries
    drive: Array  # (rows,)
    velocity: Array  # (rows,) u in this state
    speed: Array  # (contacts,) size of the terms that make up u, to judge its round-off
    bias: Array  # (rows,)
    masses: Array  # (free, dof, dof) zero rotational block where the inertia is unknown
    load: Array  # (free, dof)
    gyroscopic: Array  # (free, dof)
    reach: Array  # (free,) centre of mass to farthest contact, at least the radius of gyration
    load_size: Array  # (free,) [N] sum of the sizes of a body's loads, torques over its reach

    def rows(self, contact: int) -> slice:
        return slice(int(self.starts[contact]), int(self.starts[contact + 1]))


def tangents(normal: Vec, dimension: int) -> tuple[Vec, ...]:
    """Directions of slip. In the plane the one tangent is (n_y, -n_x)."""
    return (cross(normal, UP),)


def assemble(scene: Scene, state: State) -> Assembly:
    axes, slot = list(scene.axes), {body: k for k, body in enumerate(scene.free)}
    dof = len(axes)
    reach = np.zeros(len(slot))
    points, normals, speeds, starts = [], [], [], [0]
    directions: list[tuple[float, ...]] = []
    rows: list[int] = []
    columns: list[int] = []
    values: list[float] = []
    drive: list[float] = []
    velocity, bias = [], []
    for contact in scene.contacts:
        a, b = state.bodies[contact.a], state.bodies[contact.b]
        _, point, normal = contact.locate(a, b)
        relative = sub(a.velocity_at(point), b.velocity_at(point))
        driven, rate, normal_rate = ZERO, *_velocity_products(contact, a, b, point)
        arms, speed = [], 0.0
        for index, sign in ((contact.a, 1.0), (contact.b, -1.0)):
            body = state.bodies[index]
            arm = sub(point, body.position)
            speed += norm(body.velocity) + norm(body.angular_velocity) * norm(arm)
            if index in slot:
                arms.append((slot[index], sign, arm))
                reach[slot[index]] = max(reach[slot[index]], norm(arm))
            else:
                driven = add(driven, mul(sign, body.velocity_at(point)))
                motion = scene.bodies[index].drive
                turning = cross(motion.angular_acceleration(state.time), arm)
                rate = add(rate, mul(sign, add(motion.acceleration(state.time), turning)))
        for k, along in enumerate((normal, *tangents(normal, scene.dimension))):
            for place, sign, arm in arms:
                wrench = (*along, *cross(arm, along))
                rows += [len(drive)] * dof
                columns += range(place * dof, (place + 1) * dof)
                values += [sign * wrench[axis] for axis in axes]
            directions.append((*along, *ZERO))
            drive.append(dot(along, driven))
            velocity.append(dot(along, relative))
            # The tangents turn too, but that matters only while slipping, when their rate is free.
            bias.append(dot(along, rate) + (dot(normal_rate, relative) if k == 0 else 0.0))
        points.append(point)
        normals.append(normal)
        speeds.append(speed)
        starts.append(len(drive))

    masses, gyroscopic = _inertial_terms(scene, state)
    for k, mass in enumerate(masses):
        reach[k] = max(reach[k], np.sqrt(mass[3:, 3:].diagonal().max() / mass[0, 0]))
    reach[reach == 0] = reach.max(initial=0.0) or 1.0
    load, load_size = _loads(scene, state, slot, reach)
    return Assembly(
        scene,
        state,
        points,
        normals,
        np.array(starts),
        np.array(directions).reshape(-1, 6),
        (np.array(rows, dtype=np.intp), np.array(columns, dtype=np.intp), np.array(values)),
        np.array(drive),
        np.array(velocity),
        np.array(speeds),
        np.array(bias),
        masses[:, axes][:, :, axes],
        load[:, axes],
        gyroscopic[:, axes],
        reach,
        load_size,
    )


def with_twists(scene: Scene, state: State, twists: Array) -> State:
    """The state in which the free bodies have these twists, shape (free, dof)."""
    bodies = list(state.bodies)
    for index, twist in zip(scene.free, twists, strict=True):
        full = np.zeros(6)
        full[list(scene.axes)] = twist
        bodies[index] = replace(
            bodies[index], velocity=lift(full[:3]), angular_velocity=lift(full[3:])
        )
    return replace(state, bodies=tuple(bodies))


def _velocity_products(contact: Contact, a: BodyState, b: BodyState, point: Vec) -> tuple[Vec, Vec]:
    """The rate of the relative velocity when no body accelerates, and the rate of the normal.

    The contact point and normal move over curved surfaces. Stepping both bodies through an
    imaginary time gives their rates to round-off, whatever the surfaces are.
    """
    if not (a.moving or b.moving):
        return ZERO, ZERO
    _, moved_point, moved_normal = contact.locate(_stepped(a), _stepped(b))
    point_rate = lift([x.imag / COMPLEX_STEP for x in moved_point])
    rate = sub(
        cross(a.angular_velocity, sub(point_rate, a.velocity)),
        cross(b.angular_velocity, sub(point_rate, b.velocity)),
    )
    return rate, lift([x.imag / COMPLEX_STEP for x in moved_normal])


def _stepped(body: BodyState) -> BodyState:
    step: Any = COMPLEX_STEP * 1j
    rotation = compose((1.0, *mul(step / 2, body.angular_velocity)), body.rotation)
    return BodyState(add(body.position, mul(step, body.velocity)), rotation)


def _inertial_terms(scene: Scene, state: State) -> tuple[Array, Array]:
    masses, gyroscopic = np.zeros((len(scene.free), 6, 6)), np.zeros((len(scene.free), 6))
    for k, index in enumerate(scene.free):
        body, now = scene.bodies[index], state.bodies[index]
        masses[k, :3, :3] = body.mass * np.eye(3)
        if body.inertia is not None:
            axes = matrix(now.rotation)
            masses[k, 3:, 3:] = inertia = axes @ body.inertia @ axes.T
            gyroscopic[k, 3:] = cross(now.angular_velocity, lift(inertia @ now.angular_velocity))
    return masses, gyroscopic


def _loads(scene: Scene, state: State, slot: dict[int, int], reach: Array) -> tuple[Array, Array]:
    load, size = np.zeros((len(slot), 6)), np.zeros(len(slot))
    for index, k in slot.items():
        load[k, :3] = mul(scene.bodies[index].mass, scene.gravity)
        size[k] = scene.bodies[index].mass * norm(scene.gravity)
    for applied in scene.loads:
        k, force = slot[applied.body], applied.force(state.time)
        moment = cross(rotate(state.bodies[applied.body].rotation, applied.point), force)
        torque = applied.torque(state.time)
        load[k] += (*force, *add(moment, torque))
        size[k] += max(norm(force), norm(moment) / reach[k]) + norm(torque) / reach[k]
    return load, size
