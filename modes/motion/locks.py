"""When friction in the joints jams a compliant run."""

import numpy as np

from dynamics.simulator import Simulator
from modes.motion.log import Stop
from modes.text import listing

FAST = 10.0  # [of the speed at which the springs vibrate] a faster axis is really sliding
WOUND = 200.0  # [loads] friction beyond this, against a drive, would break something


class LockWatch:
    """A joint that locks at rest holds. One that locks at speed, or against a drive, jams."""

    def __init__(self, simulator: Simulator) -> None:
        self._locked = np.zeros(len(simulator.rubs), bool)
        self._eased = 0.0  # [s] when no drive was last winding a locked joint up

    def check(self, simulator: Simulator, patience: float) -> None:
        """Raises `Stop` at a jam. A drive may strain a joint for `patience` seconds."""
        rubs, scene = simulator.rubs, simulator.scene
        locked, before = rubs["locked"] > 0, self._locked
        self._locked = locked
        if not (simulator.jammed or locked.any()):
            self._eased = simulator.time
            return
        strain = (np.abs(rubs["friction"]) / rubs["typical"])[: len(scene.rubbing)]
        names = listing([scene.rubbing[i].name for i in np.flatnonzero(strain >= strain.max() / 9)])
        fast = np.abs(rubs["v"] * rubs["arm"]) > FAST * simulator.scales.speed
        if simulator.jammed or (locked & ~before & fast).any():
            raise Stop(
                "jam",
                f"friction in {names} raises the very load that causes it, so no finite force "
                "lets the motion go on",
            )
        if not (scene.driven and strain.max() > WOUND):
            self._eased = simulator.time
        elif simulator.time - self._eased > patience:
            raise Stop("jam", f"friction locks {names} against the drive")
