"""The compliant simulator beside MuJoCo: time, and error against the closed form.

    python benchmarks/motion.py

MuJoCo has elliptic cones and 10 no-slip iterations, and otherwise its defaults. Both are timed from
a loaded model to the final state, compiled code warm, without trajectories.
"""

import math
import tracemalloc

import mujoco
import numpy as np
from unit import cpu_time

import modes
from modes import simulate

G = 9.81


def block(number, sides, position, **more):
    return modes.Body(name=f"b{number}", shape={"box": sides}, position=position, mass=1, **more)


def incline(slope, mu, until):
    """A slab on a slope, in the slope's axes."""
    gravity = [G * math.sin(slope), 0.0, -G * math.cos(slope)]
    travel = max(0.0, gravity[0] + mu * gravity[2]) * until**2 / 2
    return [block(0, [0.2, 0.2, 0.1], [0, 0, 0.05])], mu, gravity, until, [travel, 0, 0.05]


def bowling(mu=0.21, radius=0.11, speed=8.5, spin=20.0, until=1.5):
    velocity, slip = np.array([speed, 0, 0]), np.array([speed, spin * radius, 0])
    rolls = np.linalg.norm(slip) / (3.5 * mu * G)
    end = velocity * until - 2 / 7 * slip * (until - rolls / 2) + [0, 0, radius]
    ball = modes.Body(
        name="ball",
        shape={"sphere": radius},
        position=[0, 0, radius],
        mass=7,
        velocity=[speed, 0, 0],
        angular_velocity=[spin, 0, 0],
    )
    return [ball], mu, [0, 0, -G], until, end


def tower(count=10):
    blocks = [block(i, [0.1] * 3, [0, 0, 0.05 + 0.1 * i]) for i in range(count)]
    return blocks, 0.5, [0, 0, -G], 2.0, blocks[-1]["position"]


def ours(bodies, mu, gravity, until):
    floor = modes.Body(name="floor", kind="fixed", shape={"plane": [0, 0, 1]})
    case = modes.Case(friction=mu, gravity=gravity, body=[*bodies, floor])
    return lambda: (
        simulate(case, model="compliant", until=until, samples=2)
        .final.bodies[bodies[-1]["name"]]
        .position
    )


def theirs(bodies, mu, gravity, until):
    def words(values):
        return " ".join(map(str, values))

    def geom(shape):
        if "box" in shape:
            return f'type="box" size="{words(x / 2 for x in shape["box"])}"'
        return f'type="sphere" size="{shape["sphere"]}"'

    parts = "".join(
        f'<body pos="{words(b["position"])}"><freejoint/>'
        f'<geom {geom(b["shape"])} mass="{b["mass"]}"/></body>'
        for b in bodies
    )
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><option cone="elliptic" noslip_iterations="10" gravity="{words(gravity)}"/>'
        f'<default><geom friction="{mu} 0 0"/></default>'
        f'<worldbody><geom type="plane" size="0 0 1"/>{parts}</worldbody></mujoco>'
    )
    data, last = mujoco.MjData(model), bodies[-1]

    def run():
        mujoco.mj_resetData(model, data)
        data.qvel[-6:] = [*last.get("velocity", [0] * 3), *last.get("angular_velocity", [0] * 3)]
        mujoco.mj_step(model, data, round(until / model.opt.timestep))
        return data.qpos[-7:-4].copy()

    return run


def main():
    scenes = {
        "incline, sticks, 5 s": incline(math.radians(20), 0.6, 5.0),
        "incline, slides, 2 s": incline(math.radians(20), 0.3, 2.0),
        "bowling, 1.5 s": bowling(),
        "tower of 10, 2 s": tower(),
    }
    print(f"{'':22}{'modes':>20}{'MuJoCo ' + mujoco.__version__:>20}{'time':>8}")
    print(f"{'scene':22}" + f"{'ms':>9}{'error, m':>11}" * 2 + f"{'ratio':>8}")
    for name, (*scene, exact) in scenes.items():
        row, times = f"{name:22}", []
        for run in (ours(*scene), theirs(*scene)):
            error = np.linalg.norm(np.subtract(run(), exact))
            times.append(cpu_time(run, 9))
            row += f"{1e3 * times[-1]:9.1f}{error:11.1e}"
        print(f"{row}{times[0] / times[1]:8.1f}")
    for until in (2.0, 20.0, 200.0):
        run = ours(*bowling(until=until)[:-1])
        tracemalloc.start()
        run()
        print(
            f"bowling for {until:3.0f} s: peak memory {tracemalloc.get_traced_memory()[1] >> 10} kB"
        )
        tracemalloc.stop()


if __name__ == "__main__":
    main()
