"""What rigid bodies in frictional contact will do. The names here are the whole public API."""

from modes.analysis import analyze
from modes.case.case import Case
from modes.case.schema import Body, Contact, Joint, Load
from modes.case.source import load
from modes.errors import CaseError, ModesError
from modes.kinematic import kinematics
from modes.proof.verify import verify
from modes.reasons.explain import explain
from modes.results import Analysis, Explanation, Kinematics, Verification

__all__ = [
    "Analysis",
    "Body",
    "Case",
    "CaseError",
    "Contact",
    "Explanation",
    "Joint",
    "Kinematics",
    "Load",
    "ModesError",
    "Verification",
    "analyze",
    "explain",
    "kinematics",
    "load",
    "verify",
]
