"""A real Chromium, with the network off, for every test that needs a browser."""

import shutil

import pytest

from tests.databases import need


@pytest.fixture(scope="module")
def chromium():
    """Playwright runs an event loop, so it lasts for one module and disturbs no other's tests."""
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        need("Chromium is not installed.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium):
    """Opens a file in a new offline page. Options are those of Playwright's `new_context`.

    The test fails if a page requests anything else, logs an error or opens a dialog.
    """
    contexts, faults = [], []

    def open_file(path, **options):
        contexts.append(context := chromium.new_context(**{"offline": True, **options}))
        page, address = context.new_page(), path.resolve().as_uri()
        own = (address, "blob:")
        context.on("request", lambda x: x.url.startswith(own) or faults.append(x.url))
        page.on("console", lambda x: x.type == "error" and faults.append(x.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda x: (faults.append(x.message), x.dismiss()))
        page.goto(address)
        return page

    yield open_file
    for context in contexts:
        context.close()
    assert not faults
