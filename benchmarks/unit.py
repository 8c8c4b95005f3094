"""The yardstick of every benchmark, and timers. Times are CPU times, so other load matters less."""

import os
import subprocess
import sys
import time

import numpy as np
from scipy.optimize import linprog


def cpu_time(job, repeats=5):
    """The median over `repeats` calls, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return float(np.median(times))


def linprog_unit():
    """Seconds for one small scipy.optimize.linprog call: 9 rows, 24 columns."""
    random = np.random.default_rng(0)
    rows = random.normal(size=(9, 24))
    load = rows @ random.uniform(size=24)
    return cpu_time(lambda: [linprog(np.ones(24), A_eq=rows, b_eq=load) for _ in range(40)]) / 40


# A child starts with its parent's peak memory on its books, so a small go-between starts it.
_GO_BETWEEN = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stderr=subprocess.DEVNULL)
wall, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, wall, used.ru_maxrss, file=sys.stderr)
"""


def whole_process(*command):
    """CPU seconds, wall seconds, peak megabytes and the output of a command."""
    done = subprocess.run(
        [sys.executable, "-c", _GO_BETWEEN, *map(str, command)], capture_output=True, text=True
    )
    cpu, wall, peak = map(float, done.stderr.split())
    return cpu, wall, peak / (2**20 if sys.platform == "darwin" else 2**10), done.stdout


MODES = os.path.join(os.path.dirname(sys.executable), "modes")
