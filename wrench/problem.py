"""The solver-neutral statement of a rigid level.

A mode is feasible when some x with  E x = 0  and  tau > 0  has each contact's block in the cell of
its label. The unknowns are

    x = (z, one block (f, u) per contact, the power lost in each group of bodies, tau)

where z holds twists (or their rates) and tau multiplies every constant term. The rows of E are

    balance    Jᵀ f + tau load - M z = 0        (M = 0 at the quasistatic level)
    motion     J z + tau drive - u = 0
    work       load · z - drive · f - lost = 0,   lost >= 0

The work rows follow from the others, since contacts never add energy; they let one linear program
refute many modes at once. Rows and columns are divided by sizes taken from each body, so that
tolerances mean the same in any units and for a light body beside a heavy one.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import sparse

from wrench import friction
from wrench.assemble import Assembly, Indices
from wrench.friction import Law
from wrench.scene import Scene
from wrench.vectors import Array

Level = Literal["kinematic", "quasistatic", "dynamic"]

STILL = 1e-9  # [of the speeds that meet at a contact] a slower relative motion is round-off


@dataclass(frozen=True, eq=False)
class Problem:
    assembly: Assembly
    level: Level
    laws: tuple[Law, ...]
    equations: sparse.csr_array
    column_units: Array  # SI value of each dimensionless unknown
    row_units: Array
    starts: list[int]  # (contacts + 1,) the column where each contact's block begins
    forces: Indices  # the columns of f, in the order of the assembly's rows
    motions: Indices  # the columns of u
    sections: dict[str, slice]  # the rows of each kind

    @property
    def twists(self) -> slice:
        return slice(0, self.starts[0])

    @property
    def losses(self) -> slice:
        return slice(self.starts[-1], -1)

    @property
    def size(self) -> int:
        return len(self.column_units)

    def block(self, contact: int) -> slice:
        return slice(self.starts[contact], self.starts[contact + 1])

    @cached_property
    def transposed(self) -> sparse.csr_array:
        return self.equations.T.tocsr()

    @cached_property
    def magnitudes(self) -> sparse.csr_array:
        return abs(self.equations)

    def only(self, section: str) -> "Problem":
        """The same problem with all other rows emptied: motion alone, or balance alone."""
        kept = np.zeros(self.equations.shape[0])
        kept[self.sections[section]] = 1.0
        equations = (sparse.diags_array(kept) @ self.equations).tocsr()
        equations.eliminate_zeros()
        return replace(self, equations=equations)

    def twists_si(self, x: Array) -> Array:
        """Shape (free bodies, dof): velocities, or at the dynamic level accelerations."""
        return (x * self.column_units)[self.twists].reshape(self.assembly.load.shape)

    def complete(self, twists: Array, forces: Array) -> Array:
        """The x that has these twists and row forces, given in SI units."""
        x = np.zeros(self.size)
        x[self.twists], x[self.forces], x[-1] = twists.ravel(), forces, 1.0
        x /= self.column_units
        rows = self.equations @ x
        x[self.motions], x[self.losses] = rows[self.sections["motion"]], rows[self.sections["work"]]
        return x


def closing(assembly: Assembly) -> list[int]:
    """The contacts whose bodies are moving into each other."""
    approach = -assembly.velocity[assembly.starts[:-1]]
    return [int(i) for i in np.flatnonzero(approach > STILL * assembly.speed)]


def pose(assembly: Assembly, level: Level, work: bool = True) -> Problem:
    """State one level. `work=False` leaves out the work rows, which only speed up a search."""
    scene = assembly.scene
    (bodies, dof), rows = assembly.load.shape, len(assembly.drive)
    laws = tuple(_law(assembly, i, level) for i in range(len(scene.contacts)))
    dynamic = level == "dynamic"
    load = assembly.load - assembly.gyroscopic if dynamic else assembly.load
    drive = assembly.bias if dynamic else assembly.drive
    if level == "kinematic":
        load = np.zeros_like(load)

    nz, counts = bodies * dof, np.diff(assembly.starts)
    owner = np.repeat(np.arange(len(counts)), counts)
    forces = nz + assembly.starts[owner] + np.arange(rows)
    motions = forces + counts[owner]
    slot = {body: k for k, body in enumerate(scene.free)}
    touching = [[slot[i] for i in (c.a, c.b) if i in slot] for c in scene.contacts]
    group = _groups(bodies, touching)
    # Friction that is already sliding can do work on accelerations, so such a group has no row.
    exempt = {
        group[pair[0]]
        for pair, law in zip(touching, laws, strict=True)
        if law.relaxed.force == "edge"
    }
    groups = sorted(set(group) - exempt) if work and level != "kinematic" else []
    tau = nz + 2 * rows + len(groups)

    j_row, j_column, j_value = assembly.jacobian
    every_z, every_row = np.arange(nz), np.arange(rows)
    entries = [
        (j_column, forces[j_row], j_value),
        (every_z, np.full(nz, tau), load.ravel()),
        (nz + j_row, j_column, j_value),
        (nz + every_row, np.full(rows, tau), drive),
        (nz + every_row, motions, np.full(rows, -1.0)),
    ]
    if dynamic:
        k, i, j = np.nonzero(assembly.masses)
        entries.append((k * dof + i, k * dof + j, -assembly.masses[k, i, j]))
    number = {g: k for k, g in enumerate(groups)}
    work_row = np.array([number.get(g, -1) for g in group], dtype=np.intp)
    of_z = np.repeat(work_row, dof)
    of_row = work_row[np.array([pair[0] for pair in touching], dtype=np.intp)[owner]]
    first, every_group = nz + rows, np.arange(len(groups))
    entries += [
        (first + of_z[of_z >= 0], every_z[of_z >= 0], load.ravel()[of_z >= 0]),
        (first + of_row[of_row >= 0], forces[of_row >= 0], -drive[of_row >= 0]),
        (first + every_group, nz + 2 * rows + every_group, np.full(len(groups), -1.0)),
    ]

    rate, force = _sizes(assembly, drive, dynamic)
    lever = np.where(np.array(scene.axes) < 3, 1.0, assembly.reach[:, None])
    power = np.zeros(len(groups))
    np.maximum.at(power, work_row[work_row >= 0], rate * force[work_row >= 0])
    column_units = np.ones(tau + 1)
    column_units[:nz] = (rate / lever).ravel()
    column_units[forces] = np.array([force[pair].min() for pair in touching])[owner]
    column_units[motions] = rate
    column_units[nz + 2 * rows : tau] = power
    row_units = np.concatenate([(force[:, None] * lever).ravel(), np.full(rows, rate), power])

    row, column, value = (np.concatenate(part) for part in zip(*entries, strict=True))
    value = value * column_units[column] / row_units[row]
    kept = value != 0
    equations = sparse.csr_array(
        (value[kept], (row[kept], column[kept])), shape=(len(row_units), tau + 1)
    )
    sections = {
        "balance": slice(0, nz),
        "motion": slice(nz, first),
        "work": slice(first, len(row_units)),
    }
    starts = (nz + 2 * assembly.starts).tolist()
    return Problem(
        assembly, level, laws, equations, column_units, row_units, starts, forces, motions, sections
    )


def _law(assembly: Assembly, index: int, level: Level) -> Law:
    material = assembly.scene.contacts[index].material
    static, kinetic = material.friction.static, material.friction.kinetic
    normal, *slip = assembly.velocity[assembly.rows(index)].tolist()
    if level == "kinematic":
        return friction.resting(len(slip), 0.0, 0.0)
    if level == "quasistatic":
        return friction.resting(len(slip), static, kinetic)
    noise, speed = STILL * assembly.speed[index], float(np.linalg.norm(slip))
    if normal > noise:
        return friction.separating(len(slip))
    if speed > noise:
        return friction.sliding(tuple(x / speed for x in slip), kinetic)
    mu = kinetic if material.slipping else static
    return friction.resting(len(slip), mu, mu)


def _sizes(assembly: Assembly, drive: Array, dynamic: bool) -> tuple[float, Array]:
    """A typical speed (or acceleration) of the scene, and a typical force on each free body."""
    scene, force = assembly.scene, assembly.load_size.copy()
    rate = float(np.abs(drive).max(initial=0.0))
    if dynamic:
        mass = assembly.masses[:, 0, 0]
        force += np.abs(assembly.gyroscopic).max(axis=1) / assembly.reach
        # Velocity products may cancel to round-off, so their size comes from their terms.
        rate = max(rate, float(force.sum() / mass.sum()), _velocity_product_size(assembly, scene))
        return rate or 1.0, np.maximum(force, mass * (rate or 1.0))
    for index, contact in enumerate(scene.contacts):
        for body in (contact.a, contact.b):
            if scene.bodies[body].kind == "driven":
                speed = assembly.state.bodies[body].velocity_at(assembly.points[index])
                turning = np.abs(assembly.state.bodies[body].angular_velocity).max()
                rate = max(rate, *np.abs(speed), STILL**0.5 * turning * assembly.reach.min())
    force[force == 0] = force[force > 0].min(initial=np.inf) if force.any() else 1.0
    return rate or 1.0, force


def _velocity_product_size(assembly: Assembly, scene: Scene) -> float:
    spins = [float(np.abs(body.angular_velocity).max()) for body in assembly.state.bodies]
    pairs = zip(scene.contacts, assembly.speed, strict=True)
    return math.sqrt(STILL) * max((max(spins[c.a], spins[c.b]) * v for c, v in pairs), default=0.0)


def _groups(bodies: int, touching: list[list[int]]) -> list[int]:
    """For each free body, the first body of the group that it is linked to by contacts."""
    leader = list(range(bodies))

    def find(body: int) -> int:
        while leader[body] != body:
            leader[body] = body = leader[leader[body]]
        return body

    for pair in touching:
        low, high = sorted((find(pair[0]), find(pair[-1])))
        leader[high] = low
    return [find(body) for body in range(bodies)]
