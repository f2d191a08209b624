"""The root of every error that colsieve raises."""


class ColsieveError(ValueError):
    """A table, file or setting that colsieve cannot use. The message gives cause and remedy."""


class TooFewRowsError(ColsieveError):
    """A rule cannot judge a table this short."""
