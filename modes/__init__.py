"""What rigid bodies in frictional contact will do. The names here are the whole public API."""

import importlib
from typing import TYPE_CHECKING, Any

from modes.analysis import analyze
from modes.case.case import Case
from modes.case.schema import Body, Contact, Joint, Load
from modes.case.source import load
from modes.errors import CaseError, ModesError
from modes.kinematic import kinematics
from modes.proof.verify import verify
from modes.reasons.explain import explain
from modes.results import Analysis, Explanation, Kinematics, Verification

if TYPE_CHECKING:
    from modes.grasping.batch import Screening, screen
    from modes.grasping.check import grasp
    from modes.grasping.lists.single import load_contacts
    from modes.grasping.results import Grasp
    from modes.grasping.tip import FingertipFit, fingertip
    from modes.motion.ground import ground_contact
    from modes.motion.results import Simulation
    from modes.motion.simulate import simulate
    from modes.page.report import Report, report
    from modes.planning.cones import pushing
    from modes.planning.plan import plan
    from modes.planning.results import Plan, Pushing
    from modes.plotting import plot
    from modes.sweeping.results import Sweep
    from modes.sweeping.sweep import sweep

# These are imported on first use, so that an analysis does not wait for them.
_HOMES = {
    "Screening": "modes.grasping.batch",
    "screen": "modes.grasping.batch",
    "grasp": "modes.grasping.check",
    "load_contacts": "modes.grasping.lists.single",
    "Grasp": "modes.grasping.results",
    "FingertipFit": "modes.grasping.tip",
    "fingertip": "modes.grasping.tip",
    "ground_contact": "modes.motion.ground",
    "Pushing": "modes.planning.results",
    "pushing": "modes.planning.cones",
    "Plan": "modes.planning.results",
    "plan": "modes.planning.plan",
    "Simulation": "modes.motion.results",
    "simulate": "modes.motion.simulate",
    "Report": "modes.page.report",
    "report": "modes.page.report",
    "plot": "modes.plotting",
    "Sweep": "modes.sweeping.results",
    "sweep": "modes.sweeping.sweep",
}

__all__ = [
    "Analysis",
    "Body",
    "Case",
    "CaseError",
    "Contact",
    "Explanation",
    "FingertipFit",
    "Grasp",
    "Joint",
    "Kinematics",
    "Load",
    "ModesError",
    "Plan",
    "Pushing",
    "Report",
    "Screening",
    "Simulation",
    "Sweep",
    "Verification",
    "analyze",
    "explain",
    "fingertip",
    "grasp",
    "ground_contact",
    "kinematics",
    "load",
    "load_contacts",
    "plan",
    "plot",
    "pushing",
    "report",
    "screen",
    "simulate",
    "sweep",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'modes' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
