"""The first run after installing or upgrading, when nothing is compiled yet."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import colsieve as cs
from tests.conftest import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's permissions")

SMALL = ROOT / "examples" / "customers.csv"
COMMAND = [sys.executable, "-m", "colsieve"]
SCAN = [*COMMAND, "scan", "large.csv", "--json"]
REMARK = "Compiling colsieve for this machine, which takes some seconds. Later runs reuse it.\n"
DROPPED = ["country", "fee_eur", "currency", "notes"]
# Without this capability, permissions bind root as they do anyone.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]


@pytest.fixture(autouse=True)
def install(tmp_path, monkeypatch):
    """A copy of the package that has never run, and a new home, for every child process."""
    folder = tmp_path / "install"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(cs.__file__).parent, folder / "colsieve", ignore=ignore)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    monkeypatch.setenv("HOME", str(folder))
    for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    header, rows = SMALL.read_text("utf-8").split("\n", 1)
    Path("large.csv").write_text(f"{header}\n{rows * 5000}", "utf-8")
    return folder


def start(command=SCAN, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, **pipes, **options)


def remarks_of(scan):
    """What a scan that found the right answer wrote on standard error."""
    out, err = scan.communicate()
    assert scan.returncode == 0, err
    assert [column["name"] for column in json.loads(out)["columns"] if column["dropped"]] == DROPPED
    return err


def python(script):
    return start([sys.executable, "-c", script]).communicate()


def make_read_only(install):
    """Returns what a command must begin with to be bound by that."""
    subprocess.run(["chmod", "-R", "a-w", install], check=True)
    return UNPRIVILEGED if os.geteuid() == 0 else []


def test_a_small_table_compiles_nothing_and_says_nothing(install):
    assert remarks_of(start([*COMMAND, "scan", SMALL, "--json"])) == ""
    assert not any(install.rglob("*.nbi"))


def test_two_first_runs_at_once_say_why_they_wait_and_a_third_does_not():
    assert {remarks_of(scan) for scan in [start(), start()]} - {""} == {REMARK}
    assert remarks_of(start()) == ""


def test_a_read_only_install_with_no_writable_home(install):
    before = set(install.rglob("*"))
    [remark] = remarks_of(start([*make_read_only(install), *SCAN])).splitlines()
    assert "set NUMBA_CACHE_DIR" in remark
    assert set(install.rglob("*")) == before


def test_after_compile_even_a_read_only_image_compiles_nothing(install):
    out, err = start([*COMMAND, "compile"]).communicate()
    kernels = sum(path.read_text("utf-8").count("\n@kernel") for path in install.rglob("*.py"))
    assert (out.split()[:2], err) == (["Compiled", str(kernels)], "")
    assert len(list(install.rglob("*.nbi"))) == kernels
    prefix = make_read_only(install)
    assert remarks_of(start([*prefix, *SCAN])) == ""
    rules = "--missing 0.6 --variance 0.01 --near-zero --correlated 0.9 --target churned"
    assert start([*prefix, *SCAN, *rules.split()]).communicate()[1] == ""
    # Every kernel loads and runs without the part of Numba that only compiling needs.
    script = """
import sys
from colsieve.cli.compiling import fill_cache
fill_cache()
sys.exit("numba.typed.typeddict" in sys.modules)
"""
    subprocess.run([*prefix, sys.executable, "-c", script], check=True)


def test_ctrl_c_while_compiling_ends_quietly_and_spoils_nothing():
    # A background job starts with this signal ignored.
    scan = start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert scan.stderr.readline().startswith("Compiling")
    scan.send_signal(signal.SIGINT)
    out, err = scan.communicate()
    assert (scan.returncode, out, err.strip()) == (128 + signal.SIGINT, "", "")
    assert remarks_of(start()).startswith("Compiling")


def test_first_calls_from_many_threads_say_why_they_wait_once():
    script = """
from concurrent.futures import ThreadPoolExecutor
import colsieve as cs
with ThreadPoolExecutor(4) as pool:
    print(list(pool.map(lambda path: cs.fit(path).dropped, ["large.csv"] * 4)))
"""
    assert python(script) == (f"{[DROPPED] * 4}\n", REMARK)


def test_a_worker_compiles_in_silence(install):
    script = """
import joblib, colsieve as cs
print(joblib.Parallel(2)([joblib.delayed(cs.fit)("large.csv")])[0].dropped)
"""
    assert python(script) == (f"{DROPPED}\n", "")
    assert any(install.rglob("*.nbi"))
