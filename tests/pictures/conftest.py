import os
import shutil

import pytest

BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
OFFLINE_FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip


def give_up(reason):
    """In CI, a missing browser must not pass for success."""
    (pytest.fail if "CI" in os.environ else pytest.skip)(reason)


# Not for the whole session: Playwright's event loop would be in the way of other tests' loops.
@pytest.fixture(scope="module")
def browser():
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        give_up("playwright is not installed")
    with sync_playwright() as playwright:
        on_path = next(filter(None, map(shutil.which, BROWSERS)), None)
        try:
            chromium = playwright.chromium.launch(executable_path=on_path, args=OFFLINE_FLAGS)
        except Error as error:
            give_up(f"Chromium could not be started: {error.message.splitlines()[0]}")
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """An offline page the size of a slide. A script's error, or any request, fails the test."""
    context = browser.new_context(viewport={"width": 1920, "height": 1080}, offline=True)
    page, faults = context.new_page(), []
    page.set_default_timeout(10_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
    yield page
    context.close()
    assert faults == []
