"""Input past each stated limit, and the cost of ten times the usual size, as whole commands."""

import tempfile
from pathlib import Path

from unit import MODES, whole_process

BODY = '[[body]]\nname = "a"\nmass = 1\n'
TOUCH = '[[contact]]\nbetween = ["a", "world"]\npoint = [0, 0]\nnormal = [0, 1]\n'
ROW = "{},0.02,0,0,-1,0,0,0.5\n{},-0.02,0,0,1,0,0,0.5\n{},0,0.02,0,0,-1,0,0.5\n"
CAPS = ("sh", "-c", 'ulimit -t 10 && ulimit -d 500000 && exec "$@"', "sh")  # [s] of CPU, [kB]
HEADING = "grasp,x,y,z,nx,ny,nz,mu\n"


def balls(count):
    """In a row on a floor, not touching each other."""
    ball = '[[body]]\nname = "b{0}"\nmass = 1\nshape = {{ circle = 0.4 }}\nposition = [{0}, 0.4]\n'
    floor = '[[body]]\nname = "floor"\nkind = "fixed"\nshape = { plane = [0, 1] }\n'
    return "friction = 0.5\n" + floor + "".join(map(ball.format, range(count)))


def polygon(count):
    """A parabola's cap."""
    corners = ", ".join(f"[{k / count}, {(k / count) ** 2}]" for k in range(count))
    return f"{BODY}shape = {{ polygon = [{corners}] }}\n"


def grasps(count):
    return HEADING + "".join(ROW.format(k, k, k) for k in range(count))


REFUSED = {
    "a file of 11 MB": ("analyze", "#" * 11_000_000),
    "2,001 bodies": ("analyze", balls(2_001)),
    "10,001 contacts": ("analyze", BODY + TOUCH * 10_001),
    "10,001 loads": ("analyze", BODY + '[[load]]\nbody = "a"\nforce = [1, 0]\n' * 10_001),
    "100,001 vertices": ("analyze", polygon(100_001)),
    "a long expression": ("analyze", f'friction = "{"1+" * 10**6}1"\n{BODY}'),
    "a tower of powers": ("analyze", f'friction = "9**9**9**9"\n{BODY}'),
    "deep brackets": ("analyze", "title = " + "[" * 10**6),
    "a grasp of 1,002 contacts": ("grasp", HEADING + ROW.format(1, 1, 1) * 334),
}
SCALED = {
    "separate bodies": ("analyze", balls, 100),
    "vertices": ("analyze", polygon, 5_000),
    "grasps": ("screen", grasps, 2_000),
}


def run(command, text, caps=()):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / ("case.toml" if command == "analyze" else "list.csv")
        file.write_text(text)
        options = ("--output", Path(folder) / "out.csv") if command == "screen" else ()
        cpu, _, peak, output = whole_process(*caps, MODES, command, file, *options, "--json")
    return f"{cpu:.1f} s, {peak:.0f} MB", output if '"error"' in output[:300] else ""


if __name__ == "__main__":
    for name, (command, text) in REFUSED.items():
        cost, refusal = run(command, text, CAPS)
        print(f"{name}: {cost}: {' '.join(refusal.split())[:200] or 'NOT REFUSED'}", flush=True)
    for name, (command, make, count) in SCALED.items():
        for size in (count, 10 * count):
            cost, refusal = run(command, make(size))
            print(f"{size:,} {name}: {cost}{', REFUSED' * bool(refusal)}", flush=True)
