"""The main entry points explain every argument, in numpydoc form, and give an example."""

import inspect

import pandas as pd
import pytest
from docstring_parser import DocstringStyle, parse

import glassnet


def explained(docstring, section):
    """The names that have a description. One entry may name several, as in `X, y : array`."""
    entries = parse(docstring, DocstringStyle.NUMPYDOC).params
    return {
        name.strip(" *")
        for entry in entries
        if entry.args[0] in section and entry.description
        for name in entry.arg_name.split(",")
    }


@pytest.mark.parametrize(
    "name",
    [
        "fit",
        "train",
        "sweep",
        "export",
        "optimize",
        "propagate",
        "invert",
        "suggest",
        "MLPRegressor",
        "MLPClassifier",
    ],
)
def test_every_argument_is_explained(name):
    subject = getattr(glassnet, name)
    arguments = set(inspect.signature(subject).parameters)
    assert explained(subject.__doc__, {"param", "other_param"}) == arguments
    assert parse(subject.__doc__, DocstringStyle.NUMPYDOC).examples


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", ["MLPRegressor", "MLPClassifier"])
def test_every_attribute_of_an_estimator_is_explained(name):
    X, y = glassnet.datasets.gate()
    estimator = getattr(glassnet, name)(max_iter=1).fit(pd.DataFrame(X, columns=["a", "b"]), y)
    attributes = {key for key in dir(estimator) if key.endswith("_") and not key.startswith("_")}
    assert explained(estimator.__doc__, {"attribute"}) == attributes


def test_a_name_with_no_description_is_not_explained():
    docstring = "Add.\n\nParameters\n----------\na, b : int\n    The terms.\nc : int\n"
    assert explained(docstring, {"param"}) == {"a", "b"}
