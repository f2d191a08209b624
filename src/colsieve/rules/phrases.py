"""Clauses that several rules' sentences share."""

from colsieve.wording import count, percent


def rows_hold(part: int, rows: int, missing: bool = False, limit: float | None = None) -> str:
    """As in "99.6% of 2,930 rows hold one value" and "all 6 rows are missing"."""
    if rows == 1:
        return "its only row is missing" if missing else "its only row holds one value"
    share = "all" if part == rows else f"{percent(part, rows, limit)} of"
    return f"{share} {count(rows, 'row')} {'are missing' if missing else 'hold one value'}"


def one_value(present: int, rows: int) -> str:
    """For a column with at most one value apart from missing cells."""
    if present in (0, rows):
        return rows_hold(rows, rows, missing=present == 0)
    return f"it has one value, in {present:,} of {count(rows, 'row')}; the rest are missing"
