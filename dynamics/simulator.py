"""A scene with compliant contacts, integrated through time."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.integrate import LSODA

from dynamics import kernel, packing
from dynamics import records as r
from dynamics.records import (
    BODY_SIZE,
    CONTACT_SIZE,
    LOOSE,
    SHEAR,
    SHIFT,
    SLIP,
    SPIN,
    TURN,
    VELOCITY,
)
from wrench.scene import BodyState, Scene, Schedule, State, Steady
from wrench.vectors import Array, Vec, across, add, dot, lift, mul

TOLERANCE = 1e-5  # [of each state's scale]
RELATIVE = 1e-10  # a body travels many deflections, so its position needs an absolute tolerance
NUDGE = 1e-7  # [of each state's scale] for the Jacobian; more would step over a cone's edge
RESOLUTION = 4e-15  # [of the bodies' size] a smaller nudge to a pose is lost in round-off
MAX_STEPS = 100_000
# LSODA can keep a tiny step for ever after a touch-down, by a stale estimate of the stiffness.
# So it is started afresh after this many equal steps of its non-stiff method.
RUT = 200
REJOIN = 5.0  # joints lose their drift this many times faster than a body falls its own length

Twists = Mapping[int, tuple[Schedule, Schedule]]  # velocity and angular velocity of some bodies


class Stalled(Exception):
    """The integration did not reach its end."""


@dataclass(frozen=True)
class Scales:
    """The sizes that matter in a run; tolerances are parts of them."""

    length: float  # [m] of the bodies
    deflection: float  # [m]
    speed: float  # [m/s]
    healing: float  # [s] in which friction at rest rises from kinetic to static
    slip: float = 100.0  # [deflections] zero if the contacts' total slips are not wanted
    work: float = 0.0  # [J] zero if the work done is not wanted
    turns: Sequence[float] | None = None  # [rad] of each body; by default deflection over length
    tolerance: float = TOLERANCE


class Simulator:
    """`stiffness` and `damping` are those of each contact, in the Azad-Featherstone law.

    Without `drives` it is an experiment on one instant: its clock starts at zero, loads and
    accelerations keep their starting values, and friction is Coulomb's. With `drives`, which gives
    the twists that vary in time, everything follows the scene's own schedules and friction laws.
    """

    def __init__(
        self,
        scene: Scene,
        start: State,
        stiffness: Array,
        damping: Array,
        scales: Scales,
        drives: Twists | None = None,
    ) -> None:
        self.scene, self.start, self.scales, self._drives = scene, start, scales, drives
        self.time = 0.0 if drives is None else start.time
        self.origin = start.bodies[scene.free[0]].position  # a far one would drown deflections
        self.bodies = packing.bodies(scene, start, self.origin)
        self.contacts = packing.contacts(scene, stiffness, damping, own_laws=drives is not None)
        self.contacts["loosening"], self.contacts["healing"] = scales.deflection, scales.healing
        self.loads = packing.loads(scene, start.time)
        self.ties, self.axes = packing.ties(scene)
        hinged = [joint for joint in scene.joints if len(joint.axes) == 1]
        self._efforts = [(i, joint.effort) for i, joint in enumerate(hinged) if joint.effort]
        self._timed = [
            (self.loads[key][i], schedule)
            for i, load in enumerate(scene.loads)
            for key, schedule in (("force", load.force), ("torque", load.torque))
            if drives is not None and not isinstance(schedule, Steady)
        ]
        split = len(scene.bodies) * BODY_SIZE
        self.state = np.zeros(split + len(scene.contacts) * CONTACT_SIZE + r.WORK_SIZE)
        self.body_states = self.state[:split].reshape(-1, BODY_SIZE)
        self.contact_states = self.state[split : -r.WORK_SIZE].reshape(-1, CONTACT_SIZE)
        self.work = self.state[-r.WORK_SIZE :]
        for row, now in zip(self.body_states, start.bodies, strict=True):
            row[TURN:] = (*now.rotation, *now.velocity, *now.angular_velocity)
        self.readings = np.zeros((len(scene.contacts), r.READING_SIZE))
        self.settings = np.zeros(r.SETTINGS_SIZE)
        rejoin = REJOIN * scales.speed / math.sqrt(scales.deflection * scales.length)
        self.settings[r.PULL], self.settings[r.DRAG] = rejoin**2, 2 * rejoin
        scale = self._state_scales()
        for body, (velocity, spin) in (drives or {}).items():
            drive, row = scene.bodies[body].drive, self.body_states[body]
            self._timed += [
                (row[VELOCITY:SPIN], velocity),
                (row[SPIN:], spin),
                (self.bodies["acceleration"][body], drive.acceleration),
                (self.bodies["angular_acceleration"][body], drive.angular_acceleration),
            ]
            scale[body * BODY_SIZE + VELOCITY : (body + 1) * BODY_SIZE] = 0.0
        self._active = np.flatnonzero(scale)
        self._scale = scale[self._active]
        floor = np.zeros_like(scale)
        poses = floor[:split].reshape(-1, BODY_SIZE)
        poses[:, SHIFT:TURN], poses[:, TURN:VELOCITY] = RESOLUTION * scales.length, RESOLUTION
        self._nudge = np.maximum(NUDGE * scale, floor)[self._active]
        totals = np.zeros(len(scale), bool)  # of slip and work, which feed nothing back
        totals[split : -r.WORK_SIZE].reshape(-1, CONTACT_SIZE)[:, SLIP:] = True
        totals[-r.WORK_SIZE :] = True
        self._matters = ~totals[self._active]
        self._timed_at = math.nan
        self._arguments = (
            *(self._active, self.state, self.bodies, self.contacts, self.loads),
            *(self.ties, self.axes, self.settings, self.readings),
        )

    @property
    def ramp(self) -> float:
        """[s] the time over which gravity, loads and efforts are applied."""
        return float(self.settings[r.RAMP])

    @ramp.setter
    def ramp(self, time: float) -> None:
        self.settings[r.RAMP] = time

    @property
    def still(self) -> float:
        """[m/s] a contact that slips more slowly is labelled as stuck."""
        return float(self.settings[r.STILL])

    @still.setter
    def still(self, speed: float) -> None:
        self.settings[r.STILL] = speed

    @property
    def varies(self) -> bool:
        """Whether anything may depend on the time."""
        return bool(self._timed or self._efforts)

    @property
    def gaps(self) -> Array:
        return self.readings[:, r.GAP]

    @property
    def normal_forces(self) -> Array:
        return self.readings[:, r.PRESSURE]

    @property
    def slips(self) -> Array:
        """How far each contact has slipped so far, in world axes.

        A patch's spin, times its radius, is the part along the normal.
        """
        return self.contact_states[:, SLIP:]

    @property
    def twists(self) -> Array:
        return self.body_states[:, VELOCITY:]

    def motion(self) -> Array:
        """Shape (bodies, 13): position, unit quaternion, velocity and angular velocity."""
        rows = self.body_states.copy()
        rows[:, SHIFT:TURN] += self.bodies["start"] + self.origin
        rows[:, TURN:VELOCITY] /= np.sqrt((rows[:, TURN:VELOCITY] ** 2).sum(axis=1))[:, None]
        return rows

    def press(
        self, forces: Sequence[Vec], normals: Sequence[Vec], torques: Sequence[Vec] | None = None
    ) -> None:
        """Deform the contacts so that, as the bodies stand, they carry these forces and torques."""
        for i, (force, normal) in enumerate(zip(forces, normals, strict=True)):
            c = self.contacts[i]
            if (pressure := c["weight"] or dot(force, normal)) > 0:
                c["pressed"] = depth = (pressure / c["stiffness"]) ** (2 / 3)
                friction = across(force, normal)
                if torques is not None and c["spin_radius"]:
                    radius = c["spin_radius"] * pressure ** c["spin_power"]
                    friction = add(friction, mul(dot(torques[i], normal) / radius, normal))
                shear = mul(-1 / (c["stiffness"] * depth**0.5), friction)
                self.contact_states[i, SHEAR : SHEAR + 3] = shear

    def loosen(self, contact: int, until: float = 0.0) -> None:
        """Give a contact its kinetic friction, and keep it so until the given time."""
        self.contact_states[contact, LOOSE] = 1.0
        self.contacts["held_until"][contact] = until

    def displace(self, body: int, shift: Array, rotation: Array) -> None:
        """Move a body by a small distance and a small rotation vector."""
        row = self.body_states[body]
        row[SHIFT:TURN] += shift
        w, v = row[TURN], row[TURN + 1 : VELOCITY]
        row[TURN:VELOCITY] += np.r_[-rotation @ v, w * rotation + np.cross(rotation, v)] / 2

    def rejoin(self) -> None:
        """Make the joints hold again after poses or twists were set, as an impulse would."""
        if not len(self.ties):
            return
        # At a high gain the reactions that remove an error outweigh everything else.
        gain, usual = 1e30, self.settings.copy()
        for setting in (r.PULL, r.DRAG):
            self.settings[[r.PULL, r.DRAG]] = 0.0
            self.settings[setting] = gain
            rate = np.zeros_like(self.state)
            rate[self._active] = self._rates(self.time, self.state[self._active]) / gain
            for body in self.scene.free:
                change = rate[body * BODY_SIZE + VELOCITY : (body + 1) * BODY_SIZE]
                if setting == r.PULL:
                    self.displace(body, change[:3], change[3:])
                else:
                    self.twists[body] += change
        self.settings[:] = usual

    def read(self) -> None:
        """Bring the readings up to date with the states."""
        self._rates(self.time, self.state[self._active])

    def recall(self, time: float) -> None:
        """Make the states and readings those of a time within the last step."""
        solver = self._solver
        self._rates(time, solver.y if time == solver.t else solver.dense_output()(time))
        self.time = time

    def _rates(self, time: float, y: Array) -> Array:
        if self._timed and time != self._timed_at:
            for target, schedule in self._timed:
                target[:] = schedule(float(time))
            self._timed_at = time
        rates: Array = kernel.rates(time, y, *self._arguments)
        if self._efforts and math.isfinite(y.sum()):  # the first call has found each q and v
            now = self.start.time if self._drives is None else float(time)
            q, v, efforts = self.axes["q"].tolist(), self.axes["v"].tolist(), self.axes["effort"]
            before = efforts.tolist()
            for i, effort in self._efforts:
                efforts[i] = effort(now, q[i], v[i])
            if efforts.tolist() != before:
                rates = kernel.rates(time, y, *self._arguments)
        return rates

    def _jacobian(self, time: float, y: Array) -> Array:
        steps = (y + np.maximum(self._nudge, RESOLUTION * np.abs(y))) - y
        base = self._rates(time, y)
        if self._efforts:  # they are no compiled code
            nudged = np.array([self._rates(time, row) for row in y + np.diag(steps)])
            return np.array((nudged - base).T / steps)
        jacobian: Array = kernel.jacobian(time, y, steps * self._matters, *self._arguments)
        return jacobian

    def steps(
        self,
        until: float,
        stop: Callable[[], bool],
        longest: float | None = None,
        most: float = MAX_STEPS,
    ) -> Iterator[float]:
        """Advance to a time. After each step the states and readings are those of the time given.

        Raises `Stalled` if the integrator fails, `stop()` becomes true or it needs more than
        `most` steps. No step is longer than `longest` seconds.
        """
        span = until - self.time
        brief = min(span, 1e-3 * self.scales.deflection / self.scales.speed)
        longest = longest or span / 20
        solver = self._begin(until, 1e-9 * span if self._drives is None else brief, longest)
        count, jointed, step, same, jacobians = 0, len(self.axes) > 0, 0.0, 0, 0
        with warnings.catch_warnings(action="ignore"):  # a failure shows in the status as well
            while solver.status == "running":
                if stop():
                    raise Stalled("the budget ran out")
                if (count := count + 1) > most:
                    raise Stalled(f"it took more than {most:,} steps")
                if same >= RUT and solver.njev == jacobians and step < longest / 10:
                    if step <= 0.0:
                        raise Stalled("the motion became singular, as at a linkage's dead point")
                    self.recall(solver.t)
                    solver, same = self._begin(until, min(10 * step, until - solver.t), longest), 0
                solver.step()
                rates = self._rates(solver.t, solver.y)
                if solver.status == "failed" or not math.isfinite(rates.dot(rates)):
                    raise Stalled("the integrator failed")
                if jointed:
                    self.axes["last"] = self.axes["q"]
                same += 1
                if same > RUT or abs(solver.t - self.time - step) > 1e-3 * step:
                    step, same, jacobians = solver.t - self.time, 0, solver.njev
                self.time = solver.t
                yield self.time

    def _begin(self, until: float, first: float, longest: float) -> LSODA:
        self._solver = LSODA(
            self._rates,
            self.time,
            self.state[self._active],
            until,
            first_step=first,
            max_step=longest,
            rtol=RELATIVE,
            atol=self.scales.tolerance * self._scale,
            jac=self._jacobian,
        )
        return self._solver

    def _state_scales(self) -> Array:
        """The scale of every state; zero for those that cannot change, such as z in the plane."""
        scene, scales = self.scene, self.scales
        linear = np.array([1.0, 1.0, scene.dimension == 3])
        angular = np.array([scene.dimension == 3, scene.dimension == 3, 1.0])
        bodies, contacts = np.zeros_like(self.body_states), np.zeros_like(self.contact_states)
        turns = scales.turns or [scales.deflection / scales.length]
        bodies[:, SHIFT:TURN] = scales.deflection * linear
        bodies[:, TURN:VELOCITY] = np.outer(turns, [1.0, *angular])
        bodies[:, VELOCITY:SPIN] = scales.speed * linear
        bodies[:, SPIN:] = scales.speed * angular / scales.length
        bodies[[body.kind == "fixed" for body in scene.bodies]] = 0.0
        for part, c in zip(contacts, self.contacts, strict=True):
            ways = scales.deflection * (np.ones(3) if c["spin_radius"] else linear)
            part[SHEAR:LOOSE] = ways * (c["static"] > 0)
            part[LOOSE] = c["static"] != c["kinetic"] and not c["law"]
            part[SLIP:] = scales.slip * ways
        return np.concatenate([bodies.ravel(), contacts.ravel(), [scales.work] * r.WORK_SIZE])


def state_of(motion: Array, time: float) -> State:
    """The state that has these rows of position, quaternion, velocity and angular velocity."""
    return State(
        tuple(
            BodyState(lift(x), (x[3], x[4], x[5], x[6]), lift(x[VELOCITY:]), lift(x[SPIN:]))
            for x in motion.tolist()
        ),
        time,
    )
