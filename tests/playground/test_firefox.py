"""A short run of the playground and the report in Firefox."""

from browsers import wait_until

import glassnet
from glassnet.report import Provenance, write_report


def test_train_walk_download_go_back_and_read_a_report(firefox, home, tmp_path):
    def settle():
        wait_until(lambda: firefox.each("#result[aria-busy=false]", "1"))

    def click(*selectors):
        for selector in selectors:
            firefox.click(selector)
            settle()

    firefox.open(f"{home}#data=xor&hidden=1&speed=1000000000")
    settle()
    click("#add-neuron-0")
    firefox.keys(" ")  # plays, and does not press the button again
    settle()
    assert (firefox.text("#epoch"), firefox.text("#layers b")) == ("5,000", "2")

    click("#open-walk", *["#next"] * 4)
    assert firefox.text("#stage") == "5 of 7: Backward, layer 1"
    assert "agrees" in firefox.text("#chain")

    click("#open-home")
    (tmp_path / "model.json").write_bytes(firefox.download("#downloads [value=json]"))
    model, (X, y) = glassnet.load(tmp_path / "model.json"), glassnet.datasets.gate()
    assert model.predict(X).tolist() == y.tolist()

    firefox.open(f"{home}icon.svg")
    firefox.run("() => history.back()")
    wait_until(lambda: firefox.text("body:not(:has(dialog[open])) #epoch") == "5,000")
    click("#step")
    assert firefox.text("#epoch") == "5,001"

    write_report(tmp_path / "report.html", model, X, y, Provenance("xor.csv", "glassnet fit"))
    firefox.open((tmp_path / "report.html").as_uri())
    assert firefox.text("h1") == "Classification of y"
    shown = firefox.each("figure svg", "it.getBoundingClientRect().width > 300")
    assert sum(shown) == len(firefox.each("figure", "1")) > 2
