"""The built documentation, in a real Chromium."""

import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import ROOT


@pytest.fixture
def address(tmp_path):
    """Where the site, built into `tmp_path`, is served."""
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_pages_and_search_work_with_nothing_from_another_host(address, tmp_path):
    faults = []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.context.route(lambda url: not url.startswith(address), refuse)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("response", lambda response: response.ok or faults.append(response.url))
        for path in tmp_path.glob("*.html"):
            page.goto(address + path.name)
            expect(page.locator("h1")).to_be_visible()
        page.goto(address)
        expect(page.locator("article")).to_contain_text("Removes a table's useless columns")
        page.get_by_placeholder("Search").press_sequentially("NearZeroVariance")
        expect(page.locator(".md-search-result a[href*='api.html']").first).to_be_attached(
            timeout=60_000
        )
    assert faults == []
