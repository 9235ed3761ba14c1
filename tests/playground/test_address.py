import pytest
from playground.client import Client, trials

from glassnet.playground.address import read_address, write_address
from glassnet.playground.configuration import Configuration, DrawnPoint


@pytest.mark.parametrize(
    "config",
    [
        Configuration(hidden=(), l1=1e-5, data_seed=4, hide=("data", "walk"), show_test=False),
        Configuration("table", inputs=("a&b=c", "1_0"), target="é #", task="classification"),
        Configuration("drawn_curve", curve_points=(DrawnPoint(-0.25, 3.0, 1, True),)),
    ],
)
def test_an_address_gives_its_configuration_back(config):
    reading = {"sheet": "a&b", "missing": "-200; n/a"} if config.data == "table" else {}
    assert read_address(write_address(config, reading), "sine") == (config, reading, [])


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        ("hidden=500", "hidden can be at most 12, not 500"),
        ("noise=lots", "'lots'"),
        ("test=nan", "test must be"),
        ("epochs=inf", "epochs must be"),
        ("activation=tan", "did you mean 'tanh'"),
        ("shuffle=maybe", "'maybe'"),
        ("speed=-3", "'-3'"),
        ("features=", "features cannot be empty"),
        ("features=x2", "features cannot be 'x2'"),
        ("lesson=nine", "'nine'"),
        ("hiden=4", "did you mean 'hidden'"),
        ("points=1*1*0*0_1*one*0*0", "'1*one*0*0'"),
        ("points=1*1*0", "x*y*class*held_out"),
    ],
)
def test_one_bad_value_is_named_and_the_rest_is_kept(bad, named):
    client = Client(f"data=drawn_curve&seed=7&{bad}&solver=lm")
    assert named in client.complaint
    assert [client.settings[name] for name in ("data", "seed", "solver")] == [
        "drawn_curve",
        7,
        "lm",
    ]


def test_columns_that_the_table_lacks_are_named(client):
    client.upload(trials())
    client.do("open", address="data=table&inputs=speed&target=heat&hidden=5")
    assert "'speed'" in client.complaint
    assert (client.settings["data"], client.settings["hidden"]) == ("table", [5])
