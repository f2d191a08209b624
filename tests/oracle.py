"""The rules in plain Python and exact arithmetic. It shares no code with colsieve."""

import math
from collections import Counter
from decimal import Decimal
from fractions import Fraction

TIE = 1 + Fraction(1, 10**9)


def is_number(cell):
    return isinstance(cell, int | float | Decimal)


def value_of(cell):
    if cell is None or cell != cell:
        return None
    if isinstance(cell, list):
        return tuple(map(value_of, cell))
    return cell  # Python's numbers compare exactly, whatever their types


def present(column):
    return [cell for cell in column if cell is not None]


def typed(setting):
    return Fraction(str(setting))


def variance(column, ddof=0, scale=None):
    counts = Counter(present(column))
    total = counts.total()
    if total <= ddof:
        return None
    if len(counts) == 1:
        return 0
    if math.inf in counts or -math.inf in counts:
        return math.inf
    counts = {Fraction(cell): times for cell, times in counts.items()}
    mean = sum(cell * times for cell, times in counts.items()) / total
    squares = sum((cell - mean) ** 2 * times for cell, times in counts.items())
    unit = {None: 1, "mean": mean, "minmax": max(counts) - min(counts)}[scale]
    return squares / (total - ddof) / unit**2 if unit else math.inf


def constant(rule, column, numeric):
    values = set(present(column))
    flat = len(values) <= 1
    if not flat and numeric and not values & {math.inf, -math.inf}:
        flat = Fraction(max(values)) - Fraction(min(values)) <= typed(rule.tolerance) * TIE
    return flat and (rule.ignore_missing or None not in column or not values)


def missing(rule, column, numeric):
    return Fraction(column.count(None), len(column)) > typed(rule.threshold)


def low_variance(rule, column, numeric):
    if not numeric:
        return False
    found = variance(column, rule.ddof, rule.scale)
    return found is None or found <= typed(rule.threshold) * TIE


def quasi_constant(rule, column, numeric):
    return Fraction(max(Counter(column).values()), len(column)) >= typed(rule.share)


def near_zero_variance(rule, column, numeric):
    counts = sorted(Counter(present(column)).values(), reverse=True)
    return len(counts) <= 1 or (
        Fraction(counts[0], counts[1]) > typed(rule.freq_cut)
        and Fraction(100 * len(counts), len(column)) <= typed(rule.unique_cut)
    )


COLUMN_RULES = {
    "constant": constant,
    "missing": missing,
    "variance": low_variance,
    "quasi_constant": quasi_constant,
    "near_zero_variance": near_zero_variance,
}


def verdicts(columns, rules, keep=()):
    """For each dropped position, the rule's code and the partner's position."""
    columns = [[value_of(cell) for cell in column] for column in columns]
    dropped = {}
    for code, test in COLUMN_RULES.items():
        for rule in (rule for rule in rules if rule.code == code):
            for position, column in enumerate(columns):
                numeric = all(map(is_number, present(column)))
                if position not in dropped and position not in keep and test(rule, column, numeric):
                    dropped[position] = (code, None)
    if any(rule.code == "duplicate" for rule in rules):
        standing = sorted(keep)
        for position, column in enumerate(columns):
            if position not in dropped and position not in keep:
                twins = [other for other in standing if columns[other] == column]
                if twins:
                    dropped[position] = ("duplicate", twins[0])
                else:
                    standing.append(position)
    return dropped
