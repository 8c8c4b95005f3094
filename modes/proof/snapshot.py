"""A scene at one instant, as a case with stated contacts and plain numbers only."""

import math
from typing import Any

from wrench.assemble import Assembly
from wrench.scene import Body, BodyState
from wrench.surfaces import FLAT, Surface
from wrench.vectors import Vec


def snapshot(title: str, assembly: Assembly) -> dict[str, Any]:
    scene, state, d = assembly.scene, assembly.state, assembly.scene.dimension
    names = [body.name for body in scene.bodies]
    contacts = [
        {
            "name": contact.name,
            "between": [names[contact.a], names[contact.b]],
            "point": list(point[:d]),
            "normal": list(normal[:d]),
            "radii": [_radius(contact.surface_a), _radius(contact.surface_b)],
            "friction": {
                "static": contact.material.friction.static,
                "kinetic": contact.material.friction.kinetic,
            },
            "slipping": contact.material.slipping,
        }
        for contact, point, normal in zip(
            scene.contacts, assembly.contacts.points, assembly.normals, strict=True
        )
    ]
    loads = [
        {
            "body": names[load.body],
            "force": list(load.force(state.time)[:d]),
            "point": list(state.bodies[load.body].to_world(load.point)[:d]),
            "torque": _angular(load.torque(state.time), d),
        }
        for load in scene.loads
    ]
    bodies = zip(scene.bodies, state.bodies, strict=True)
    return {
        "title": title,
        "gravity": list(scene.gravity[:d]),
        "body": [_body(body, now, state.time, d) for body, now in bodies],
        "contact": contacts,
        "load": loads,
    }


def _radius(surface: Surface) -> float | str:
    return str(math.inf) if surface.kind == FLAT else surface.radius


def _angular(vector: Vec, dimension: int) -> float | list[float]:
    return vector[2] if dimension == 2 else list(vector)


def _body(body: Body, now: BodyState, time: float, d: int) -> dict[str, Any]:
    table: dict[str, Any] = {
        "name": body.name,
        "kind": body.kind,
        "position": list(now.position[:d]),
    }
    if body.kind != "fixed":
        table["velocity"] = list(now.velocity[:d])
        table["angular_velocity"] = _angular(now.angular_velocity, d)
    if body.kind == "driven":
        table["acceleration"] = list(body.drive.acceleration(time)[:d])
        table["angular_acceleration"] = _angular(body.drive.angular_acceleration(time), d)
    if body.kind == "free":
        table["mass"] = body.mass
        if body.inertia is not None and body.inertia.any():
            table["inertia"] = float(body.inertia[2, 2])
        elif body.inertia is not None:
            table["shape"] = {"circle": 0}
    return table
