"""Reasons not to say HOLDS of a grasp whose forces balance at the start."""

from modes.case.expressions import Expression
from modes.case.joints import Formula
from modes.case.table import Varying
from wrench.scene import Scene


def changing(scene: Scene) -> str | None:
    """The check is of one instant."""
    loads = [part for load in scene.loads for part in (load.force, load.torque)]
    efforts = [joint.effort.value for joint in scene.joints if isinstance(joint.effort, Formula)]
    if any(isinstance(load, Varying) for load in loads) or any(
        isinstance(effort, Expression) and "t" in effort.names for effort in efforts
    ):
        return (
            "it holds at t = 0, but a load or an effort changes with time. "
            "State its worst value, or use modes simulate"
        )
    return None
