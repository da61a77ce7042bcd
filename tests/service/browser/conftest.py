"""A real Chromium. A script error, a blocked resource or a request to another site fails the test."""

import shutil
from contextlib import ExitStack

import pytest

from subnom_db.api.upkeep import tokens

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE_MS = 120_000
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright runs, no other test can start an event loop."""
    playwright = pytest.importorskip("playwright.sync_api")
    if CHROMIUM is None:
        pytest.skip("chromium is not on PATH")
    playwright.expect.set_options(timeout=PATIENCE_MS)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=_QUIET)


@pytest.fixture
def sign_in(browser):
    """Opens a sign-in link in a browser profile of its own, and returns the page."""
    faults = []
    with ExitStack() as stack:

        def open_link(link, **settings):
            url = link.partition("/sign-in")[0]
            context = stack.enter_context(browser.new_context(base_url=url, **settings))
            context.set_default_timeout(PATIENCE_MS)
            context.on("weberror", lambda fault: faults.append(fault.error))
            context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
            context.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
            context.on("dialog", lambda dialog: dialog.accept())
            page = context.new_page()
            page.goto(link)
            return page

        yield open_link
    assert faults == []


@pytest.fixture
def page_of(sign_in, store, service):
    """Opens the pages as a new reviewer or owner."""

    def open_as(name, role="reviewer", **settings):
        return sign_in(f"{service.url}/sign-in?token={tokens.add_token(store, name, role)}", **settings)

    return open_as


@pytest.fixture
def owner(page_of, name):
    return page_of(name, "owner", viewport={"width": 1280, "height": 800})
