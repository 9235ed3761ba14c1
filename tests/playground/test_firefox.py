"""A short run in Firefox, through Selenium and geckodriver."""

import os

import pytest
from programs import program

import glassnet
from glassnet.report import Provenance, write_report

webdriver = pytest.importorskip("selenium.webdriver")
WebDriverWait = pytest.importorskip("selenium.webdriver.support.wait").WebDriverWait
WebDriverException = pytest.importorskip("selenium.common").WebDriverException

PATIENCE = 180  # seconds: a solver may have to compile


@pytest.fixture
def firefox(tmp_path):
    geckodriver = program("geckodriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("-headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(tmp_path))
    options.set_preference("network.dns.disabled", True)  # so its own services reach for nothing
    options.set_preference("network.proxy.type", 0)
    service = webdriver.FirefoxService(geckodriver, env=os.environ | {"HOME": str(tmp_path)})
    with webdriver.Firefox(options, service) as driver:
        driver.set_window_size(1440, 900)
        yield driver


def test_train_walk_download_go_back_and_read_a_report(firefox, home, tmp_path):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def wait_until(condition):
        WebDriverWait(firefox, PATIENCE, 0.05, [WebDriverException]).until(lambda _: condition())

    def settle():
        wait_until(lambda: find("#result[aria-busy=false]"))

    def click(*selectors):
        for selector in selectors:
            find(selector).click()
            settle()

    firefox.get(f"{home}#data=xor&hidden=1&speed=1000000000")
    settle()
    click("#add-neuron-0")
    find("#add-neuron-0").send_keys(" ")  # plays, and does not press the button again
    settle()
    assert (find("#epoch").text, find("#layers b").text) == ("5,000", "2")

    click("#open-walk", *["#next"] * 4)
    assert find("#stage").text == "5 of 7: Backward, layer 1"
    assert "agrees" in find("#chain").text

    click("#open-home", "#downloads [value=json]")
    saved = tmp_path / "model.json"
    wait_until(lambda: saved.exists() and saved.stat().st_size)
    model, (X, y) = glassnet.load(saved), glassnet.datasets.gate()
    assert model.predict(X).tolist() == y.tolist()

    firefox.get(f"{home}icon.svg")
    firefox.execute_script("history.back()")
    wait_until(lambda: not find("#home").is_displayed() and find("#epoch").text == "5,000")
    click("#step")
    assert find("#epoch").text == "5,001"

    write_report(tmp_path / "report.html", model, X, y, Provenance("xor.csv", "glassnet fit"))
    firefox.get((tmp_path / "report.html").as_uri())
    assert find("h1").text == "Classification of y"
    charts = firefox.find_elements("css selector", "figure svg")
    shown = [chart for chart in charts if chart.rect["width"] > 300]
    assert len(shown) == len(firefox.find_elements("css selector", "figure")) > 2
