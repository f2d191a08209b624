"""Writes small text files, and watches which of their columns are converted."""

from colsieve.sources.files.text.pieces import Piece


def saved(path, columns, delimiter=",", encoding="utf-8"):
    """The cells are written as they stand, with any quotes that they have."""
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    path.write_bytes("".join(delimiter.join(row) + "\n" for row in rows).encode(encoding))
    return path


def watch_conversions(monkeypatch):
    """A list that gains a column's position for each piece in which it is converted."""
    converted, convert = [], Piece.convert
    monkeypatch.setattr(
        Piece, "convert", lambda *given: converted.extend(given[2]) or convert(*given)
    )
    return converted
