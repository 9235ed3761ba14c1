"""The real `fit` behind the page's button."""

import io
import shlex
import subprocess
import time
from functools import partial
from threading import Event
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from playground.browsing import expect
from playground.client import trials, workbook
from programs import program

import glassnet
from glassnet.cli import run

MAIN = """#include <stdio.h>
#include "model.h"
int main(void) {
    const double inputs[] = {%s};
    double outputs[1];
    model_predict(inputs, outputs);
    printf("%%.17g", outputs[0]);
}
"""


@pytest.fixture
def quick_fit(monkeypatch):
    """A linear fit, which first reports its progress until the returned event is set."""
    go_on = Event()

    def fit(X, y, progress, **options):
        while not go_on.wait(0.01):
            progress(0.5, "searching")
        return glassnet.fit(X, y, hidden=(), effort="low", progress=progress, **options)

    monkeypatch.setattr("glassnet.playground.table_fit.fit", fit)
    yield go_on
    go_on.set()


def finished(client):
    while client.do("watch_fit")["fit"]["progress"]:
        time.sleep(0.01)
    return client.fit


def test_from_a_dropped_workbook_to_c_that_equals_the_page(visit, tmp_path, monkeypatch):
    monkeypatch.setattr("glassnet.playground.table_fit.fit", partial(glassnet.fit, effort="low"))
    gcc, random = program("gcc"), np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(1, 2, (30, 8)).round(3), columns=list("abcdefgh"))
    y = X.sum(axis=1) + X["a"] ** 2 + random.normal(0, 0.05, 30)
    tab = visit()
    tab.drop(workbook(Trials=X.assign(strength=y)), "trials.xlsx")
    tab.click("#open-fit", "#start-fit")
    tab["#fitted"].wait_for()
    assert "8 inputs" in tab.text("#fit-summary")

    def opened(words):
        with tab.page.expect_popup() as popup:
            tab.page.get_by_role("link", name=words).click()
        return popup.value

    report, page = opened("The report"), opened("The what-if page")
    expect(report.locator("h1")).to_have_text("Regression of strength")
    page.get_by_role("textbox", name="c", exact=True).fill("1,25")
    page.get_by_role("slider", name="h").press("Home")
    inputs = [field.input_value() for field in page.locator(".head input").all()]
    shown = float(page.locator("#result data.predicted").get_attribute("value"))

    with tab.page.expect_download() as download:
        tab.click("#fit-downloads [value=c]")
    ZipFile(download.value.path()).extractall(tmp_path)
    (tmp_path / "main.c").write_text(MAIN % ", ".join(inputs))
    subprocess.run([gcc, "main.c", "model.c", "-lm", "-o", "main"], cwd=tmp_path, check=True)
    assert (len(inputs), inputs[2]) == (8, "1.25")
    assert float(subprocess.check_output(tmp_path / "main")) == pytest.approx(shown, rel=1e-9)


def test_a_fit_shows_its_progress_outlives_a_reload_and_is_cancelled(visit, quick_fit):
    tab = visit()
    tab.upload(trials())
    tab.click("#open-fit")
    tab.choose("#fit-target", "heat")
    tab.click("#fit-inputs [value=site]")
    tab.click("#start-fit", click_count=2)
    tab.page.reload()
    tab.click("#open-fit")
    expect(tab["#fit-stage"]).to_have_text("searching")
    assert (tab.value("#fit-target"), tab["[value=site]:checked"].count()) == ("heat", 0)
    tab.click("#start-fit")
    assert (tab.text("#fit-problem"), tab.text("#start-fit")) == ("The fit was cancelled.", "Fit")


def test_a_model_stays_with_its_table_and_the_report_gives_its_command(
    client, quick_fit, tmp_path, monkeypatch
):
    content = b"t,note,predicted_v,v\n" + b"".join(
        b"%d.5,%d,%d,%d\n" % (t, t % 3, t, t * t if t != 4 else -200) for t in range(20)
    )
    client.upload(content, "my data.csv")
    client.do("reread", options={"missing": "-200"})
    quick_fit.set()
    client.do("fit", target="v", drop=["note"])
    model = finished(client)["model"]
    assert "'predicted_v' as earlier predictions" in model["notes"][0]
    saved = client.download("json", fitted=True)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "my data.csv").write_bytes(content)
    report = client.session.fits.page(*model["pages"]["report.html"].split("/")[1:])
    _, *command = shlex.split(BeautifulSoup(io.BytesIO(report), "html.parser").pre.text)
    assert run([*command, "--hidden", "none", "--effort", "low"]) == 0
    assert (tmp_path / "model.json").read_bytes() == saved

    client.do("reread", options={"missing": ""})
    assert client.fit["model"] is None
    assert "fit a model" in client.ask("download", format="c", fitted=True)["error"]
    client.do("undo")
    assert client.fit["model"] == model
    client.do("fit", target="v", drop=["t", "note"])  # which fails, and loses nothing
    assert ("cannot be fitted" in finished(client)["problem"], client.fit["model"]) == (True, model)


def test_a_fit_that_names_nothing(client):
    assert "drop a table" in client.ask("fit", target="heat")["error"]
    client.upload(trials())
    assert "no column 'wear'" in client.ask("fit", target="wear")["error"]
