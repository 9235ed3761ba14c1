from contextlib import contextmanager
from threading import Thread

import pytest
from playground.client import Client

from glassnet.playground import server


@contextmanager
def serving():
    with server.listen(0) as listener:
        served, address = server.server_for(None), f"127.0.0.1:{listener.getsockname()[1]}"
        thread = Thread(target=served.run, args=[[listener]])
        thread.start()
        yield served, address
        served.should_exit = True
        thread.join()


@pytest.fixture
def running():
    """A server for this test alone, on a thread of this process, and its host and port."""
    with serving() as served:
        yield served


@pytest.fixture(scope="module")
def home():
    """The address of a server that a module's tests share."""
    with serving() as (_, address):
        yield f"http://{address}/"


@pytest.fixture(autouse=True)
def long_frames(monkeypatch):
    """Drawing a frame costs more than its training, and no result depends on their number."""
    monkeypatch.setattr("glassnet.playground.learner._SECONDS_PER_FRAME", 0.2)


@pytest.fixture
def client():
    return Client()


@pytest.fixture(scope="module")
def context(browser):
    from playground.browsing import PATIENCE, RECORD_CANVASES, expect

    context = browser.new_context(viewport={"width": 1440, "height": 800})
    context.set_default_timeout(PATIENCE)
    expect.set_options(timeout=PATIENCE)
    context.add_init_script(RECORD_CANVASES)
    yield context
    context.close()


@pytest.fixture
def visit(context, home):
    """Opens tabs, none of which may complain or fetch from elsewhere."""
    from playground.browsing import Tab

    faults = []

    def note_error(said):
        # Any other page that a test goes to makes the browser look for this.
        if said.type == "error" and not said.location["url"].endswith("favicon.ico"):
            faults.append(said.text)

    def opened(address="", size=None, at=home):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", note_error)
        page.on("request", lambda asked: asked.url.startswith(at) or faults.append(asked.url))
        if size:
            page.set_viewport_size({"width": size[0], "height": size[1]})
        page.goto(f"{at}#{address}")
        return Tab(page)

    yield opened
    for page in context.pages:
        page.close()
    assert not faults
