from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import sync_playwright

from citemem_web.server import Viewer
from tests.web import demo
from tests.web.chromium import launch


@pytest.fixture(scope="module")
def browser():
    """Per module, because no async test can start while Playwright has its event loop running."""
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def serve():
    """Starts a viewer on a memory, and returns its URL."""
    with ExitStack() as running:
        yield lambda memory: running.enter_context(Viewer(memory)).url


@pytest.fixture
def visit(browser, serve):
    """Opens a memory in a tab. No script may fail, and nothing may be blocked or come from afar."""
    tabs, faults = [], []

    def open_tab(memory, path="", **options):
        url, page = serve(memory), browser.new_page(**options)
        tabs.append(page)
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line))
        page.on("request", lambda asked: asked.url.startswith(url) or faults.append(asked))
        page.on("response", lambda answer: answer.status == 500 and faults.append(answer))
        page.goto(url + path)
        return page

    yield open_tab
    for page in tabs:
        page.close()
    assert faults == []


@pytest.fixture
def client(serve):
    """An HTTP client for a viewer of a memory, which sends the Origin that a browser would."""
    with ExitStack() as clients:

        def connect(memory):
            url = httpx.URL(serve(memory))
            origin = {"Origin": f"http://{url.host}:{url.port}"}
            opened = httpx.Client(base_url=url, headers=origin, trust_env=False, timeout=30)
            return clients.enter_context(opened)

        yield connect


@pytest.fixture
def shop(memory):
    return demo.fill(memory)
