"""A real browser, and `evod ui` for it to open."""

import shutil
import subprocess
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from support import EVOD

CHROMIUM = shutil.which("chromium")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield browser
        browser.close()


@contextmanager
def served(*arguments):
    """The process of `evod ui`, with the `address` that it printed, and its `root` and `token`."""
    command = [*EVOD, "ui", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            server.address = server.stdout.readline().strip()
            server.root, _, server.token = server.address.partition("/?token=")
            yield server
        finally:
            server.kill()


def drawn(page):
    """Wait until every figure is."""
    page.locator("figure:not([data-drawn])").first.wait_for(state="detached")
    return page
