"""The root of every error that colsieve raises."""


class ColsieveError(ValueError):
    """A table, file or setting that colsieve cannot use. The message gives cause and remedy."""


class TooFewRowsError(ColsieveError):
    """A rule cannot judge a table this short."""


class TooManyValuesError(ColsieveError):
    """What a rule must hold of a partitioned table would not fit on one worker."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]}, which is the most that one worker is asked to hold. Round or bin "
            "such a column, or leave it out with `ignore` or a rule's `columns=`."
        )
