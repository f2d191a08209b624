"""The table that the benchmarks are stated on."""

import numpy as np


def warehouse(rows, columns, seed=0):
    """Column-major float64. Of every 20 columns: one constant, two rare flags, one copy of an
    earlier column, three flags, three counts and ten measurements."""
    random = np.random.default_rng(seed)
    table = np.empty((rows, columns), order="F")

    def constant(_):
        return random.integers(0, 5)

    def flag(rarest, commonest):
        return lambda _: random.random(rows) < random.uniform(rarest, commonest)

    def copy(position):
        return table[:, position - 10] if position > 10 else random.normal(size=rows)

    def counts(_):
        return random.integers(0, random.integers(3, 200), rows)

    def measurement(_):
        return random.normal(100 * random.normal(), 10 ** random.uniform(0, 3), rows)

    makers = [constant, *2 * [flag(0.001, 0.008)], copy, *3 * [flag(0.1, 0.9)]]
    makers += 3 * [counts] + 10 * [measurement]
    for position in range(columns):
        table[:, position] = makers[position % len(makers)](position)
    return table
