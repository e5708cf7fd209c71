import shutil
from contextlib import contextmanager

import pytest


@contextmanager
def browser_tab(**options):
    """A page of headless Chromium. The test is skipped where there is none."""
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        try:
            yield browser.new_page(**options)
        finally:
            browser.close()
