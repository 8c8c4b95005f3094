"""An independent planar solver: its own matrices, and one scipy LP for every mode.

It reads case documents with stated contacts and plain numbers, and shares no code with the product.
"""

import itertools
import math

import numpy as np
from scipy.optimize import linprog


def perp(r):
    return np.array([-r[1], r[0]])


def turned(r, angle):
    return r * math.cos(angle) + perp(r) * math.sin(angle)


def _bodies(document):
    bodies = {body["name"]: body for body in document["body"]}
    return bodies | {"world": {"name": "world", "kind": "fixed", "position": [0, 0]}}


def relative_velocity(document, contact, t=0.0):
    """(u_n, u_t) at the contact after every body has coasted for the time t."""
    bodies = [_bodies(document)[name] for name in contact["between"]]
    point, normal = np.array(contact["point"], float), np.array(contact["normal"], float)
    normal /= np.linalg.norm(normal)
    radii = contact.get("radii", [0, math.inf])
    moved = []
    for body, radius, side in zip(bodies, radii, (1, -1), strict=True):
        com, v = np.array(body["position"], float), np.array(body.get("velocity", [0, 0]), float)
        w = body.get("angular_velocity", 0.0)
        centre = point + side * normal * (radius if math.isfinite(radius) else 0)
        moved.append((com + v * t, v, w, com + v * t + turned(centre - com, w * t)))
    (_, _, w_a, centre_a), (_, _, w_b, centre_b) = moved
    if math.isinf(radii[0]):
        normal = turned(normal, w_a * t)
        point = centre_b + radii[1] * normal
    else:
        between = (centre_a - centre_b) * np.sign(sum(radii))
        normal = turned(normal, w_b * t) if math.isinf(radii[1]) else between / np.hypot(*between)
        point = centre_a - radii[0] * normal
    a, b = (v + w * perp(point - com) for com, v, w, _ in moved)
    return np.array([normal @ (a - b), -perp(normal) @ (a - b)])


def matrices(document):
    """Mass, load, Jacobian, and the velocity and acceleration that driven bodies add."""
    bodies = _bodies(document)
    free = [name for name, body in bodies.items() if body.get("kind", "free") == "free"]
    mass = np.array([[bodies[n]["mass"]] * 2 + [bodies[n]["inertia"]] for n in free]).ravel()
    load = mass * np.tile([*document.get("gravity", [0, -9.81]), 0], len(free))
    for extra in document.get("load", []):
        at, arm = (
            3 * free.index(extra["body"]),
            np.subtract(extra["point"], bodies[extra["body"]]["position"]),
        )
        load[at : at + 3] += [*extra["force"], perp(arm) @ extra["force"] + extra.get("torque", 0)]
    rows = 2 * len(document["contact"])
    jacobian, drive, push = np.zeros((rows, len(mass))), np.zeros(rows), np.zeros(rows)
    for i, contact in enumerate(document["contact"]):
        normal = np.array(contact["normal"]) / np.linalg.norm(contact["normal"])
        for name, sign in zip(contact["between"], (1, -1), strict=True):
            body = bodies[name]
            arm = np.subtract(contact["point"], body["position"])
            block = sign * np.array([[*d, perp(arm) @ d] for d in (normal, -perp(normal))])
            if name in free:
                jacobian[2 * i : 2 * i + 2, 3 * free.index(name) :][:, :3] = block
                continue
            for total, key in ((drive, "velocity"), (push, "acceleration")):
                total[2 * i : 2 * i + 2] += block @ [
                    *body.get(key, [0, 0]),
                    body.get(f"angular_{key}", 0),
                ]
    return mass, load, jacobian, drive, push


def brute_modes(document, level):
    """The set of feasible modes; None for an impact."""
    mass, load, jacobian, drive, push = matrices(document)
    contacts, nz, dynamic = document["contact"], len(mass), level == "dynamic"
    size = nz + 2 * len(contacts) + 2  # z, (N, T) each, the margin, and a constant 1
    eye = np.eye(size)
    now = [relative_velocity(document, c) * dynamic for c in contacts]
    if any(u[0] < -1e-9 for u in now):
        return None
    if dynamic:
        rates = [
            (relative_velocity(document, c, 1e-5) - relative_velocity(document, c, -1e-5)) / 2e-5
            for c in contacts
        ]
        drive = np.round(np.ravel(rates), 9) + push
    motion = jacobian @ eye[:nz] + np.outer(drive, eye[-1])
    balance = jacobian.T @ eye[nz:-2] + np.outer(load, eye[-1]) - dynamic * mass[:, None] * eye[:nz]

    choices = []
    for i, (contact, (opening, slip)) in enumerate(zip(contacts, now, strict=True)):
        n, t, u_n, u_t, margin = (
            eye[nz + 2 * i],
            eye[nz + 2 * i + 1],
            *motion[2 * i : 2 * i + 2],
            eye[-2],
        )
        static, kinetic = contact["friction"]["static"], contact["friction"]["kinetic"]
        own = {"B": ([n, t], [] if opening > 1e-9 else [u_n - margin])}  # (zero, not negative)
        if opening <= 1e-9 and abs(slip) > 1e-9:
            own["Sr" if slip > 0 else "Sl"] = ([u_n, t + np.sign(slip) * kinetic * n], [n])
        elif opening <= 1e-9:
            mu = static if dynamic else kinetic
            own["R"] = ([u_n, u_t], [n, static * n - t, static * n + t])
            own["Sr"] = ([u_n, t + mu * n], [n, u_t - margin])
            own["Sl"] = ([u_n, t - mu * n], [n, -u_t - margin])
        choices.append(list(own.items()))
    found = set()
    for mode in itertools.product(*choices):
        zero = np.array([*balance, *(row for _, (rows, _) in mode for row in rows)])
        positive = np.array([eye[-1], *(row for _, (_, rows) in mode for row in rows)])
        bounds = [(None, None)] * (size - 2) + [(0, 1), (1, 1)]
        best = linprog(
            -eye[-2], -positive, np.zeros(len(positive)), zero, np.zeros(len(zero)), bounds
        )
        if best.status == 0 and best.x[-2] > 1e-7:
            found.add("".join(label for label, _ in mode))
    return found
