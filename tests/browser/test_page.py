"""The report in a real Chromium."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import colsieve as cs
from benchmarks.tables import warehouse

HOSTILE = [
    "</script><img src=x onerror=alert(1)>",
    "$x_1$",
    "it's; $(touch pwned)",
    "--json",
    "{{ 7*7 }}",
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser, run):
    """Open a report. Any console error, dialog or request for another address fails the test."""
    faults, pages = [], []

    def show(data, plan, values=False, **settings):
        path = Path("report.html").resolve()
        cs.report(data, plan, path, values=values)
        page = browser.new_page(**settings)
        pages.append(page)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append("dialog"), dialog.dismiss()))
        page.on("request", lambda sent: sent.url != path.as_uri() and faults.append(sent.url))
        page.goto(path.as_uri())
        return page

    yield show
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture
def plan(ames):
    rules = [cs.NearZeroVariance(), cs.Correlated(0.8)]
    return cs.fit(ames, rules, target="Sale_Price", keep=["Latitude"])


def names(page):
    return page.locator("td.name").all_text_contents()


def test_it_opens_with_the_answer(show, ames, plan):
    page = show(ames, plan)
    assert page.inner_text("h1") == "24 of 74 columns are dropped"
    assert page.locator(".tally li").all_inner_texts() == [
        "50 kept",
        "21 near-zero variance",
        "3 correlated",
    ]
    assert "Open_Porch_SF" in page.inner_text(".note")
    assert "Garage_Area" in page.locator(".groups .card", has_text="Garage_Cars").inner_text()
    assert page.locator(".chart svg.main-svg:first-child").count() == 3


def test_search_sort_and_pages_by_keyboard(show, ames, plan):
    page = show(ames, plan)
    page.focus("#search")
    page.keyboard.type("pool")
    assert names(page) == ["Pool_Area", "Pool_QC"]
    page.fill("#search", "")
    page.get_by_role("button", name="Variance", exact=True).press("Enter")
    ascending = ames.var(numeric_only=True).sort_values().index.tolist()
    assert names(page) == ascending[:15]
    page.keyboard.press("Enter")
    page.press("#next", "Enter")
    assert names(page) == ascending[::-1][15:30]
    page.select_option("#show", "dropped")
    assert page.inner_text("#range").endswith("of 24")


def test_each_slider_shows_what_its_call_drops(show, ames, plan):
    data = ames.assign(Alley=ames["Alley"].where(ames.index % 3 == 0))
    page = show(data, plan)
    tabs, seen = page.locator("#rules button").all(), set()
    assert len(tabs) == 5
    for tab in tabs:
        tab.click()
        for key in ["ArrowRight", "Home", "PageUp", "PageUp", "PageUp", "End", "PageDown"]:
            page.press("#threshold", key)
            call = page.inner_text("#call")
            assert f"({page.inner_text('#chosen')}" in call
            dropped = eval(call, {"cs": cs, "data": data}).dropped
            assert page.locator("#going li").all_text_contents() == dropped, call
            seen.add(len(dropped))
    assert len(seen) > 12


def test_hostile_names_and_values_are_text(show):
    rows = [[HOSTILE[0]] * 5] * 40 + [["x"] * 5]
    frame = pd.DataFrame(rows, columns=HOSTILE).assign(n=range(41))
    frame.to_csv("my data.csv", index=False)
    plan = cs.fit("my data.csv", target=HOSTILE[2], ignore=[HOSTILE[3]])
    page = show("my data.csv", plan, values=True, permissions=["clipboard-read", "clipboard-write"])
    assert sorted(names(page)) == sorted([*HOSTILE, "n"])
    assert page.locator("td", has_text="</script><img src...").count() == 4
    page.evaluate("Plotly.Fx.hover('scatter', [{curveNumber: 1, pointNumber: 0}])")
    assert HOSTILE[0] in page.text_content("#scatter .hovertext")
    assert page.locator("img").count() == 0

    page.get_by_role("button", name="Near-zero variance").click()
    page.get_by_role("button", name="Copy the command").click()
    command = page.evaluate("navigator.clipboard.readText()")
    shell = f'colsieve() {{ "{sys.executable}" -m colsieve "$@"; }}; {command} --json'
    again = cs.Plan.from_json(subprocess.check_output(["bash", "-c", shell]))
    assert (
        again.dropped == page.locator("#going li").all_text_contents() == [*HOSTILE[:2], HOSTILE[4]]
    )
    assert not Path("pwned").exists()


@pytest.mark.parametrize(
    ("columns", "headline", "charts"),
    [
        ({"a": ["x", "y"], "b": ["z", "z"]}, "1 of 2 columns are dropped", 2),
        ({"a": [1, 1], "b": [None, None]}, "Every column is dropped", 1),
        ({"a": [1, 2]}, "Nothing to drop among 1 column", 3),
        (
            {"a": [1, np.inf], "b": [-np.inf, np.inf], "c": [1e300, 0]},
            "Nothing to drop among 3 columns",
            2,
        ),
    ],
    ids=["no numbers", "all dropped", "none dropped", "infinite"],
)
def test_awkward_tables(show, columns, headline, charts):
    frame = pd.DataFrame(columns)
    page = show(frame, cs.fit(frame), values=True)
    for tab in page.locator("#rules button").all():
        tab.click()
    assert page.inner_text("h1") == headline
    assert page.locator(".chart:not(.empty)").count() == charts
    assert not any(word in page.inner_text("main") for word in ("NaN", "undefined", "None"))


def test_a_dark_phone(show, ames, plan):
    page = show(ames, plan, viewport={"width": 360, "height": 740}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 26)"


def test_twenty_thousand_columns_make_a_small_document(show):
    table = warehouse(300, 20_000)
    page = show(table, cs.fit(table))
    page.fill("#search", "19999")
    assert "19999" in names(page)
    assert page.inner_text("#outcome").startswith(
        f"{len(cs.fit(table, [cs.Variance(0.01)]).dropped):,} of"
    )
    assert page.locator("*").count() < 5000
