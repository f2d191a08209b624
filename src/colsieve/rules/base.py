"""The skeleton that every rule shares."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, ClassVar, NamedTuple

from colsieve.arrays import Integers, Record, Records
from colsieve.names import as_names
from colsieve.notes import Note
from colsieve.rules.settings import refusal
from colsieve.stats.evidence import Evidence

SELECTORS = ("numeric", "non-numeric")


class Drops(NamedTuple):
    """The columns that a rule drops, and for each a record from which it can explain why."""

    columns: Integers
    facts: Records | Sequence[Any]
    notes: Sequence[Note] = ()


class Finding(NamedTuple):
    reason: str
    value: float | None = None
    threshold: float | None = None
    partner: Hashable = None


@dataclass(frozen=True, repr=False)
class Rule(ABC):
    """A reason to drop a column.

    Parameters
    ----------
    columns : list of names, "numeric" or "non-numeric", optional
        The only columns that the rule looks at. By default, all of them.
    """

    code: ClassVar[str]
    title: ClassVar[str]  # what the columns it drops are, in a summary
    numeric_only: ClassVar[bool] = False
    judges_alone: ClassVar[bool] = True  # each column by itself; the target guard checks these
    has_one_partner: ClassVar[bool] = False  # that alone is the reason

    columns: Iterable[Hashable] | str | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if isinstance(self.columns, str):
            if self.columns not in SELECTORS:
                wanted = f"'numeric', 'non-numeric' or a list of names, such as [{self.columns!r}]"
                raise refusal(self, "columns", wanted)
        elif self.columns is not None:
            object.__setattr__(self, "columns", tuple(as_names(self.columns)))
        self.check()

    def __repr__(self) -> str:
        shown = []
        for setting in sorted(fields(self), key=lambda setting: bool(setting.kw_only)):
            value = getattr(self, setting.name)
            if setting.default is MISSING or value != setting.default:
                shown.append(f"{setting.name}={list(value) if type(value) is tuple else value!r}")
        return f"{type(self).__name__}({', '.join(shown)})"

    @property
    def lossless(self) -> bool:
        """Whether a model can never miss a column that this drops."""
        return False

    @property
    def keeps_text_too(self) -> bool:
        """Whether a column that is certain to stay as numbers would also stay as their text."""
        return False

    @property
    def needs_target(self) -> bool:
        return False

    @property
    def unmerged(self) -> str | None:
        """Why parts of the rows cannot be judged apart, and what to do instead; or None."""
        return None

    @property
    def protects(self) -> Sequence[Hashable]:
        """Columns that the rule works from, which no rule may then drop."""
        return ()

    @property
    def named_columns(self) -> Sequence[Hashable] | None:
        return self.columns if isinstance(self.columns, tuple) else None

    def without_target(self) -> "Rule":
        """The nearest rule that needs no target."""
        return self

    def check(self) -> None:  # noqa: B027 (a rule need not have settings)
        """Refuse bad settings."""

    @abstractmethod
    def judge(self, evidence: Evidence, columns: Integers, protected: Integers) -> Drops:
        """Which of `columns` go. The `protected` ones stay, but may be the reason for others."""

    @abstractmethod
    def explain(self, fact: Record, rows: int, names: Sequence[Hashable]) -> Finding:
        """Why one column went. Called only for verdicts that someone asks to see."""
