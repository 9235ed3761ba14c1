from pathlib import Path

import pytest
from bs4 import BeautifulSoup

import glassnet
from glassnet import Model, Network


@pytest.mark.parametrize("name", ["1-several-targets", "2-regression", "2-classifier"])
def test_the_summary_has_the_held_out_error(name):
    model = glassnet.load(Path(__file__).parent / "samples" / f"{name}.model.json")
    page = BeautifulSoup(model._repr_html_(), "html.parser")
    figures = model.describe()["held_out"]["targets"][model.targets[0]]
    expected = f"{figures['rmse']:.4g}" if "rmse" in figures else f"{figures['accuracy']:.1%}"
    assert page.strong.text == str(model).splitlines()[0]
    assert page.td.text == expected


def test_names_stay_text():
    model = Model.from_network(Network([1, 1]), inputs=["<img src=x>"], targets=["<i>&amp;"])
    page = BeautifulSoup(model._repr_html_(), "html.parser")
    assert not page.select("img, i")
    assert "<img src=x>" in page.text
    assert "<i>&amp;" in page.text
