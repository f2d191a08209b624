"""Finds a plan's columns in later data."""

from collections.abc import Hashable, Sequence

import numpy as np

from colsieve.arrays import Integers, Mask
from colsieve.errors import ColsieveError
from colsieve.names import NameIndex
from colsieve.wording import count, quoted, series


def output_columns(support: Mask, found: Integers, later: Sequence[Hashable]) -> Integers:
    """The kept columns in the fitted order, then any that the plan has not seen."""
    unseen = np.ones(len(later), np.bool_)
    unseen[found[found >= 0]] = False
    return np.concatenate([found[support & (found >= 0)], np.flatnonzero(unseen)])


def absent_columns_error(
    absent: Sequence[Hashable], fitted: Sequence[Hashable], later: Sequence[Hashable]
) -> ColsieveError:
    names = series([quoted(name) for name in absent])
    known = NameIndex(fitted)
    strangers = NameIndex([name for name in later if not known.positions(name)])
    remedy = f"Add {'it' if len(absent) == 1 else 'them'}, or fit a new plan on this table."
    if nearest := strangers.nearest(absent[0]):
        remedy = f"Is {quoted(nearest[0])} the same column? Rename it, or fit a new plan."
    return ColsieveError(f"The plan keeps {names}, which this table does not have. {remedy}")


def width_error(fitted: int, later: int) -> ColsieveError:
    return ColsieveError(
        f"The plan was fitted on {count(fitted, 'column')}, but this array has {later:,}. "
        "An array's columns go by position, so pass the same columns in the same order."
    )


def unnamed_error() -> ColsieveError:
    return ColsieveError(
        "The plan goes by name. An array has no names: pass a table that has them, or take "
        "`array[:, plan.support]` if its columns are in the fitted order."
    )
