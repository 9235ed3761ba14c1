import pytest
from playground.client import Client

WALK = {"walking": True}


def last_stage(client):
    client.do("inspect", select=WALK)
    client.do("inspect", select={"stage": client.walk["stages"] - 1})
    return client.walk


@pytest.mark.parametrize("rate", [0.5, 1e-3, 1e-5, 1e-9])
def test_every_change_has_the_digits_to_be_seen(rate):
    loss, new_loss, *updates = last_stage(Client(f"data=circle&learning_rate={rate}"))["equations"]
    assert loss["sides"] != new_loss["sides"]
    assert len(updates) == 105
    for update in updates:
        working, result = update["sides"]
        assert float(working.split(" − ")[0].strip("()")) != float(result)


def test_a_weight_that_does_not_change_says_why():
    walk = last_stage(Client("data=xor&init=zeros"))
    assert walk["chain"][1]["remark"] == "no change: the slope is 0"
    assert walk["chain"][0]["remark"] == "finite difference 0: agrees"


@pytest.mark.parametrize("address", ["data=sine&learning_rate=3", "data=sine&learning_rate=10"])
def test_the_check_agrees_only_with_an_equal_number(address):
    client, remarks = Client(address), []
    for _ in range(12):
        for layer, source in [(0, 0), (0, None), (1, 2), (1, None)]:
            weight = {"layer": layer, "source": source, "neuron": 0}
            client.do("inspect", select=WALK | {"weight": weight})
            gradient = client.walk["chain"][0]
            remarks.append(remark := gradient["remark"])
            if "agrees" in remark:
                checked = float(remark.split()[2].rstrip(":"))
                assert checked == pytest.approx(float(gradient["sides"][-1]), rel=2e-3, abs=0)
        client.do("step")
    assert all("agrees" in remark for remark in remarks[:4])
    assert "lost in rounding" in remarks[-4]
    assert "enormous" in client.walk["warning"]


def test_numbers_that_overflow_end_the_walk_but_not_the_session():
    client = Client("data=sine&learning_rate=1000000&activation=identity")
    for _ in range(50):
        if "error" in client.ask("step", select=WALK):
            break
    client.do("inspect", select={"stage": 0})
    assert client.walk["overflows"]
    client.do("reset")
    assert client.walk["title"] == "The inputs"


def test_a_taken_step_is_shown_only_while_it_is_the_last_change():
    client = Client("data=xor")
    for kind, fields in [
        ("weight", {"value": 1}),
        ("inspect", {"select": {"row": 0}}),
        ("train", {"epochs": 1, "until": 1}),
    ]:
        client.do("step", select=WALK | {"row": 3})
        assert client.walk["kind"] == "taken"
        client.do(kind, **fields)
        assert client.walk["kind"] == "inputs"
