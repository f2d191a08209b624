"""What a piece of text looks like: a code, a date or a measurement, or words."""

from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from colsieve.arrays import Array, mask_of


class Spelling(IntEnum):
    CODE = 0
    QUANTITY = 1  # a date, a time or a measurement
    SPACED = 2


_DAY, _MONTH = r"(0?[1-9]|[12]\d|3[01])", r"(0?[1-9]|1[0-2])"
_YEAR = r"(1[6-9]|2[0-2])\d\d"
_MONTH_NAME = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?([ap]m)?"
_ZONE = r"(z|utc|[+-]\d\d(:?\d\d)?)?(\[[\w/+-]+\])?"
_DATES = (
    rf"({_YEAR}|\d\d)[-/._]{_MONTH}[-/._]{_DAY}",
    rf"({_DAY}[-/._]{_MONTH}|{_MONTH}[-/._]{_DAY})[-/._]({_YEAR}|\d\d)",
    rf"{_YEAR}(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])",
    rf"\d{{0,4}}[-/.]?{_MONTH_NAME}[-/.]?\d\d?([-/.,]?\d\d(\d\d)?)?",
    rf"{_YEAR}年{_MONTH}月({_DAY}日)?",
)
_PERIODS = (
    rf"{_YEAR}([-/.m]{_MONTH}|0[1-9]|1[0-2]|[-/]?(q[1-4]|w[0-5]\d(-?[1-7])?|{_MONTH_NAME}))",
    rf"({_MONTH}[-/.]|q[1-4][-/]?){_YEAR}",
)
_TIME_OF_DATE = rf"([t_:-]{_CLOCK}|[t_-]?([01]\d|2[0-3])([-.]?[0-5]\d){{1,2}}(\.\d+)?)"
_MEASUREMENTS = (
    r"[<>~]?[-+]?\p{Sc}?[-+]?(\d{1,3}(,\d{3})+\.|\d{1,3}(\.\d{3})+,|\d*[.,])\d+(e[-+]?\d+)?"
    r"(\p{Sc}|[%°/\pL]{1,5})?",
    r"[-+]?(\p{Sc}[\d,]+|[\d,]+[%\p{Sc}]|\d{1,3}(,\d{3})+)",
    r"[-+]?\d+([kmc]?[gml]|lbs?|oz|ft|in|mi|m?s|min|h|[kmg]b|°[cf]?)",
)
_QUANTITY = "|".join(
    [rf"({'|'.join(_DATES)})({_TIME_OF_DATE}{_ZONE})?", _CLOCK + _ZONE, *_PERIODS, *_MEASUREMENTS]
)


def spellings(text: pa.LargeBinaryArray | None) -> Array:
    """The `Spelling` of each label."""
    if text is None or not len(text):
        return np.zeros(0, np.int8)
    strings = text.view(pa.large_string())
    found = Spelling.SPACED * _matches(strings, r"[\s\v\x{85}\pZ]")
    return np.asarray(np.maximum(found, _matches(strings, f"(?i)^({_QUANTITY})$")), np.int8)


def _matches(strings: pa.Array, pattern: str) -> Array:
    return mask_of(pc.match_substring_regex(strings, pattern))
