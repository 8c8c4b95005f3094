"""`explain`: whether one mode can happen, and why."""

from modes.analysis import first_level, needs_inertia
from modes.budget import DEFAULT_BUDGET, Budget
from modes.case.case import Case
from modes.errors import CaseError
from modes.labels import read_mode
from modes.reasons.critic import Critic
from modes.results import Explanation, RigidLevel
from wrench.assemble import assemble
from wrench.linkage import in_step
from wrench.problem import pose


def explain(
    case: Case, mode: str, *, level: RigidLevel | None = None, budget: float = DEFAULT_BUDGET
) -> Explanation:
    """Test one mode at a rigid level: by default the first that `analyze` runs."""
    level, time = first_level(case, level), Budget(budget)
    if level == "dynamic" and case._scene.without_inertia:
        raise CaseError(f"{case._source}: inertia: {needs_inertia(case._scene)}")
    assembly = assemble(case._scene, case._state)
    assembly = in_step(assembly) if level == "dynamic" else assembly
    labels = read_mode(mode, pose(assembly, "quasistatic"), case._source)
    row = Critic(pose(assembly, level), time).judge(labels, moments=True)
    warnings = case.warnings
    if level == "quasistatic" and row.feasible and set(labels) <= {"R"}:
        warnings += (
            "this shows only that the loads can be balanced; analyze says whether it holds",
        )
    return Explanation(case.title, warnings, level, row.mode, row.feasible, row.fails, row.reason)
