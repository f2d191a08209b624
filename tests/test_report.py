"""What the report's file holds. `browser/` tests what it does."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import colsieve as cs
from benchmarks.tables import warehouse

pytestmark = pytest.mark.usefixtures("run")


def test_cell_values_appear_only_when_asked_for():
    labels = pl.Series(["classified", "classified", "x"], dtype=pl.Enum(["classified", "x"]))
    frame = pl.DataFrame(
        {"label": labels, "flat": [918273] * 3, "pay": [7654321, 7654329, 7654322]}
    )
    for values in (False, True):
        cs.report(frame, cs.fit(frame), "report.html", values=values)
        page = Path("report.html").read_text("utf-8")
        assert [secret in page for secret in ("classified", "918273", "7654321")] == [values] * 3


def test_twenty_thousand_columns_stay_under_ten_megabytes():
    frame = pd.DataFrame(warehouse(300, 20_000)).add_prefix("sensor_reading_")
    plan = cs.fit(frame, [cs.Variance(0.01), cs.NearZeroVariance(), cs.Duplicate()])
    cs.report(frame, plan, "report.html", values=True)
    assert Path("report.html").stat().st_size < 10e6


def test_a_name_cannot_stand_in_for_the_charts_script():
    frame = pd.DataFrame({"<!-- plotly -->": [1, 2], "copy": [1, 2]})
    cs.report(frame, cs.fit(frame), "report.html")
    assert "&lt;!-- plotly --&gt;" in Path("report.html").read_text("utf-8")


def test_another_table_is_refused():
    with pytest.raises(cs.ColsieveError, match="this is another table"):
        cs.report(np.eye(3), cs.fit(np.eye(4)), "report.html")


def test_the_command(run):
    Path("data.csv").write_text("a,b\n1,k\n2,k\n")
    status, out, _ = run("prune", "data.csv", "-o", "out.csv", "--report", "page.html")
    assert (status, out.splitlines()[-1]) == (0, "Saved the report to page.html")
    assert "1 of 2 columns are dropped" in Path("page.html").read_text("utf-8")
    assert "would overwrite" in run("scan", "data.csv", "--report", "data.csv")[2]
    assert "only applies with --report" in run("scan", "data.csv", "--values")[2]
