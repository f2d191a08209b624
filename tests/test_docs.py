"""Every example in the README and the docs runs, and prints what it shows."""

import doctest
import re
import shutil

import pytest

from tests.conftest import ROOT

PAGES = [
    path
    for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    if ">>>" in path.read_text("utf-8")
]


@pytest.fixture(autouse=True)
def _examples(run):
    shutil.copytree(ROOT / "examples", "examples")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_examples(page):
    blocks = re.findall(r"```pycon\n(.*?)\n```", page.read_text("utf-8"), re.DOTALL)
    text = "\n".join(blocks).replace("\n\n", "\n<BLANKLINE>\n")
    report = []
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, None, 0)
    failed, tried = doctest.DocTestRunner().run(examples, out=report.append)
    assert tried
    assert not failed, "".join(report)


def test_the_readmes_command(run):
    readme = (ROOT / "README.md").read_text("utf-8")
    [(command, printed)] = re.findall(r"```console\n\$ colsieve (.*?)\n(.*?)```", readme, re.DOTALL)
    assert run(*command.split()) == (0, printed, "")
