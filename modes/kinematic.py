"""`kinematics`: the modes that some motion has, whatever the forces."""

from modes.budget import DEFAULT_BUDGET, Budget, Progress
from modes.case.case import Case
from modes.present import contact_points
from modes.results import Kinematics
from modes.search.tree import search
from wrench.assemble import assemble
from wrench.problem import pose


def kinematics(
    case: Case, *, budget: float = DEFAULT_BUDGET, progress: Progress | None = None
) -> Kinematics:
    """The modes of all velocities of the free bodies, given those of the driven ones."""
    assembly = assemble(case._scene, case._state)
    findings = search(pose(assembly, "kinematic"), Budget(budget, progress))
    warnings = list(case.warnings)
    if not findings.finished:
        warnings.append("the budget ran out, so there may be more modes; give a larger budget")
    elif findings.doubts:
        warnings.append("no solver could settle some modes, so there may be more")
    touches = {tuple(cell.label == "B" for cell in found.cells) for found in findings.modes}
    return Kinematics(
        case.title,
        tuple(warnings),
        contact_points(assembly),
        len(findings.modes),
        tuple(sorted(found.mode for found in findings.modes)),
        len(touches),
        findings.finished and not findings.doubts,
    )
