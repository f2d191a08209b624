"""What the cells of a column of text hold, as a set of bits, and the type that they all fit.

The traits of two runs of rows are their union, so a file of any size is typed a chunk at a time.
"""

import numpy as np
import pyarrow as pa

from colsieve.arrays import Integers, Mask
from colsieve.wording import count


class Trait:
    TEXT = 2**0
    BOOLEAN = 2**1
    INTEGER = 2**2
    FRACTION = 2**3
    POINT = 2**4
    COMMA = 2**5
    NEGATIVE = 2**6
    WIDE = 2**7  # an integer that a float would round
    UNSIGNED = 2**8  # an integer that int64 cannot hold
    LONG = 2**9  # a fraction with too many digits for the kernel to round
    PLACEHOLDER = 2**10  # such as "-", which is missing among numbers and a label elsewhere
    # The kernel sets none of these.
    SPELLED = 2**11  # with a currency, a percent sign or separated thousands
    PERCENT = 2**12
    NO_PERCENT = 2**13
    DOT_GROUPED = 2**14  # as in 1.200, which may as well be a version
    CURRENCY = 2**15  # and each later bit, for another symbol


NUMBERS = Trait.INTEGER | Trait.FRACTION
_CLASHES = np.array(
    [
        [Trait.TEXT],
        [Trait.BOOLEAN | Trait.INTEGER],
        [Trait.BOOLEAN | Trait.FRACTION],
        [Trait.POINT | Trait.COMMA],
        [Trait.WIDE | Trait.FRACTION],
        [Trait.WIDE | Trait.SPELLED],
        [Trait.UNSIGNED | Trait.NEGATIVE],
        [Trait.PERCENT | Trait.NO_PERCENT],
    ]
)


def are_text(traits: Integers) -> Mask:
    return are_surely_text(traits) | await_numbers(traits)


def are_surely_text(traits: Integers) -> Mask:
    mix_currencies = np.bitwise_count(traits // Trait.CURRENCY) > 1
    return np.asarray((traits & _CLASHES == _CLASHES).any(axis=0) | mix_currencies)


def await_numbers(traits: Integers) -> Mask:
    """Which columns are text unless later rows show them to be numbers."""
    only_placeholders = traits & (Trait.PLACEHOLDER | NUMBERS) == Trait.PLACEHOLDER
    are_amounts = (traits & Trait.FRACTION != 0) | (traits >= Trait.CURRENCY)
    return np.asarray(only_placeholders | ((traits & Trait.DOT_GROUPED != 0) & ~are_amounts))


def fit_floats(traits: Integers) -> Mask:
    """Which columns are numbers that floats hold exactly."""
    return np.asarray(~are_text(traits) & (traits & (Trait.BOOLEAN | Trait.WIDE) == 0))


def arrow_types(traits: Integers) -> list[pa.DataType]:
    kinds = [pa.string(), pa.bool_(), pa.uint64(), pa.float64(), pa.int64(), pa.float64()]
    marks = Trait.BOOLEAN, Trait.UNSIGNED, Trait.FRACTION, Trait.INTEGER
    chosen = np.select([are_text(traits), *(traits & mark != 0 for mark in marks)], range(5), 5)
    return [kinds[kind] for kind in chosen.tolist()]


def describe_traits(traits: Integers) -> list[str]:
    """What was read as other than it stands, for the summary."""
    facts = {
        Trait.SPELLED: "currency, percent or thousands marks read as numbers in {}",
        Trait.PLACEHOLDER: "marks such as '-' read as missing in {}",
    }
    columns = {mark: np.count_nonzero(traits[~are_text(traits)] & mark) for mark in facts}
    return [facts[mark].format(count(int(n), "column")) for mark, n in columns.items() if n]
