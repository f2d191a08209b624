"""Selectors for scikit-learn's pipelines. Only this package imports scikit-learn."""

from colsieve.sklearn.sieve import Sieve
from colsieve.sklearn.variance_threshold import VarianceThreshold

__all__ = ["Sieve", "VarianceThreshold"]
