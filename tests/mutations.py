"""Seeded damage to files that were whole, for fuzzing whatever reads them."""

import json
import random

from colsieve import ColsieveError

ODD_VALUES = [
    *(None, True, False, 0, 1, -1, 2, 0.5, 2**63, 10**400, 1e308, float("inf"), float("nan")),
    *("", "x", "\ud800", "\x1b[2J", "[/bold]", [], [None], [[]], [1, "a"], {}, {"type": "x"}),
]
ODD_BYTES = [
    *(bytes([byte]) for byte in b',;|\t\n\r" .-+e0\\{}[]:\0\xa0\xc3\xff'),
    *(b'""', b"\r\n", b"\n\n", b"NA", b"sep=", b"\xef\xbb\xbf", b"\xff\xfe", b"1e999", b"9" * 25),
]


def damaged_bytes(whole, count, seed=0):
    """Copies of `whole`, each with a few stretches replaced, repeated, moved or cut off."""
    rng = random.Random(seed)
    for _ in range(count):
        data = bytearray(whole)
        for _ in range(rng.randint(1, 4)):
            start, other = rng.randint(0, len(data)), rng.randint(0, len(data))
            stop = start + rng.choice([0, 0, 0, 1, 1, 2, 8, 40, len(data)])
            data[start:stop] = rng.choice([b"", data[other:][:20], *rng.sample(ODD_BYTES, 4)])
        yield bytes(data)


def damaged_json(whole, count, seed=0):
    """Copies of the text `whole` that still parse, with values replaced, removed or repeated."""
    rng = random.Random(seed)
    for _ in range(count):
        root = [json.loads(whole)]
        for _ in range(rng.choice([1, 1, 2, 3])):
            places = list(_places(root))
            (parent, key), (other, other_key) = rng.choice(places), rng.choice(places)
            value = json.loads(json.dumps(rng.choice([other[other_key], rng.choice(ODD_VALUES)])))
            action = rng.choice(["replace", "replace", "replace", "remove", "add"])
            if action == "replace" or parent is root:
                parent[key] = value
            elif action == "remove":
                del parent[key]
            elif isinstance(parent, list):
                parent.insert(key, json.loads(json.dumps(parent[key])))
            else:
                parent[str(other_key)] = value
        yield json.dumps(root[0])


def count_answers(read, inputs):
    """How many of `inputs` were read. Any error but ColsieveError escapes, with its input."""
    answers = 0
    for given in inputs:
        try:
            read(given)
            answers += 1
        except ColsieveError:
            pass
        except Exception as error:
            error.add_note(f"The input was {given!r}")
            raise
    return answers


def _places(node):
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from _places(node[key])
