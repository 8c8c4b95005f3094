"""The equations of a case document with stated contacts, in whichever numbers it is written.

Fractions give exact equations. Bodies are unturned, with their frames at their centres of mass,
and normals are of unit length.
"""

import math
from dataclasses import dataclass

import numpy as np


def spun(w, r):
    """w × r. In the plane w has one component."""
    return w[0] * np.array([-r[1], r[0]]) if len(r) == 2 else np.cross(w, r)


def moment(r, f):
    return np.array([r[0] * f[1] - r[1] * f[0]]) if len(r) == 2 else np.cross(r, f)


@dataclass
class Block:
    """Rows along which two bodies move: u = jacobian z + drive, du/dt = jacobian dz/dt + bias."""

    table: dict
    axes: np.ndarray  # the force and torque of each row
    jacobian: np.ndarray
    drive: np.ndarray
    now: np.ndarray  # u at the stated velocities
    bias: np.ndarray


class Body:
    def __init__(self, table, dimension, kind):
        def vector(key, size):
            return np.array(table.get(key, [0] * size), kind).reshape(size)

        turns = 1 if dimension == 2 else 3
        self.table, self.x = table, vector("position", dimension)
        self.v, self.w = vector("velocity", dimension), vector("angular_velocity", turns)
        self.a = vector("acceleration", dimension)
        self.alpha = vector("angular_acceleration", turns)

    def velocity_at(self, point):
        return self.v + spun(self.w, point - self.x)


class Mechanics:
    def __init__(self, document, kind=float):
        """`kind` is the arrays' type: float, or object for fractions."""
        self.kind, self.dimension = kind, len(document["body"][0]["position"])
        tables = [*document["body"], {"name": "world", "kind": "fixed"}]
        self.bodies = {table["name"]: Body(table, self.dimension, kind) for table in tables}
        self.free = [table["name"] for table in tables if "kind" not in table]
        self.dof = 3 * (self.dimension - 1)
        self.size = self.dof * len(self.free)
        self.mass, self.load, self.gyroscopic = np.zeros((3, self.size), kind)
        above = document.get("view") == "top"
        for name in self.free:
            body, at = self.bodies[name], self.of(name)
            inertia = np.array(body.table["inertia"], kind).ravel()
            self.mass[at] = [*[body.table["mass"]] * self.dimension, *inertia]
            if not above:
                self.load[at][: self.dimension] = self.mass[at][0] * np.array(document["gravity"])
            if self.dimension == 3:
                self.gyroscopic[at][3:] = np.cross(body.w, inertia * body.w)
        for load in document["load"]:
            torque = np.array(load["torque"], kind).ravel()
            self.load[self.of(load["body"])] += [*load["force"], *torque]
        self.contacts = [self._contact(table) for table in document["contact"]]
        self.joints = [self._joint(table) for table in document.get("joint", [])]
        if above:
            self.contacts += [self._patch(name, document["gravity"]) for name in self.free]

    def of(self, name):
        first = self.dof * self.free.index(name)
        return slice(first, first + self.dof)

    def _contact(self, table):
        n = np.array(table["normal"], self.kind)
        if self.dimension == 2:
            return self._block(table, n, [[*n, 0], [n[1], -n[0], 0]])
        axes = [[*e, 0, 0, 0] for e in (n, *np.linalg.svd([n])[2][1:])]
        if table.get("torsion"):
            axes.append([0, 0, 0, *(n * table["torsion"] / table["friction"]["static"])])
        return self._block(table, n, axes)

    def _joint(self, table):
        x, y = table.get("axis", [1, 0])
        other = [0, 0, 1] if table["type"] == "prismatic" else [x, y, 0]
        return self._block(table, np.array([-y, x], self.kind), [[-y, x, 0], other])

    def _patch(self, name, gravity):
        """A body's friction on the table. Its first row, the normal, is out of the plane."""
        body = self.bodies[name].table
        table = {"between": [name, "world"], "point": body["position"]}
        table |= {"friction": body["table_friction"], "weight": gravity * body["mass"]}
        axes = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, body["table_patch"]["radius"]]]
        return self._block(table, np.zeros(2), axes)

    def _block(self, table, normal, axes):
        d, axes = self.dimension, np.array(axes, self.kind)
        a, b = (self.bodies[name] for name in table["between"])
        point = np.array(table["point"], self.kind)
        point_rate, normal_rate = _rates(a, b, point, normal, *table.get("radii", [0, math.inf]))
        jacobian = np.zeros((len(axes), self.size), self.kind)
        drive, relative, rate = np.zeros((3, self.dof), self.kind)
        for body, sign in ((a, 1), (b, -1)):
            arm, name = point - body.x, body.table["name"]
            twist = sign * np.r_[body.velocity_at(point), body.w]
            relative += twist
            swing = body.a + spun(body.alpha, arm) + spun(body.w, point_rate - body.v)
            rate += sign * np.r_[swing, body.alpha]
            if name in self.free:
                rows = [[*axis[:d], *(axis[d:] + moment(arm, axis[:d]))] for axis in axes]
                jacobian[:, self.of(name)] = sign * np.array(rows, self.kind)
            else:
                drive += twist
        bias = axes @ rate
        # The rows that follow the normal turn with it. The tangents' turning multiplies u_n = 0.
        bias[0] += normal_rate @ relative[:d]
        if d == 3 and len(axes) == 4:
            bias[3] += (axes[3, 3:] @ normal) * (normal_rate @ relative[3:])
        return Block(table, axes, jacobian, axes @ drive, axes @ relative, bias)


def _rates(a, b, point, normal, radius_a, radius_b):
    """How fast the contact point moves and the normal turns, between two spheres or flats."""
    if radius_a == math.inf:
        turning = spun(a.w, normal)
        return b.velocity_at(point - radius_b * normal) + radius_b * turning, turning
    centre = a.velocity_at(point + radius_a * normal)
    if radius_b == math.inf:
        turning = spun(b.w, normal)
    else:
        apart = centre - b.velocity_at(point - radius_b * normal)
        turning = (apart - (apart @ normal) * normal) / (radius_a + radius_b)
    return centre - radius_a * turning, turning
