import pytest
from hypothesis import settings
from programs import program

# The same examples on every run. No deadline, since a first call may compile a kernel.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    # The headless shell is much the quickest, since it draws no browser window around each page.
    chromium = program("chromium-headless-shell", "chromium", "chromium-browser")
    with sync_api.sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(
            executable_path=chromium,
            args=[offline, "--disable-background-networking", "--disable-quic"],
            ignore_default_args=["--disable-back-forward-cache"],  # users' browsers have it
        )
