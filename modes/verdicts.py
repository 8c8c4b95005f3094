"""The rules that turn sets of modes into verdicts, for the analysis and the proof checker alike."""

from modes.results import Hold, Verdict
from wrench.scene import Scene, State


def in_motion(scene: Scene, state: State) -> bool:
    """Whether a free body has a velocity or a driven one accelerates."""
    return any(state.bodies[i].moving for i in scene.free) or not all(
        body.drive.steady for body in scene.bodies
    )


def verdict_of(count: int) -> Verdict:
    return "infeasible" if count == 0 else "unique" if count == 1 else "ambiguous"


def hold_verdict(equilibrium: bool | None, dynamic: list[bool] | None) -> Hold | None:
    """`dynamic` says of every dynamic mode whether it is all-R; None if they are not all known."""
    if equilibrium is None:
        return None
    # On a turning carrier the bodies can balance their loads and still be flung off.
    if not equilibrium or (dynamic and not any(dynamic)):
        return "must_move"
    return "must_hold" if dynamic == [True] else "can_hold"
