"""`Missing` keeps a column of text on the evidence of its bytes, and never wrongly."""

import pytest

import colsieve as cs
from tests.sources.files.text_files import saved, watch_conversions

ROWS, ALLOWED = 200, 50
MARKERS = ["", "NA", "nan", "#N/A", "?", "néant", "-", "\u2013", "#DIV/0!"]
FORMS = ["{}", '"{}"', '"{}" ', " {}", "{}\t", '" {} "', "\u00a0{}", "{}\u00a0"]
NUMBERED = {"row": list(map(str, range(ROWS)))}  # so that no row is blank
RULES = [cs.Missing(ALLOWED / ROWS)]


@pytest.fixture(autouse=True)
def small_chunks(tune):
    tune(text_chunk_bytes=512, text_bytes_per_column=8)


def with_gaps(gap, count):
    """They come late, so that the first rows give no warning."""
    cells = [str(row - 100) for row in range(ROWS)]
    cells[-count - 10 : -10] = [gap] * count
    return cells


@pytest.mark.parametrize("kernels", ["compiled", "interpreted"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("form", FORMS)
def test_one_gap_too_many_drops_however_it_is_spelt(tmp_path, request, form, encoding, kernels):
    if kernels == "interpreted":
        request.getfixturevalue(kernels)
    over = {f"over{n}": with_gaps(form.format(gap), ALLOWED + 1) for n, gap in enumerate(MARKERS)}
    columns = {**NUMBERED, **over, "at": with_gaps(form.format(""), ALLOWED)}
    path = saved(tmp_path / "in.csv", columns, encoding=encoding)
    assert cs.fit(cs.open_files(path, na=["néant"]), RULES).dropped == list(over)


def test_a_marker_that_is_a_number_counts_too(tmp_path):
    path = saved(tmp_path / "in.csv", {**NUMBERED, "x": with_gaps("999.0", ALLOWED + 1)})
    assert cs.fit(path, RULES).dropped == []
    assert cs.fit(path, RULES, na_values=[999]).dropped == ["x"]


def test_a_word_that_only_looks_missing_is_present(tmp_path):
    path = saved(tmp_path / "in.csv", {**NUMBERED, "x": ["North Carolina", "né"] * (ROWS // 2)})
    assert cs.fit(path, RULES).dropped == []


def test_a_column_with_enough_cells_is_not_converted(tmp_path, monkeypatch):
    columns = {**NUMBERED, "x": with_gaps("NA", ALLOWED), "answer": ['"No"', "Yes"] * (ROWS // 2)}
    converted = watch_conversions(monkeypatch)
    assert cs.fit(saved(tmp_path / "in.csv", columns), RULES).dropped == []
    assert converted == [0, 1, 2]  # in the first chunk
