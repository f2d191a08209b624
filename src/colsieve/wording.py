"""Numbers, names and lists as they appear in sentences."""

import io
from collections.abc import Hashable, Sequence
from typing import Any


def number(value: float, digits: int = 3) -> str:
    """Three significant digits, but whole numbers in full: 0.000657, 19.5, 2,929."""
    return f"{value:,.0f}" if 10**digits - 1 <= abs(value) < 1e12 else f"{value:.{digits}g}"


def setting(value: float) -> str:
    """A threshold as it was typed, less any noise from arithmetic."""
    return number(value, 12)


def beside(value: float, *limits: float) -> str:
    """`value`, with enough digits to show which side of each limit it is on."""
    for digits in range(3, 12):
        shown = float(f"{value:.{digits}g}")
        if all(
            (shown > limit, shown < limit) == (value > limit, value < limit) for limit in limits
        ):
            return number(value, digits)
    return setting(value)


def percent(part: int, whole: int, limit: float | None = None) -> str:
    """A share that is never rounded up to 100%, nor onto or across `limit`."""
    edges = [] if limit is None else [float(f"{100 * limit:.12g}")]
    return f"{beside(100 * part / whole, 100, *edges)}%"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def printable(name: Hashable) -> str:
    """Text with its control characters spelt out, so that a terminal shows and never obeys it."""
    text = str(name)
    if text.isprintable():
        return text or '""'
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def quoted(name: Hashable) -> str:
    """A name inside a sentence, where 0 and '0' must look different."""
    if type(name) is int:
        return f"column {name}"
    return repr(str(name)) if isinstance(name, str) else printable(name)


def series(items: Sequence[str], conjunction: str = "and", limit: int = 8) -> str:
    if len(items) > limit:
        items = [*items[: limit - 1], f"{len(items) - limit + 1:,} more"]
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else items[0]


def plain_text(renderable: Any) -> str:
    """What Rich would draw, with no colour and no wrapping, so that each line can be searched."""
    from rich.console import Console

    page = io.StringIO()
    Console(file=page, width=10_000, color_system=None, force_jupyter=False).print(renderable)
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())
