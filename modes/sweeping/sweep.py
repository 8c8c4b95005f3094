"""`sweep`: the verdict and the modes over a range of one parameter, or a grid of two."""

from collections.abc import Mapping, Sequence

from modes.analysis import first_level, needs_inertia
from modes.budget import DEFAULT_BUDGET, Budget, Progress
from modes.case.case import Case
from modes.errors import ModesError
from modes.results import RigidLevel
from modes.sweeping.point import Prober, Question
from modes.sweeping.ranges import Range, Span, read_ranges
from modes.sweeping.results import Points, Sweep
from modes.workers import workers

USUAL_COUNT = {1: 101, 2: 41}  # by the number of parameters


def sweep(
    case: Case,
    vary: Mapping[str, Span],
    *,
    level: RigidLevel | None = None,
    borders: bool = False,
    budget: float = DEFAULT_BUDGET,
    jobs: int = 1,
    dask: str | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """The verdict and the modes of the last rigid level that `analyze` runs, as parameters change.

    `vary` gives one or two parameters a range: `{"mu": (0.1, 1), "a": ("5 deg", "45 deg", 50)}`,
    where a third item is the number of samples. `borders` also traces the borders of a map between
    its points, for a sharp picture. `budget` is in seconds for each point. The work is shared among
    `jobs` processes, or on the Dask cluster at the address `dask`; the result is the same.
    """
    if not isinstance(vary, Mapping) or len(vary) not in USUAL_COUNT:
        raise ModesError(f"{case._source}: vary: give a range for one parameter or for two")
    first_level(case, level)
    Budget(budget)
    axes, doubts = read_ranges(case, vary, USUAL_COUNT[len(vary)])
    warnings = [*case.warnings, *doubts]
    if level is None and case._scene.without_inertia:
        warnings.append(f"only the quasistatic level can be run: {needs_inertia(case._scene)}")
    question = Question.of(case, [axis.name for axis in axes], level, budget)
    with workers(jobs=jobs, dask=dask) as team:
        prober = Prober(question, team, progress)
        if len(axes) == 1:
            return _line(case.title, axes[0], prober, warnings)
        return _map(case.title, axes, prober, warnings, borders)


def _line(title: str, axis: Range, prober: Prober, warnings: list[str]) -> Sweep:
    from modes.sweeping.line import intervals

    found, more = intervals(axis, prober)
    decided = not prober.spent and all(one.verdict != "undecided" for one in found)
    return Sweep(title, (*warnings, *more, *_noted([axis], prober)), (axis,), decided, tuple(found))


def _map(title: str, axes: list[Range], prober: Prober, warnings: list[str], sharp: bool) -> Sweep:
    from modes.sweeping.grid import Atlas, covers_a_cell

    atlas = Atlas(axes, prober)
    codes = atlas.grid()
    open_codes = [code for regime, code in atlas.codes.items() if regime.verdict == "undecided"]
    decided = not prober.spent and not any(covers_a_cell(codes, code) for code in open_codes)
    warnings += _noted(axes, prober)
    if open_codes and decided:
        count = sum(int((codes == code).sum()) for code in open_codes)
        warnings.append(f"undecided at {count:,} of the points, within round-off of a border")
    regions = atlas.sharp_regions(codes) if sharp else None
    points = Points(tuple(axes), codes, tuple(atlas.codes))
    return Sweep(title, tuple(warnings), tuple(axes), decided, None, points, regions)


def _noted(axes: Sequence[Range], prober: Prober) -> list[str]:
    warnings = []
    for invalid, (values, note) in sorted(prober.notes.items(), reverse=True):
        where = ", ".join(axis.text(value) for axis, value in zip(axes, values, strict=True))
        kind = "are invalid" if invalid else "give a warning"
        warnings.append(f"some values {kind}, such as {where}: {note}")
    if prober.spent:
        warnings.append(
            f"the search did not finish at {prober.spent:,} of the points; give a larger budget"
        )
    return warnings
