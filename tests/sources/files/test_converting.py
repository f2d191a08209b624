"""Text becomes the same values whichever way reads it: by tiles, by labels or cell by cell."""

import csv
import math
import random
import struct
from decimal import ROUND_DOWN, ROUND_UP, Context, Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

import colsieve as cs
from tests.sources.files import text_files

pytestmark = pytest.mark.usefixtures("run")  # for its empty folder

EXPONENTS = ["e5", "E-3", "e+1", "e-07", "e12", "e+22", "e-0", "e-123", "e-0002", ""]


@pytest.fixture(params=["from its bytes", "by distinct cells"])
def either_way(request, tune):
    tune(text_direct_cells=1 if request.param == "from its bytes" else 10**9)


def saved(columns, name="in.csv", delimiter=","):
    text_files.saved(Path(name), columns, delimiter)
    return name


def bits(numbers):
    return [struct.pack("d", number) for number in numbers]


def digits(chance, count):
    return "".join(chance.choices(chance.choice(["0123456789", "09", "0", "9"]), k=count))


def any_decimal(chance, most):
    head = str(int(digits(chance, chance.randint(1, min(9, most)))))
    return f"{chance.choice(['', '-'])}{head}.{digits(chance, chance.randint(0, most))}"


def near_a_tie(chance):
    """The first digits of a number halfway between two floats, rounded either way."""
    low = chance.uniform(1, 10) * 10.0 ** chance.randint(-3, 6)
    halfway = (Decimal(low) + Decimal(math.nextafter(low, math.inf))) / 2
    rounding = Context(chance.randint(17, 23), chance.choice([ROUND_DOWN, ROUND_UP]))
    return f"{rounding.plus(halfway):f}"


def fractions(chance, rows):
    def scaled(size):
        return chance.uniform(-1, 1) * 10.0 ** chance.randint(-size, size)

    makers = {
        "short": lambda: any_decimal(chance, 4),
        "any length": lambda: any_decimal(chance, 26),
        "near a tie": lambda: near_a_tie(chance),
        "as pandas writes": lambda: repr(scaled(8)),
        "as NumPy writes": lambda: f"{scaled(6):.18e}",
        "exponent": lambda: f"{scaled(40):.9E}",
        "any exponent": lambda: any_decimal(chance, 12) + chance.choice(EXPONENTS),
        "far out": lambda: chance.choice([repr(scaled(300)), "inf", "-inf", "1e999", "-0.0"]),
    }
    return {name: [make() for _ in range(rows)] for name, make in makers.items()}


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize(
    ("form", "mark"), [("{}", "."), ('"{}"', "."), (" {}", "."), ("{:>12}", "."), ("{}", ",")]
)
def test_every_fraction_is_the_nearest_float(form, mark):
    columns = fractions(random.Random(form + mark), 4000)
    written = {
        name: [form.format(cell.replace(".", mark)) for cell in cells]
        for name, cells in columns.items()
    }
    found = cs.prune(cs.open_files(saved(written, delimiter=";"), decimal=mark), []).to_pydict()
    for name, cells in columns.items():
        assert bits(found[name]) == bits(map(float, cells)), name


@pytest.mark.usefixtures("interpreted")
def test_the_interpreter_reads_the_same_floats(tune):
    tune(text_direct_cells=1)
    columns = fractions(random.Random(0), 60)
    found = cs.prune(saved(columns), []).to_pydict()
    for name, cells in columns.items():
        assert bits(found[name]) == bits(map(float, cells)), name


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("most", [4, 8, 15, 18])
def test_every_integer_is_exact(most):
    chance = random.Random(most)
    numbers = [
        chance.choice([1, -1]) * int(digits(chance, chance.randint(1, most))) for _ in range(2000)
    ]
    cells = [chance.choice(["{}", '"{}"']).format(number) for number in numbers]
    found = cs.prune(saved({"n": [*cells, "-0", "", "NA"], "k": ["k"] * 2003}), [])["n"]
    assert (found.type, found.to_pylist()) == (pa.int64(), [*numbers, 0, None, None])


NEARLY_NUMBERS = ["007", "-01.5", "1.2.3", "1-2", "--1", "- 1", "1/2", "1:5", "1234567x", ' "12']
NEARLY_NUMBERS += ["0.12345678x9", "1e", "1.5e", "1.5e-", "1.5f-3", "1.5e5x"]


@pytest.mark.parametrize("plain", ["12", "0.123456789012345"])
@pytest.mark.parametrize("word", NEARLY_NUMBERS)
def test_one_cell_that_is_nearly_a_number_makes_its_column_text(word, plain, tune):
    tune(text_direct_cells=1)
    for row in (20, 127, 128, 299):
        cells = [plain] * 300
        cells[row] = word
        assert cs.prune(saved({"a": cells, "b": cells}), [])["a"].to_pylist() == cells


@pytest.mark.parametrize("seed", range(4))
def test_markers_among_numbers_are_missing_and_other_words_keep_their_values(seed, tune):
    tune(text_direct_cells=1)
    values = {
        "NA": None,
        "?": None,
        "": None,
        '"NULL"': None,
        "inf": math.inf,
        " 2": 2.0,
        "3.5": 3.5,
    }
    chance = random.Random(seed)
    columns = {name: chance.choices([*values], [9, 1, 1, 1, 1, 1, 9], k=900) for name in "ab"}
    found = cs.prune(cs.open_files(saved(columns | {"c": ["1"] * 900}), header_rows=1), [])
    for name, cells in columns.items():
        assert found[name].to_pylist() == [values[cell] for cell in cells]


LATE_CHANGES = {
    "integers, then a fraction": (["1"], ["2.5"], pa.float64(), [1.0, 2.5]),
    "gaps, then an integer": ([""], ["7"], pa.int64(), [None, 7]),
    "gaps, then a flag": ([""], ["true"], pa.bool_(), [None, True]),
    "numbers, then a word": (["1.50"], ["none"], pa.string(), ["1.50", "none"]),
    "dashes, then a number": (["-"], ["3"], pa.int64(), [None, 3]),
    "dashes, a number, a word": (["-"], ["3", "x"], pa.string(), ["-", "3", "x"]),
    "past int64": (["1"], [str(2**63)], pa.uint64(), [1, 2**63]),
    "amounts": (["1.5"], ["$2"], pa.float64(), [1.5, 2.0]),
    "labels, then gaps": (["red"], ['"red"', "NA"], pa.string(), ["red", "red", None]),
}


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("out", ["out.parquet", "out.arrow"])
@pytest.mark.parametrize("case", LATE_CHANGES)
def test_output_has_the_type_that_every_row_fits(case, out, tune):
    tune(text_chunk_bytes=200, text_bytes_per_column=1, batch_cells=50)
    first, later, kind, values = LATE_CHANGES[case]
    cells = [cell for cell in first + later for _ in range(150)]
    path = saved({"row": list(map(str, range(len(cells)))), "late": cells})
    cs.fit(pa.table({"row": [0], "late": [0]}), []).apply(path, out)
    found = (pq if out.endswith("parquet") else pyarrow.feather).read_table(out)
    assert found.schema.types == [pa.int64(), kind]
    assert found["late"].to_pylist() == [value for value in values for _ in range(150)]
    assert found["row"].to_pylist() == list(range(len(cells)))


@pytest.mark.parametrize("memory", [0, 10**9])
@pytest.mark.parametrize("seed", range(6))
def test_labels_that_are_few_in_some_chunks_and_many_in_others(seed, memory, tune):
    chance, rows = random.Random(seed), 1200
    many = [f"id {row}" if 400 < row < 700 else chance.choice("ab") for row in range(rows)]
    columns = {
        "many": many,
        "requoted": [chance.choice(["{}", '"{}"']).format(cell) for cell in many],
        "rare": chance.choices(["x", "NA", '"é, y"'], [200, 20, 1], k=rows),
        "flag": chance.choices(["true", "FALSE", ""], [200, 1, 5], k=rows),
        "amount": chance.choices(["$1", "$1.00", "-", "$2"], [90, 90, 5, 1], k=rows),
    }
    path, rules = saved(columns), [cs.NearZeroVariance(), cs.Duplicate()]
    whole, table = cs.fit(path, rules), cs.prune(path, [])
    assert whole.dropped == ["requoted", "rare", "flag", "amount"]
    tune(text_chunk_bytes=4000, text_bytes_per_column=1, text_direct_cells=1, spill_memory=memory)
    files = cs.open_files(path)
    assert cs.fit(files, rules) == whole
    cs.fit(files, []).apply(files, "out.parquet")
    assert pq.read_table("out.parquet").equals(table)
    assert cs.fit(files, rules) == whole


def small_files(texts):
    for number, text in enumerate(texts):
        Path(f"part{number}.csv").write_bytes(text.encode())
    return cs.open_files("part*.csv")


@pytest.mark.parametrize("chunk_bytes", [40, 10**6])
def test_small_files_are_one_table_whatever_each_one_ends_with(chunk_bytes, tune):
    tune(text_chunk_bytes=chunk_bytes, text_bytes_per_column=1)
    texts = [
        "n,s\n1,a",
        "n,s\n",
        'n,s\r\n2,"b\nc"\r\n\r\n',
        "n,s\n3,d\nSource: ONS\n",
        "s,n\ne,4.5\n",
    ]
    table = small_files([*texts, "n,s\n5,f\n", "n,s\n6,g\nSource: INE\n"])
    expected = {"n": [1, 2, 3, 4.5, 5, 6], "s": ["a", "b\nc", *"defg"]}
    assert cs.prune(table, []).to_pydict() == expected
    cs.fit(table, []).apply(table, "out.csv")
    with Path("out.csv").open(newline="") as file:
        rows = [row for row in csv.reader(file) if row]
    assert [row[-1] for row in rows] == ["s", *expected["s"], "Source: INE"]


def test_a_quote_left_open_in_one_small_file_is_not_closed_by_the_next():
    with pytest.raises(cs.ColsieveError, match=r"part1\.csv: a quote on line 3 is never closed"):
        cs.fit(small_files(["n,s\n1,a\n", 'n,s\n2,b\n3,"c\n', 'n,s\n4,d"\n']))


LATER_FILES = {
    "units": "a|b\nkg|cm\n3.5|4\n4.5|5\n5.5|6\n",
    "a separator after each row": "a|b\n3.5|4|\n4.5|5|\n5.5|6|\n",
    "decimal commas": 'a|b\n"3,50"|4\n"4,50"|5\n"5,50"|6\n',
    "nothing else": "a|b\n3.5|4\n4.5|5\n5.5|6\n",
}


@pytest.mark.parametrize("delimiter", ",\t;")
@pytest.mark.parametrize("case", LATER_FILES)
def test_a_later_file_under_the_same_header_is_read_as_it_would_be_alone(case, delimiter):
    texts = ["a|b\n1.5|2\n2.5|3\n", LATER_FILES[case], "a|b\n6.5|7\n"]
    table = small_files([text.replace("|", delimiter) for text in texts])
    expected = {"a": [1.5, 2.5, 3.5, 4.5, 5.5, 6.5], "b": [2, 3, 4, 5, 6, 7]}
    assert cs.prune(table, []).to_pydict() == expected


def test_a_header_with_no_line_end_is_no_model_for_the_next_file():
    with pytest.raises(cs.ColsieveError, match="lacks 'b' and adds 'bc'"):
        small_files(["a,b", "a,bc\n1,2\n"])
