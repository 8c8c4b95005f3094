"""A scene with compliant contacts, integrated through time."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.integrate import LSODA

from dynamics import kernel
from dynamics.kernel import BODY_SIZE, CONTACT_SIZE, LOOSE, SHEAR, SHIFT, SLIP, SPIN, TURN, VELOCITY
from wrench.scene import Scene, State
from wrench.vectors import Array, Vec, across, dot, mul, sub

TOLERANCE = 1e-5  # [of each state's scale]
RELATIVE = 1e-10  # a body travels many deflections, so its position needs an absolute tolerance
NUDGE = 1e-7  # [of each state's scale] for the Jacobian; more would step over a cone's edge
RESOLUTION = 4e-15  # [of the bodies' size] a smaller nudge to a pose is lost in round-off
MAX_STEPS = 100_000


class Stalled(Exception):
    """The integration did not reach its end."""


@dataclass(frozen=True)
class Scales:
    """The sizes that matter in a run; tolerances are parts of them."""

    length: float  # [m] of the bodies
    deflection: float  # [m]
    speed: float  # [m/s]
    healing: float  # [s] in which friction at rest rises from kinetic to static


class Simulator:
    """`stiffness` and `damping` are those of each contact. Loads keep their starting values."""

    def __init__(
        self, scene: Scene, start: State, stiffness: Array, damping: Array, scales: Scales
    ) -> None:
        self.scene, self.start, self.time, self.ramp = scene, start, 0.0, 0.0
        self.bodies = _body_records(scene, start)
        self.contacts = np.zeros(len(scene.contacts), kernel.CONTACT)
        for i, c in enumerate(scene.contacts):
            friction = c.material.friction
            law = (stiffness[i], damping[i], friction.static, friction.kinetic)
            history = (scales.deflection, scales.healing, 0.0)
            self.contacts[i] = (c.a, c.b, *c.surface_a, *c.surface_b, 0.0, *law, *history)
        self.loads = np.array(
            [(x.body, x.force(start.time), x.torque(start.time), x.point) for x in scene.loads],
            kernel.LOAD,
        )
        split = len(scene.bodies) * BODY_SIZE
        self.state = np.zeros(split + len(scene.contacts) * CONTACT_SIZE)
        self.body_states = self.state[:split].reshape(-1, BODY_SIZE)
        self.contact_states = self.state[split:].reshape(-1, CONTACT_SIZE)
        for row, body in zip(self.body_states, start.bodies, strict=True):
            row[TURN:] = (*body.rotation, *body.velocity, *body.angular_velocity)
        self.readings = np.zeros((len(scene.contacts), 2))
        scale = _state_scales(scene, scales)
        self._active = np.flatnonzero(scale)
        self._scale = scale[self._active]
        floor = np.zeros_like(scale)
        poses = floor[:split].reshape(-1, BODY_SIZE)
        poses[:, SHIFT:TURN], poses[:, TURN:VELOCITY] = RESOLUTION * scales.length, RESOLUTION
        self._nudge = np.maximum(NUDGE * scale, floor)[self._active]

    @property
    def gaps(self) -> Array:
        return self.readings[:, 0]

    @property
    def normal_forces(self) -> Array:
        return self.readings[:, 1]

    @property
    def slips(self) -> Array:
        """How far each contact has slipped so far, in world axes."""
        return self.contact_states[:, SLIP:]

    @property
    def twists(self) -> Array:
        return self.body_states[:, VELOCITY:]

    def press(self, forces: Sequence[Vec], normals: Sequence[Vec]) -> None:
        """Deform the contacts so that, as the bodies stand, they carry these forces."""
        for i, (force, normal) in enumerate(zip(forces, normals, strict=True)):
            stiffness = self.contacts["stiffness"][i]
            if (pressure := dot(force, normal)) > 0:
                self.contacts["pressed"][i] = depth = (pressure / stiffness) ** (2 / 3)
                shear = mul(-1 / (stiffness * depth**0.5), across(force, normal))
                self.contact_states[i, SHEAR : SHEAR + 3] = shear

    def loosen(self, contact: int, until: float = 0.0) -> None:
        """Give a contact its kinetic friction, and keep it so until the given time."""
        self.contact_states[contact, LOOSE] = 1.0
        self.contacts["loose_until"][contact] = until

    def displace(self, body: int, shift: Array, rotation: Array) -> None:
        """Move a body by a small distance and a small rotation vector."""
        row = self.body_states[body]
        row[SHIFT:TURN] += shift
        w, v = row[TURN], row[TURN + 1 : VELOCITY]
        row[TURN:VELOCITY] += np.r_[-rotation @ v, w * rotation + np.cross(rotation, v)] / 2

    def _rates(self, time: float, y: Array) -> Array:
        rates: Array = kernel.rates(
            time,
            y,
            self._active,
            self.state,
            self.bodies,
            self.contacts,
            self.loads,
            self.ramp,
            self.readings,
        )
        return rates

    def _jacobian(self, time: float, y: Array) -> Array:
        steps = (y + np.maximum(self._nudge, RESOLUTION * np.abs(y))) - y
        nudged = np.array([self._rates(time, row) for row in y + np.diag(steps)])
        jacobian: Array = (nudged - self._rates(time, y)).T / steps
        return jacobian

    def steps(self, until: float, stop: Callable[[], bool]) -> Iterator[float]:
        """Advance to a time. After each step the states and readings are those of the time given.

        Raises `Stalled` if the integrator fails or `stop()` becomes true.
        """
        solver = LSODA(
            self._rates,
            self.time,
            self.state[self._active],
            until,
            first_step=1e-9 * (until - self.time),
            max_step=(until - self.time) / 20,
            rtol=RELATIVE,
            atol=TOLERANCE * self._scale,
            jac=self._jacobian,
        )
        with warnings.catch_warnings(action="ignore"):  # a failure shows in the status as well
            for _ in range(MAX_STEPS):
                if stop():
                    raise Stalled("the budget ran out")
                try:
                    solver.step()
                    finite = np.isfinite(self._rates(solver.t, solver.y).sum())
                except ZeroDivisionError:
                    finite = False
                if solver.status == "failed" or not finite:
                    raise Stalled("the integrator failed")
                self.time = solver.t
                yield self.time
                if solver.status == "finished":
                    return
        raise Stalled(f"it took more than {MAX_STEPS:,} steps")


def _body_records(scene: Scene, start: State) -> kernel.Records:
    records = np.zeros(len(scene.bodies), kernel.BODY)
    origin = start.bodies[scene.free[0]].position  # deflections would drown in a far origin
    for record, body, state in zip(records, scene.bodies, start.bodies, strict=True):
        record["start"] = sub(state.position, origin)
        if body.kind == "free" and body.inertia is not None:
            record["free"], record["mass"], record["acceleration"] = 1, body.mass, scene.gravity
            record["inertia"] = body.inertia.ravel()
            record["inverse"] = np.linalg.pinv(body.inertia, rcond=1e-12).ravel()
        else:
            record["acceleration"] = body.drive.acceleration(start.time)
            record["angular_acceleration"] = body.drive.angular_acceleration(start.time)
    return records


def _state_scales(scene: Scene, scales: Scales) -> Array:
    """The scale of every state; zero for those that cannot change, such as z in the plane."""
    kept = np.isin(np.arange(6), scene.axes)
    linear, angular = kept[:3], kept[3:] / scales.length
    body = np.zeros(BODY_SIZE)
    body[SHIFT:TURN] = scales.deflection * linear
    body[TURN:VELOCITY] = scales.deflection * np.r_[1 / scales.length, angular]
    body[VELOCITY:SPIN], body[SPIN:] = scales.speed * linear, scales.speed * angular
    parts = [body * (one.kind != "fixed") for one in scene.bodies]
    for contact in scene.contacts:
        friction, part = contact.material.friction, np.zeros(CONTACT_SIZE)
        part[SHEAR:LOOSE] = scales.deflection * linear * (friction.static > 0)
        part[LOOSE] = friction.static != friction.kinetic
        part[SLIP:] = 100 * scales.deflection * linear
        parts.append(part)
    return np.concatenate(parts)
