"""The cost of Painlevé's map in linprog calls, its gain from a second core, and its memory.

Run it on an idle machine: python benchmarks/sweep.py
"""

import time

from unit import MODES, cpu_time, linprog_unit, whole_process

import modes
from modes.sweeping.sweep import sweep


def painleve(count, **options):
    vary = {"theta": ("5 deg", "89 deg", count), "mu": (0, 4, count)}
    return sweep(modes.load("painleve"), vary, **options)


def wall_time(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def main():
    painleve(5)
    for name, options in (("100 x 100 map", {}), ("with its borders traced", {"borders": True})):
        before = linprog_unit()
        seconds = cpu_time(lambda options=options: painleve(100, **options), repeats=1)
        unit = (before + linprog_unit()) / 2
        print(f"{name}: {seconds:.1f} s of CPU, {seconds / unit:,.0f} linprog calls")

    one = wall_time(lambda: painleve(100))
    cold, warm = (wall_time(lambda: painleve(100, jobs=2)) for _ in range(2))
    print(f"two cores: {one / warm:.2f} times as fast; {one / cold:.2f} with the workers' start")

    for count in (40, 127):
        vary = ["--vary", f"theta=5deg:89deg:{count}", "--vary", f"mu=0:4:{count}"]
        _, _, peak, _ = whole_process(MODES, "sweep", "painleve", *vary, "--json")
        print(f"{count**2:,} points, printed as JSON: {peak:.0f} MB at most")


if __name__ == "__main__":
    main()
