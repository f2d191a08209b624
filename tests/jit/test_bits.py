"""Listing a mask's bits is compiled in two ways, and each must list the same."""

import os
import random
import subprocess
import sys

import numpy as np
import pytest

from colsieve.jit.kernels import Kernel
from colsieve.memory.bits import PADDING, SPAN, list_bits
from tests.conftest import ROOT


def listed(mask, places):
    return list_bits(mask, 1000, places, 3)


def check_every_count():
    chance, run = random.Random(0), Kernel(listed)
    for count in range(SPAN + 1):
        bits, places = sorted(chance.sample(range(SPAN), count)), np.full(200, -1, np.int32)
        assert run(sum(1 << bit for bit in bits), places) == 3 + count
        assert places[3 : 3 + count].tolist() == [1000 + bit for bit in bits]
        assert {*places[:3], *places[3 + count + PADDING :]} == {-1}


@pytest.mark.parametrize("cpu", [{}, {"NUMBA_CPU_NAME": "generic"}], ids=["this", "generic"])
def test_on_this_processor_and_on_one_with_no_extensions(cpu, tmp_path):
    script = f"from {__name__} import check_every_count; check_every_count()"
    settings = {**os.environ, **cpu, "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ROOT, env=settings)
