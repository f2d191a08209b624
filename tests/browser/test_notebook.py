import nbformat
from nbclient import NotebookClient

from tests.conftest import ROOT


def test_the_example_notebook_runs(tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "choosing_a_threshold.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    assert sum("image/png" in data for data in shown) == 3
    assert sum("text/html" in data for data in shown) == 2
    assert (tmp_path / "ames.html").exists()
