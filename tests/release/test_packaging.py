"""Each way to install runs the main job, outside the checkout and with no extras."""

import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

import colsieve as cs
from tests.conftest import ROOT

UV = [sys.executable, "-m", "uv", "--quiet"]


def call(*command, **settings):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, env=environment | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("packaging")


@pytest.fixture(scope="module")
def sources(folder):
    """What could be given to pip. The repository holds the working tree, committed or not."""
    call(*UV, "build", ROOT, "--out-dir", folder)
    repository = folder / "colsieve.git"
    call("git", "init", "--bare", repository)
    git = ["git", "-C", ROOT, f"--git-dir={repository}", "--work-tree=."]
    call(*git, "add", "--all")
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    call(*git, *author, "commit", "--no-gpg-sign", "--no-verify", "--message=Test")
    [wheel], [sdist] = folder.glob("*.whl"), folder.glob("*.tar.gz")
    return {"wheel": wheel, "sdist": sdist, "git": f"git+{repository.as_uri()}"}


@pytest.fixture(scope="module")
def environment(folder):
    """Shared, so that the dependencies are installed once."""
    call(*UV, "venv", "--python", sys.executable, folder / "environment")
    return folder / "environment"


@pytest.fixture(scope="module")
def package_files():
    files = (path for path in (ROOT / "src").rglob("*") if path.is_file())
    return {path.relative_to(ROOT / "src") for path in files if "__pycache__" not in path.parts}


@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_the_main_job(kind, sources, environment, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    python = environment / "bin" / "python"
    call(*UV, "pip", "install", "--python", python, "--reinstall-package=colsieve", sources[kind])
    origin = call(python, "-c", "import colsieve; print(colsieve.__file__)")
    assert Path(origin).is_relative_to(environment)
    installed = {path.name for path in environment.glob("lib/*/site-packages/*")}
    assert installed & {"numpy", "pandas", "polars"} == {"numpy"}

    Path("in.csv").write_bytes((ROOT / "examples" / "customers.csv").read_bytes())
    job = "prune in.csv -o out.csv --near-zero --target churned --plan plan.json --report page.html"
    command = environment / "bin" / "colsieve"
    printed = call(command, *job.split(), NUMBA_CACHE_DIR=str(folder / "compiled"))
    assert "Wrote out.csv: 120 rows, 10 columns" in printed
    assert Path("out.csv").read_text().splitlines()[0].split(",") == cs.Plan.load("plan.json").kept
    assert "legacy_code" in Path("page.html").read_text("utf-8")


def test_the_wheel_holds_the_package_and_its_licence_and_nothing_else(sources, package_files):
    with zipfile.ZipFile(sources["wheel"]) as wheel:
        files = set(map(Path, wheel.namelist()))
    about = Path(f"colsieve-{cs.__version__}.dist-info")
    assert {file for file in files if about not in file.parents} == package_files
    assert {Path("colsieve/py.typed"), about / "licenses" / "LICENSE"} <= files


def test_the_sdist_holds_what_the_tests_need_and_nothing_built(sources, package_files):
    with tarfile.open(sources["sdist"]) as sdist:
        files = {Path(*Path(name).parts[1:]) for name in sdist.getnames()}
    assert {file.relative_to("src") for file in files if file.parts[0] == "src"} == package_files
    needed = "LICENSE README.md Makefile tests/conftest.py examples/customers.csv docs/rules.md"
    assert set(map(Path, needed.split())) <= files
    assert not {part for file in files for part in file.parts} & {"__pycache__", ".venv", "build"}
