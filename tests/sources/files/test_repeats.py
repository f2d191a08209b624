"""Constants and copies in text are proven by their bytes, and judged by their values."""

import random

import pytest

import colsieve as cs
from tests.sources.files.text_files import saved, watch_conversions

ROWS = 300


@pytest.fixture(autouse=True)
def small_chunks(tune):
    tune(text_chunk_bytes=256, text_bytes_per_column=1)


def test_neither_a_repeat_nor_its_partner_is_converted(tmp_path, monkeypatch):
    numbers = [str(row) for row in range(ROWS)]
    columns = {
        "n": numbers,
        "copy": numbers,
        "flat": ["a long constant"] * ROWS,
        "gap": [""] * ROWS,
    }
    converted = watch_conversions(monkeypatch)
    plan = cs.fit(saved(tmp_path / "table.csv", columns))
    assert plan.dropped == ["copy", "flat", "gap"]
    assert converted == [0, 1, 2, 3]  # in the first chunk


@pytest.mark.parametrize("seed", range(30))
def test_one_other_spelling_or_value_anywhere_is_judged_as_in_one_chunk(tmp_path, tune, seed):
    chance = random.Random(seed)
    cells = ["1", "1.0", '"1"', " 1", "", "NA", "123456789", "123456780", "x" * 16, "x" * 17]
    varied = chance.choices(cells[:4] + cells[6:8], k=ROWS)
    columns = {f"copy{n}": list(varied) for n in range(4)}
    columns |= {f"flat{n}": [chance.choice(cells)] * ROWS for n in range(6)}
    for column in columns.values():
        column[chance.choice([0, ROWS - 1, chance.randrange(ROWS)])] = chance.choice(
            [column[0], *cells[: chance.choice([4, 10])]]
        )
    path = saved(tmp_path / "table.csv", {"row": list(map(str, range(ROWS))), **columns})
    rules = chance.choice([None, [cs.Constant(), cs.Variance(0.01), cs.Duplicate()]])
    na_values = chance.choice([None, [1]])

    def verdicts():
        return [(one.name, one.reason) for one in cs.fit(path, rules, na_values=na_values).verdicts]

    in_chunks = verdicts()
    tune(text_chunk_bytes=2**20)
    assert in_chunks == verdicts()


def test_the_same_bytes_in_files_with_other_decimal_marks_differ(tmp_path):
    def file(name, mark):
        columns = {"x": [f"{row}{mark}5" for row in range(ROWS)], "k": ["1,200"] * ROWS}
        return saved(tmp_path / name, columns, "\t")

    assert cs.fit([file("point.tsv", "."), file("comma.tsv", ",")]).dropped == []
