"""Every mode of a planar scene, in integer arithmetic: no round-off and no tolerance."""

import math
from fractions import Fraction

import numpy as np

ZERO, NOT_NEGATIVE, POSITIVE, NEGATIVE = (0, 0), (0, math.inf), (1, math.inf), (-math.inf, -1)
FREE = (-math.inf, math.inf)


class Forms:
    """Homogeneous linear forms, and whether some point gives each of them a wanted sign.

    This is the simplex method on bounded variables with Bland's rule. The tableau gives the basic
    forms in terms of the others, as integers over one denominator.
    """

    def __init__(self, rows):
        whole = [
            [int(x * scale) for x in row]
            for row in rows
            for scale in [math.lcm(*(x.denominator for x in row))]
        ]
        self.table, self.denominator = np.array(whole, object), 1
        count, size = self.table.shape
        self.basic, self.others = list(range(count)), list(range(count, count + size))
        self.values = np.zeros(size, object)  # of the others

    def possible(self, signs):
        for j, form in enumerate(self.others):
            low, high = signs.get(form, FREE)
            self.values[j] = min(max(self.values[j], low), high)
        while True:
            totals, broken = self.table @ self.values, []
            for i, form in enumerate(self.basic):
                low, high = signs.get(form, FREE)
                if low != -math.inf and totals[i] < low * self.denominator:
                    broken.append((form, i, 1, low))
                elif high != math.inf and totals[i] > high * self.denominator:
                    broken.append((form, i, -1, high))
            if not broken:
                return True
            _, i, way, bound = min(broken)
            movable = [
                (form, j)
                for j, (form, slope) in enumerate(zip(self.others, self.table[i], strict=True))
                if slope and self.values[j] != signs.get(form, FREE)[slope * way > 0]
            ]
            if not movable:
                return False
            self._pivot(i, min(movable)[1], bound)

    def _pivot(self, i, j, value):
        row, column, pivot = self.table[i], self.table[:, j], self.table[i, j]
        table = (self.table * pivot - np.outer(column, row)) // self.denominator
        table[i], table[:, j] = -row, column
        table[i, j] = self.denominator
        self.table, self.denominator = table if pivot > 0 else -table, abs(pivot)
        self.basic[i], self.others[j], self.values[j] = self.others[j], self.basic[i], value


def exact_modes(mechanics, level):
    """The set of feasible modes of `Mechanics` in fractions; None for an impact."""
    dynamic, nz = level == "dynamic", mechanics.size
    blocks = mechanics.contacts + mechanics.joints
    if dynamic and any(block.now[0] < 0 for block in mechanics.contacts):
        return None
    unit = np.eye(nz + 2 * len(blocks) + 1, dtype=int).astype(object)  # z, forces, and a constant
    rows = []

    def form(row):
        rows.append(row)
        return len(rows) - 1

    load = mechanics.load - dynamic * mechanics.gyroscopic
    pushes = np.vstack([block.jacobian for block in blocks]).T
    balance = np.c_[np.diag(mechanics.mass * -int(dynamic)), pushes, load]
    always = {form(row): ZERO for row in balance} | {form(unit[-1]): POSITIVE}
    choices = []
    for k, block in enumerate(blocks):
        motion = np.zeros((2, len(unit)), object)
        motion[:, :nz], motion[:, -1] = block.jacobian, block.bias if dynamic else block.drive
        u_n, u_t = map(form, motion)
        if k >= len(mechanics.contacts):
            always |= {u_n: ZERO, u_t: ZERO}
            continue
        normal, friction = unit[nz + 2 * k : nz + 2 * k + 2]
        opening, slip = block.now * int(dynamic)
        static, kinetic = (block.table["friction"][key] for key in ("static", "kinetic"))
        mu = static if dynamic and not slip else kinetic
        n, right, left = map(form, (normal, mu * normal + friction, mu * normal - friction))
        cone = (
            [right, left]
            if mu == static
            else [form(static * normal + s * friction) for s in (1, -1)]
        )
        always |= dict.fromkeys([n, *cone], NOT_NEGATIVE)
        if opening:
            choices.append({"B": {n: ZERO}})
            continue
        always[u_n] = NOT_NEGATIVE
        labels = {"B": {n: ZERO, u_n: POSITIVE}}
        if slip:
            labels["Sr" if slip > 0 else "Sl"] = {u_n: ZERO, right if slip > 0 else left: ZERO}
        else:
            labels["R"] = {u_n: ZERO, u_t: ZERO}
            labels["Sr"] = {u_n: ZERO, u_t: POSITIVE, right: ZERO}
            labels["Sl"] = {u_n: ZERO, u_t: NEGATIVE, left: ZERO}
        choices.append(labels)
    return set(_labellings(Forms(rows), always, choices))


def _labellings(forms, signs, choices):
    """A labelling is dropped as soon as its first labels are impossible."""
    if not choices:
        yield ""
        return
    for label, more in choices[0].items():
        if forms.possible(signs | more):
            yield from (label + rest for rest in _labellings(forms, signs | more, choices[1:]))


def solved(matrix, values, guess):
    """A z with matrix z = values, as `guess` where it is free, and whether it is the only one.

    None if there is none.
    """
    table = np.vectorize(Fraction, [object])(np.c_[matrix, values - matrix @ guess])
    pivots = {}
    for i, row in enumerate(table):
        j = next((j for j, x in enumerate(row) if x), None)
        if j == len(guess):
            return None
        if j is not None:
            pivots[j], row = i, row / row[j]
            table -= np.outer(table[:, j], row)
            table[i] = row
    z = guess.copy()
    for j, i in pivots.items():
        z[j] += table[i, -1]
    return z, len(pivots) == len(guess)
