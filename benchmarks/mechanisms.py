"""The spatial slider-crank's 3 s start-up with LuGre friction, in small linprog calls."""

from unit import MODES, cpu_time, linprog_unit, whole_process

import modes

case = modes.load("rsup_startup")
result = modes.simulate(case)  # the first run may compile the simulator
unit = linprog_unit()
run = cpu_time(lambda: modes.simulate(case).samples, 3)
cpu, _, peak, _ = whole_process(MODES, "simulate", "rsup_startup", "--json")
print(f"one linprog call: {1e3 * unit:.2f} ms")
print(f"the run and its samples: {run:.2f} s, {run / unit:,.0f} calls")
print(f"the whole command: {cpu:.2f} s, {cpu / unit:,.0f} calls, {peak:.0f} MB")
print(f"energy error {result.energy.error:.1g} J, drift {result.drift:.1g} m")
