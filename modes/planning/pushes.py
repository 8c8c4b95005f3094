"""Pushes by one finger on a table: each keeps one twist, and three of them join any two poses."""

import math
from typing import NamedTuple

import numpy as np

from modes.planning.grips import LEVELS, Hand
from modes.planning.moves import Aim
from wrench.pushing import pushed_twists
from wrench.scene import BodyState
from wrench.vectors import Array, lift, rotate, sub, turn_between, unrotate

TRIPLES = 1500
LONGEST = 4.0  # [of the body's size] of one push
SHORTEST = 0.003


class Push(NamedTuple):
    site: int
    twist: Array  # all of it, in the body's axes


class Pusher:
    def __init__(self, hand: Hand, random: np.random.Generator) -> None:
        self.hand, self.world, self.random, patch = hand, hand.world, random, hand.task.patch
        assert patch is not None
        self.sites = np.repeat(np.flatnonzero(hand.sites.sharp == 0), 5)
        points = hand.sites.points[self.sites, :2]
        normals = -hand.sites.normals[self.sites, :2] @ (1, 1j)
        tilts = random.uniform(-1, 1, len(normals)) * math.atan(
            LEVELS[1] * hand.task.friction.static
        )
        forces = normals * np.exp(1j * tilts)
        centre, radius = (
            patch.surface_a.centre[:2],
            max(patch.material.spin_radius, 1e-3 * self.world.size),
        )
        twists = pushed_twists(points, np.column_stack([forces.real, forces.imag]), centre, radius)
        twists[:, 2] *= self.world.lever
        self.twists = twists / np.linalg.norm(twists, axis=1)[:, None]
        # Pushed from behind its centre, a body turns ever faster away from an error, as a trailer.
        behind = -(((points - centre) @ (1, 1j)) * forces.conj()).real
        self.growth = behind / (radius**2 + np.sum((points - centre) ** 2, axis=1))

    def aim(self, pose: BodyState, push: Push) -> Aim:
        rates = (rotate(pose.rotation, part) for part in self.world.rates(push.twist))
        return Aim("screw", self.world.twist(*rates))

    def _seen(self, pose: BodyState, target: BodyState) -> tuple[complex, float]:
        x, y, _ = unrotate(pose.rotation, lift(sub(target.position, pose.position)))
        return complex(x, y), turn_between(pose.rotation, target.rotation)[2]

    def _arcs(self, which: np.ndarray, lengths: Array) -> tuple[np.ndarray, Array]:
        """Where each push ends, seen from its start, and how far it turns."""
        twists = self.twists[which]
        turns = twists[..., 2] * lengths / self.world.lever
        chords = lengths * np.sinc(turns / math.tau) * np.exp(0.5j * turns)
        return (twists[..., 0] + 1j * twists[..., 1]) * chords, turns

    def nearest(self, pose: BodyState, target: BodyState, clear: Array) -> list[Push]:
        """The one push, of many, that ends nearest to the target."""
        if not len(usable := np.flatnonzero(clear[self.sites])):
            return []
        place, angle = self._seen(pose, target)
        which = self.random.choice(usable, 300)
        lengths = self.random.uniform(0.1, 1.5, len(which)) * self.world.size
        ends, turns = self._arcs(which, lengths)
        best = np.argmin(np.abs(ends - place) + 0.5 * self.world.lever * np.abs(turns - angle))
        return [Push(int(self.sites[which[best]]), self.twists[which[best]] * lengths[best])]

    def joining(self, pose: BodyState, target: BodyState, count: int) -> list[list[Push]]:
        """Triples of pushes that end exactly at the target; those that magnify errors least."""
        if not len(self.sites):
            return []
        world, (place, angle) = self.world, self._seen(pose, target)
        which = self.random.integers(len(self.sites), size=(TRIPLES, 3))
        lengths = np.full(which.shape, max(0.05 * world.size, world.distance(pose, target) / 3))
        velocities, spins = (
            self.twists[which, 0] + 1j * self.twists[which, 1],
            self.twists[which, 2],
        )
        for _ in range(12):
            shifts, turns = self._arcs(which, lengths)
            turned = np.cumsum(turns, axis=1)
            reached = np.cumsum(shifts * np.exp(1j * (turned - turns)), axis=1)
            gap = place - reached[:, -1]
            errors = np.column_stack([gap.real, gap.imag, world.lever * (angle - turned[:, -1])])
            rates = velocities * np.exp(1j * turned) + 1j * spins / world.lever * (
                reached[:, -1:] - reached
            )
            slopes = np.stack([rates.real, rates.imag, spins], axis=1)
            slopes[np.abs(np.linalg.det(slopes)) < 1e-9] = np.eye(3)
            steps = np.linalg.solve(slopes, errors[..., None])[..., 0]
            steps *= np.minimum(
                1.0, world.size / (np.abs(steps).max(axis=1, keepdims=True) + 1e-300)
            )
            lengths = lengths + steps
        exact = np.abs(errors).max(axis=1) < 1e-9 * world.size
        exact &= ((lengths > SHORTEST * world.size) & (lengths < LONGEST * world.size)).all(axis=1)
        growth = np.cumsum((self.growth[which] * lengths)[:, ::-1], axis=1).max(axis=1)
        costs = np.maximum(growth, 0.0) + lengths.sum(axis=1) / world.size
        best = np.flatnonzero(exact)[np.argsort(costs[exact])[:count]]
        return [
            [
                Push(int(self.sites[k]), self.twists[k] * length)
                for k, length in zip(which[i], lengths[i], strict=True)
            ]
            for i in best
        ]
