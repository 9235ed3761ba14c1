import os

import numpy as np
import pytest
from browsers import Firefox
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


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    """One Firefox, which is slow to start. It says that it has a touch screen beside its mouse."""
    webdriver = pytest.importorskip("selenium.webdriver")
    geckodriver, options = program("geckodriver"), webdriver.FirefoxOptions()
    home, downloads = map(tmp_path_factory.mktemp, ("firefox", "downloads"))
    options.binary_location = program("firefox-esr")
    options.add_argument("-headless")
    for name, value in {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        "network.dns.disabled": True,  # so its own services reach for nothing
        "network.proxy.type": 0,
        "ui.allPointerCapabilities": 7,
    }.items():
        options.set_preference(name, value)
    service = webdriver.FirefoxService(geckodriver, env=os.environ | {"HOME": str(home)})
    with webdriver.Firefox(options, service) as driver:
        driver.set_window_size(1440, 900)
        yield Firefox(driver, downloads)


@pytest.fixture(autouse=True)
def seeded():
    """An estimator with no `random_state` draws from NumPy's global generator."""
    np.random.seed(0)  # noqa: NPY002
