"""Checks a plan's JSON against its case file, with none of the planner's code.

It knows boxes, polygons and planes that are not rotated in the file.
"""

import itertools
import math

import numpy as np
import shapely
from scipy.spatial.transform import Rotation


def pad(vector):
    return np.r_[vector, np.zeros(3 - len(vector))]


def pose_of(step):
    if "quat" in step:
        return pad(step["position"]), Rotation.from_quat(np.roll(step["quat"], -1))
    return pad(step["position"]), Rotation.from_rotvec([0, 0, step["angle"]])


def distance(shape, point):
    """Signed, from a shape in its own frame."""
    if "plane" in shape:
        return point @ pad(shape["plane"])
    if "box" in shape:
        beyond = np.abs(point[: len(shape["box"])]) - np.array(shape["box"]) / 2
        return np.linalg.norm(np.maximum(beyond, 0)) + min(beyond.max(), 0)
    polygon, at = shapely.Polygon(shape["polygon"]), shapely.Point(point[:2])
    return polygon.exterior.distance(at) * (-1 if polygon.contains(at) else 1)


def outline(shape):
    """Points along its edges."""
    if "plane" in shape:
        return []
    if "box" in shape:
        corners = [pad(c) for c in itertools.product(*[(-x / 2, x / 2) for x in shape["box"]])]
        edges = [(a, b) for a, b in itertools.combinations(corners, 2) if (a != b).sum() == 1]
    else:
        corners = list(map(pad, shape["polygon"]))
        edges = zip(corners, corners[1:] + corners[:1], strict=True)
    return [point for a, b in edges for point in np.linspace(a, b, 9)]


def check(document, plan, max_force):
    body, *obstacles = document["body"]
    shape, fingers, steps = body["shape"], document["plan"]["fingers"], plan["steps"]
    size = np.linalg.norm(np.ptp(outline(shape), axis=0))
    slack, weight, radius = 3e-4 * size, 9.81 * body["mass"], fingers["radius"]
    flat, above = len(steps[0]["position"]) == 2, document.get("view") == "top"
    own = (
        pad(shapely.Polygon(shape["polygon"]).centroid.coords[0])
        if "polygon" in shape
        else np.zeros(3)
    )
    places = {one["name"]: (one["shape"], pad(one.get("position", []))) for one in obstacles}
    assert np.allclose(pad(steps[0]["position"]), pad(body.get("position", [])), atol=slack)

    def from_obstacles(point, names=places):
        return min((distance(places[n][0], point - places[n][1]) for n in names), default=math.inf)

    for step, after in zip(steps, [*steps[1:], steps[-1]], strict=True):
        (origin, turn), (next_origin, next_turn) = pose_of(step), pose_of(after)
        assert np.linalg.norm(next_origin - origin) <= size / 4
        assert (next_turn * turn.inv()).magnitude() <= math.radians(10)
        assert step["mode"] == "".join(contact["label"] for contact in step["contacts"])

        def from_body(point, origin=origin, turn=turn):
            return distance(shape, turn.inv().apply(point - origin))

        assert min(from_obstacles(origin + turn.apply(p)) for p in outline(shape)) > -slack
        assert all(from_body(at + p) > -slack for s, at in places.values() for p in outline(s))
        centres = [pad(centre) for centre in step["fingers"]]
        assert len(centres) == fingers["count"]
        assert all(min(from_obstacles(c), from_body(c) + slack) >= radius for c in centres)
        assert all(math.dist(a, b) >= 2 * radius for a, b in itertools.combinations(centres, 2))

        total, moment = pad([] if above else [0, -weight] if flat else [0, 0, -weight]), np.zeros(3)
        for contact in step["contacts"]:
            point, normal, force = (pad(contact[key]) for key in ("point", "normal", "force"))
            total = total + force
            moment += np.cross(point - origin - turn.apply(own), force)
            moment += [
                0,
                0,
                contact.get("torque", 0),
            ]
            other, label = contact["between"][1], contact["label"]
            moved = next_origin + (next_turn * turn.inv()).apply(point - origin) - point
            if not normal.any():
                assert np.linalg.norm(force) <= document["table_friction"] * weight * (1 + 1e-9)
                continue
            assert abs(from_body(point)) < slack
            if other.startswith("finger"):
                mu, k = fingers["friction"], int(other[-1]) - 1
                assert np.allclose(point - radius * normal, centres[k], atol=slack)
                assert np.linalg.norm(force) <= max_force and label == "R"
            else:
                mu = document["friction"]
                assert abs(from_obstacles(point, [other])) < slack
            push = force @ normal
            friction, slip = force - push * normal, moved - (moved @ normal) * normal
            assert push >= -1e-9 * weight
            if label == "B":
                assert not force.any()
            elif label == "R":
                assert np.linalg.norm(friction) <= (1 - step["margin"]) * mu * push + 1e-7 * weight
                assert other.startswith("finger") or not push or np.linalg.norm(moved) < 5 * slack
            else:
                assert abs(np.linalg.norm(friction) - mu * push) < 1e-7 * weight
                if np.linalg.norm(slip) > 10 * slack:
                    assert friction @ slip <= -0.9 * np.linalg.norm(friction) * np.linalg.norm(slip)
        assert (
            np.linalg.norm(total) < 1e-6 * weight and np.linalg.norm(moment) < 1e-6 * weight * size
        )
