"""The first run after installing or upgrading, which has to compile."""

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

SCAN = [sys.executable, "-m", "colsieve", "scan", ROOT / "examples" / "customers.csv", "--json"]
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


def test_two_first_runs_at_once_say_why_they_wait_and_a_third_does_not():
    remarks = {remarks_of(scan) for scan in [start(), start()]}
    assert remarks - {""} == {
        "Compiling for this machine, which takes some seconds. Later runs reuse it.\n"
    }
    assert remarks_of(start()) == ""


def test_a_read_only_install_with_no_writable_home(install):
    before = set(install.rglob("*"))
    subprocess.run(["chmod", "-R", "a-w", install], check=True)
    prefix = UNPRIVILEGED if os.geteuid() == 0 else []
    [remark] = remarks_of(start([*prefix, *SCAN])).splitlines()
    assert "set NUMBA_CACHE_DIR" in remark
    assert set(install.rglob("*")) == before


def test_ctrl_c_while_compiling_ends_quietly_and_spoils_nothing():
    # A background job starts with this signal ignored.
    scan = start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert scan.stderr.readline().startswith("Compiling")
    scan.send_signal(signal.SIGINT)
    out, err = scan.communicate()
    assert (scan.returncode, out, err.strip()) == (128 + signal.SIGINT, "", "")
    assert remarks_of(start()).startswith("Compiling")


def test_first_calls_from_many_threads():
    script = f"""
from concurrent.futures import ThreadPoolExecutor
import colsieve as cs
with ThreadPoolExecutor(8) as pool:
    print(list(pool.map(lambda path: cs.fit(path).dropped, [{str(SCAN[4])!r}] * 8)))
"""
    assert start([sys.executable, "-c", script]).communicate() == (f"{[DROPPED] * 8}\n", "")


def test_a_kernel_follows_a_change_to_a_helper_in_another_file(install):
    folder = install / "colsieve" / "stats"
    (folder / "outer.py").write_text(
        "from colsieve.jit import kernel\nfrom colsieve.stats.inner import inner\n"
        "@kernel\ndef outer(): return inner()\n"
    )
    call = [sys.executable, "-c", "from colsieve.stats.outer import outer; print(outer())"]
    for answer in (1, 22):
        (folder / "inner.py").write_text(
            f"from colsieve.jit import helper\n@helper\ndef inner(): return {answer}\n"
        )
        assert start(call).communicate() == (f"{answer}\n", "")
        assert any(folder.glob("__pycache__/outer.*.nbi"))
