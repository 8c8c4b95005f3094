"""A scene as the arrays of records that the compiled code reads."""

import numpy as np

from dynamics import laws
from dynamics.records import BODY, CONTACT, LOAD, TIE, Records
from wrench.scene import Scene, State
from wrench.vectors import Array, Vec, sub

THINNEST = 1e-8  # [of the largest] the least principal moment of a jointed body


def bodies(scene: Scene, start: State, origin: Vec) -> Records:
    records = np.zeros(len(scene.bodies), BODY)
    jointed = {i for joint in scene.joints for i in (joint.child, joint.parent)}
    for i, (record, body) in enumerate(zip(records, scene.bodies, strict=True)):
        record["start"] = sub(start.bodies[i].position, origin)
        if body.kind == "free" and body.inertia is not None:
            record["free"], record["mass"], record["acceleration"] = 1, body.mass, scene.gravity
            record["inertia"] = body.inertia.ravel()
            # Nothing spins a thin rod about its own axis, unless a joint does.
            moments, axes = np.linalg.eigh(body.inertia)
            if i in jointed:
                moments = np.maximum(moments, THINNEST * moments[-1])
            moments[moments <= 1e-12 * moments[-1]] = np.inf
            record["inverse"] = (axes / moments @ axes.T).ravel()
        else:
            record["acceleration"] = body.drive.acceleration(start.time)
            record["angular_acceleration"] = body.drive.angular_acceleration(start.time)
    return records


def contacts(scene: Scene, stiffness: Array, damping: Array, own_laws: bool) -> Records:
    records = np.zeros(len(scene.contacts), CONTACT)
    records["stiffness"], records["damping"], records["shear_damping"] = stiffness, damping, damping
    for i, c in enumerate(scene.contacts):
        record: Records = records[i]
        friction, tip = c.material.friction, c.material.fingertip
        record["a"], record["b"], record["weight"] = c.a, c.b, c.weight or 0.0
        record["surface_a"], record["surface_b"] = tuple(c.surface_a), tuple(c.surface_b)
        record["static"], record["kinetic"] = friction.static, friction.kinetic
        record["spin_radius"] = tip.spin_radius(1.0) if tip else c.material.spin_radius
        record["spin_power"] = tip.gamma if tip else 0.0
        if own_laws and friction.law != "coulomb":
            record["law"] = laws.NAMES.index(friction.law)
            for key in ("stribeck_speed", "sigma0", "sigma1", "sigma2"):
                record[key] = getattr(friction, key) or 0.0
            if friction.law == "dahl":
                record["static"] = friction.kinetic
    return records


def loads(scene: Scene, time: float) -> Records:
    return np.array([(x.body, x.force(time), x.torque(time), x.point) for x in scene.loads], LOAD)


def ties(scene: Scene) -> tuple[Records, Records]:
    """The coordinates that joints hold, and the free one of each joint that has just one."""
    held = [(joint, tie) for joint in scene.joints for tie in joint.ties]
    free = [(joint, joint.axes[0]) for joint in scene.joints if len(joint.axes) == 1]
    first, second = (
        np.array([(j.child, j.parent, *tie, 0.0, 0.0, 0.0, 0.0) for j, tie in rows], TIE)
        for rows in (held, free)
    )
    return first, second
