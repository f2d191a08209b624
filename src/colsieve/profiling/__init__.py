"""Every statistic of every column, and what the column rules would make of them."""

from colsieve.profiling.columns import ColumnProfile
from colsieve.profiling.profile import Profile
from colsieve.profiling.sweep import Sweep

__all__ = ["ColumnProfile", "Profile", "Sweep"]
