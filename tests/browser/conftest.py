import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=40_000)


@pytest.fixture(scope="session")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("the browser tests need Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program,
            args=["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"],
        )


@pytest.fixture
def server_environment():
    return os.environ


@pytest.fixture
def address(browser, home, tmp_path, server_environment):
    """A cold server, started outside the checkout."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("mien"), "app", "--port", str(port)]
    with subprocess.Popen(
        command, cwd=tmp_path, env=server_environment | {"STREAMLIT_SERVER_HEADLESS": "true"}
    ) as server:
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/"
        server.kill()


@pytest.fixture
def visit(browser, address):
    """Open a page in a browser session of its own. None may show a traceback or contact another host."""
    pages, requested = [], []

    def open_page(path=""):
        page = browser.new_page(viewport={"width": 1440, "height": 1600})
        page.set_default_timeout(40_000)
        page.on("request", lambda request: requested.append(request.url))
        page.goto(address + path)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        expect(page.get_by_test_id("stException")).to_have_count(0)
        page.close()
    assert [url for url in requested if not url.startswith((address, "data:", "blob:"))] == []
