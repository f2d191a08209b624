"""The reader and the copier against Python's `csv`, with every byte at a chunk's boundary."""

import csv
import io
import random

import pytest

import colsieve as cs

PIECES = ["a", "bc", "é", " ", '"', '""', "\n", "\r", "\r\n", ",", ";", "\t", "x" * 70]


def random_text(chance, delimiter, width):
    """Each cell is quoted or bare at random, where it may be either."""

    def cell():
        text = "w" + "".join(chance.choices(PIECES, k=chance.randrange(4))) + "w"
        text = text[chance.randrange(2) : len(text) - chance.randrange(2)]
        text = text if text.strip() else "w"
        must = text[0] == '"' or any(mark in text for mark in ("\r", "\n", delimiter))
        return '"' + text.replace('"', '""') + '"' if must or chance.random() < 0.3 else text

    endings = chance.choice([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n", "\r", "\n\n"]])
    rows = [[f"c{n}" for n in range(width)]]
    rows += [[cell() for _ in range(width)] for _ in range(chance.randrange(1, 25))]
    text = "".join(delimiter.join(row) + chance.choice(endings) for row in rows)
    return text.rstrip("\r\n") if chance.random() < 0.3 else text


def parsed(text, delimiter):
    return [row for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter) if row]


@pytest.mark.parametrize("seed", range(30))
def test_cells_and_copies_are_those_that_python_reads(seed, tmp_path, tune):
    chance, path = random.Random(seed), tmp_path / "in.txt"
    delimiter, width = chance.choice(",;\t"), chance.choice([1, 2, 5, 40])
    text = random_text(chance, delimiter, width)
    path.write_bytes(text.encode())
    names, *rows = parsed(text, delimiter)
    kept = chance.sample(names, chance.randint(1, width))
    for size in [1, 2, 3, 61, 62, 63, 500][2 * (width == 40) :]:
        tune(text_chunk_bytes=size * (1 + width // 4), text_bytes_per_column=0)
        tune(text_direct_cells=chance.choice([1, 10**9]))
        table = cs.open_files(path, delimiter=delimiter, header_rows=1, skip_footer=0)
        found = cs.prune(table, [])
        assert [list(row.values()) for row in found.to_pylist()] == rows, size

        plan = cs.fit(found.select(kept + [name for name in names if name not in kept]), [])
        order = [names.index(name) for name in plan.names]
        for name, mark in [("out.txt", delimiter), ("out.tsv", "\t")]:
            plan.apply(table, tmp_path / name)
            copied = parsed((tmp_path / name).read_bytes().decode(), mark)
            assert copied == [[row[n] for n in order] for row in [names, *rows]], size


@pytest.mark.parametrize("seed", range(10))
def test_an_uneven_row_is_refused_at_its_line_wherever_the_chunks_end(seed, tmp_path, tune):
    chance, path = random.Random(seed), tmp_path / "in.csv"
    above, below = (random_text(chance, ",", 3).rstrip("\r\n") + "\n" for _ in range(2))
    path.write_bytes(f"{above}{chance.choice(['x,y', 'x,y,z,w'])}\n{below}".encode())
    line = len(io.StringIO(above, newline="").readlines()) + 1
    for size in (1, 7, 62, 10**6):
        tune(text_chunk_bytes=size, text_bytes_per_column=0)
        with pytest.raises(cs.ColsieveError, match=f"line {line} has [24] fields"):
            cs.fit(cs.open_files(path, delimiter=",", skip_rows=0))


@pytest.mark.parametrize("seed", range(4))
def test_the_interpreter_splits_and_copies_within_its_buffers(seed, tmp_path, tune, interpreted):
    chance, path = random.Random(seed), tmp_path / "in.csv"
    path.write_bytes((text := random_text(chance, ",", 3)).encode())
    tune(text_chunk_bytes=200, text_bytes_per_column=0, text_direct_cells=1)
    table = cs.open_files(path, delimiter=",", header_rows=1, skip_footer=0)
    assert [list(row.values()) for row in cs.prune(table, []).to_pylist()] == parsed(text, ",")[1:]
    cs.fit(table, []).apply(table, tmp_path / "out.csv")
    assert parsed((tmp_path / "out.csv").read_bytes().decode(), ",") == parsed(text, ",")
    assert interpreted.checked


@pytest.mark.parametrize("padding", range(64))
def test_quotes_are_read_alike_wherever_a_span_of_bytes_ends(padding, tmp_path):
    path, top = tmp_path / "in.csv", f"a,b\n{'x' * padding}x,y\n"
    path.write_text(top + '5"" wide,"""" \n"one, ""two""",3"\n"Source" is the "census"\n')
    found = cs.prune(cs.open_files(path, header_rows=1, skip_footer=1), []).slice(1)
    assert found.to_pydict() == {"a": ['5"" wide', 'one, "two"'], "b": ['"', '3"']}

    for cell, cause in [
        ('"one\n""two" 3', "line 4 has text after"),
        ('"one\n""', "line 4 is never"),
    ]:
        path.write_text(f'{top}"x","y"\n"x",{cell}\n')
        with pytest.raises(cs.ColsieveError, match=cause):
            cs.fit(cs.open_files(path, delimiter=",", header_rows=1, skip_footer=0))
