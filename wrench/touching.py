"""What contact detection finds between two bodies, in any dimension."""

from dataclasses import dataclass, field

from wrench.vectors import Vec, mul

NEAR = 100  # [tolerances] a gap smaller than this is probably a slip of the pen


@dataclass(frozen=True)
class Touch:
    """A point where body A touches body B."""

    point: Vec
    normal: Vec  # pushes A
    radii: tuple[float, float]  # of curvature of A and B

    def reversed(self) -> "Touch":
        return Touch(self.point, mul(-1.0, self.normal), (self.radii[1], self.radii[0]))


@dataclass
class Meeting:
    touches: list[Touch] = field(default_factory=list)
    overlap: Vec | None = None  # a point where the bodies overlap by more than the tolerance
    gap: float | None = None  # [m] the narrowest gap that is just too wide to touch
    doubts: list[tuple[str, Vec]] = field(default_factory=list)  # choices made, and where


def in_order(touches: list[Touch], tolerance: float, axis: int = 0) -> list[Touch]:
    """Sorted by x, then y, then z, with ties within the tolerance; last by the normal."""
    if axis == 3 or len(touches) < 2:
        return sorted(touches, key=lambda touch: [round(x, 6) for x in touch.normal])
    runs: list[list[Touch]] = []
    for touch in sorted(touches, key=lambda touch: touch.point[axis]):
        if not runs or touch.point[axis] - runs[-1][0].point[axis] > tolerance:
            runs.append([])
        runs[-1].append(touch)
    return [touch for run in runs for touch in in_order(run, tolerance, axis + 1)]
