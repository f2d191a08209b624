"""A stage for Spark's pipelines. It needs the extra `spark`."""

from colsieve.spark.sieve import SparkSieve, SparkSieveModel

__all__ = ["SparkSieve", "SparkSieveModel"]
