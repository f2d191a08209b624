"""A column rule, tried at many thresholds. Every count comes from running the rule itself."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from colsieve.arrays import Floats, Integers
from colsieve.engine.judge import named_scope
from colsieve.errors import ColsieveError
from colsieve.names import NameIndex
from colsieve.plan.frames import make_frame
from colsieve.profiling.summaries import NeedsDataError, Summaries
from colsieve.rules import Rule, Variance, in_running_order
from colsieve.rules.settings import steady
from colsieve.wording import count, number, quoted, series, setting


class Axis(NamedTuple):
    setting: str
    measure: str  # what the setting is compared with
    label: str
    is_log: bool
    lowest: float = 0


AXES = {
    "constant": Axis("tolerance", "range", "range", True),
    "missing": Axis("threshold", "missing_share", "missing share", False),
    "variance": Axis("threshold", "variance", "variance", True),
    "quasi_constant": Axis("share", "largest_share", "share of one value", False, 0.5),
    "near_zero_variance": Axis("freq_cut", "frequency_ratio", "frequency ratio", True, 1),
}
_SCALED = {
    "minmax": AXES["variance"]._replace(measure="scaled_variance", label="variance / range²"),
    "mean": AXES["variance"]._replace(measure="relative_variance", label="variance / mean²"),
}
USUAL_VARIANCE = 0.01
_STEPS = (1, 1.5, 2, 3, 5, 7)
_DECADES = -12, 12
_NEAR_FACTOR, _NEAR_SHARE = 1.5, 0.02


def axis_of(rule: Rule) -> Axis:
    return _SCALED.get(getattr(rule, "scale", None) or "", AXES[rule.code])


class Sweep:
    """How many columns one rule drops at each threshold. Get one from `Profile.sweep`.

    Attributes
    ----------
    rule : Rule
    threshold : float
        The rule's own, around which `borderline` is found.
    thresholds : list of float
        Ascending.
    counts : list of int
        How many columns go at each of them.
    borderline : list of names
        Those whose verdict would change if `threshold` were 1.5 times larger or smaller, or for
        a share, 0.02 either way.
    widest_gap : (float, float) or None
        The neighbouring values that lie furthest apart, among those that the rule measures. Every
        threshold between them gives the same result.
    """

    def __init__(
        self,
        summaries: Summaries,
        measured: dict[str, Floats],
        rule: Rule | type[Rule],
        thresholds: Iterable[float] | float | None,
    ) -> None:
        self.rule = _column_rule(rule)
        self.axis, self._summaries = axis_of(self.rule), summaries
        self.threshold: float = getattr(self.rule, self.axis.setting)
        self._scope = named_scope(self.rule, NameIndex(summaries.names))
        values = measured[self.axis.measure]
        if thresholds is None:
            self.thresholds = list(filter(self._is_decided, self._grid(values)))
        else:
            thresholds = thresholds if isinstance(thresholds, Iterable) else [thresholds]
            self.thresholds = sorted(
                getattr(self._at(one), self.axis.setting) for one in thresholds
            )
        dropped = [self.positions_at(threshold) for threshold in self.thresholds]
        self.counts = [len(positions) for positions in dropped]
        below, above = [self.positions_at(side) for side in self._sides()]
        self.borderline = self._names(np.setxor1d(below, above))
        if self.axis.is_log:  # where only these have a place, or for the ratio, any bearing
            swept = values[np.setxor1d(dropped[0], dropped[-1])] if dropped else values[:0]
            swept = swept[swept > 0]
        else:
            swept = values if self._scope is None else values[self._scope]
            swept = swept[swept >= swept[swept < self.axis.lowest].max(initial=0)]
        self.widest_gap = self._widest_gap(swept)

    def dropped(self, threshold: float) -> list[Hashable]:
        """The columns that go at any threshold."""
        return self._names(self.positions_at(threshold))

    def positions_at(self, threshold: float) -> Integers:
        return self._summaries.dropped_by(self._at(threshold), self._scope)

    def to_frame(self, library: str | None = None) -> Any:
        """One row to a threshold. `library` is as for `Plan.to_frame`."""
        columns: dict[str, list[Any]] = {"threshold": self.thresholds, "dropped": self.counts}
        return make_frame(columns, {"threshold": float, "dropped": int}, library)

    def __repr__(self) -> str:
        total = count(int(self._summaries.examined.sum()), "column")
        lines = [f"{self.rule!r} drops {len(self.positions_at(self.threshold)):,} of {total}", ""]
        steps = [
            n for n in range(len(self.counts)) if n == 0 or self.counts[n] != self.counts[n - 1]
        ]
        lines.append(f"{self.axis.setting:>12}  dropped")
        for step in steps[:: 1 + len(steps) // 16]:
            lines.append(f"{setting(self.thresholds[step]):>12}  {self.counts[step]:>7,}")
        lines.append("")
        near = series([quoted(name) for name in self.borderline]) if self.borderline else "none"
        lines.append(f"Borderline at {setting(self.threshold)}: {near}")
        if self.widest_gap:
            low, high = map(number, self.widest_gap)
            lines.append(f"Widest gap: the same columns go anywhere between {low} and {high}")
        return "\n".join(lines)

    def _at(self, threshold: float) -> Rule:
        changes: dict[str, Any] = {self.axis.setting: threshold}
        return replace(self.rule, **changes)

    def _names(self, positions: Integers) -> list[Hashable]:
        return [self._summaries.names[position] for position in positions.tolist()]

    def _is_decided(self, threshold: float) -> bool:
        try:
            if self._summaries.capped.any():
                self.positions_at(threshold)
        except NeedsDataError:
            return False
        return True

    def _grid(self, values: Floats) -> list[float]:
        lowest = self.axis.lowest
        grid = [hundredth / 100 for hundredth in range(101)] + [0.995, 0.999]
        if self.axis.is_log:
            sizes = np.log10(
                np.append(values[(values > 0) & (values < np.inf)], self.threshold or 1)
            )
            first, last = np.clip([sizes.min() - 0.2, sizes.max() + 0.2], *_DECADES)
            decades = range(math.floor(first), math.ceil(last))
            grid = [float(f"{step}e{power}") for power in decades for step in _STEPS]
            grid = [one for one in grid if first <= math.log10(one) <= last]
        return sorted({lowest, self.threshold, *(one for one in grid if one > lowest)})

    def _sides(self) -> list[float]:
        if self.axis.is_log:
            return [
                max(self.axis.lowest, self.threshold / _NEAR_FACTOR),
                self.threshold * _NEAR_FACTOR,
            ]
        below = steady(max(self.threshold - _NEAR_SHARE, self.threshold / 2))
        below = below if self._is_decided(below) else self.threshold
        return [below, steady(min(1, self.threshold + _NEAR_SHARE))]

    def _widest_gap(self, values: Floats) -> tuple[float, float] | None:
        values = np.unique([steady(value) for value in values[values < np.inf].tolist()])
        if len(values) < 2:
            return None
        widest = int(np.argmax(np.diff(np.log(values) if self.axis.is_log else values)))
        return float(values[widest]), float(values[widest + 1])


def _column_rule(rule: Rule | type[Rule]) -> Rule:
    if getattr(rule, "code", None) not in AXES:
        name = rule.__name__ if isinstance(rule, type) else repr(rule)
        raise ColsieveError(
            f"A profile cannot sweep {name}. Choose a rule that judges each column by itself: "
            "Constant, Missing, Variance, QuasiConstant or NearZeroVariance."
        )
    if isinstance(rule, type):
        return Variance(USUAL_VARIANCE) if rule is Variance else rule()
    return in_running_order([rule])[0]
