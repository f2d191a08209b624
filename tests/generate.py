"""Seeded random tables and rules, crowded around the thresholds."""

import datetime as dt
import random
from decimal import Decimal
from math import inf

import colsieve as cs

# Each gives the value for a small whole number.
FLOATS = [float, lambda n: n / 10, lambda n: 1e9 + n / 8, lambda n: n * 1e-200, lambda n: n * 1e200]
FAMILIES = {
    "small": [lambda n: n % 100],
    "bits": [lambda n: n % 2 == 1],
    "integers": [int, lambda n: 10**18 + n, lambda n: -n],
    "floats": [*FLOATS, lambda n: inf if n == 1 else float(n)],
    "mixed": [
        *(int, float, str, lambda n: n % 2 == 1, lambda n: 2**62 + n),
        lambda n: Decimal(n) / 10,
        lambda n: dt.datetime(2020, 1, 1) + dt.timedelta(hours=n),
        lambda n: [n, 1],
    ],
}


def pattern(chance, rows):
    """Small whole numbers, shaped so as to defeat or just allow an early exit."""
    rare = min(rows, chance.choice([1, rows // 20, rows // 20 + 1, rows // 10, rows // 2]))
    spread = chance.choice([1, 3, rows // 10 + 1, rows])
    return chance.choice(
        [
            lambda: [chance.randrange(3)] * rows,
            lambda: [0] * (rows - 1) + [1],
            lambda: [1] + [0] * (rows - 1),
            lambda: [0] * (rows - rare) + [chance.randint(1, spread) for _ in range(rare)],
            lambda: [chance.randint(1, spread) for _ in range(rare)] + [2] * (rows - rare),
            lambda: [chance.randint(0, spread) for _ in range(rows)],
            lambda: sorted(chance.randint(0, spread) for _ in range(rows)),
        ]
    )()


def table(seed, rows=None, width=None):
    chance = random.Random(seed)
    rows = rows or chance.choice([1, 2, 20, 100, 100, 340, 1400])
    family = list(FAMILIES)[seed % len(FAMILIES)]
    gaps = family not in ("small", "bits")
    patterns, columns = [], []
    for _ in range(width or chance.choice([3, 8, 20])):
        cells = pattern(chance, rows)
        if gaps and chance.random() < 0.3:
            absent = set(chance.sample(range(rows), int(rows * chance.choice([0.05, 0.4, 0.96]))))
            cells = [None if row in absent else cell for row, cell in enumerate(cells)]
        spell = chance.choice(FAMILIES[family])
        if patterns and chance.random() < 0.35:
            cells, earlier = chance.choice(patterns)
            spell = chance.choice([spell, earlier, earlier])
            if chance.random() < 0.3:
                cells = [*cells[:-1], 7]
        patterns.append((cells, spell))
        columns.append([None if cell is None else spell(cell) for cell in cells])
    return columns


def rules(seed):
    chance = random.Random(-seed)
    pick = chance.choice
    every = [
        cs.Constant(pick([False, True]), pick([0, 0, 0.1, 1])),
        cs.Missing(pick([0, 0.05, 0.4, 0.95, 1])),
        cs.Variance(
            pick([0, 0.01, 0.0475, 0.09, 2]), pick([None, None, "minmax", "mean"]), pick([0, 1])
        ),
        cs.QuasiConstant(pick([0.01, 0.5, 0.9, 0.95, 1])),
        cs.NearZeroVariance(pick([1, 2.5, 19]), pick([0, 10, 10, 100])),
        cs.Duplicate(),
    ]
    return [[rule] for rule in [*every, cs.Duplicate(relabelled=True)]] + [chance.sample(every, 4)]
