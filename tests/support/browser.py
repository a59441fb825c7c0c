"""Opens a page in Chromium."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = ("chromium", "chromium-browser", "google-chrome")
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@contextmanager
def open_page(executable, url, **context):
    """Yields the page. Leaving the block fails on any error, dialog or outside request."""
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=_QUIET)
        page = browser.new_page(**context)
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        near = ("file:", "data:", "blob:", "http://127.0.0.1:")
        page.on("request", lambda sent: sent.url.startswith(near) or faults.append(sent.url))
        page.goto(url)
        yield page
        browser.close()
    assert faults == []
