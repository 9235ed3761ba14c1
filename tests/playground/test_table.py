import io
from zipfile import ZipFile

import pytest
from playground.client import trials

from glassnet.playground.table_file import in_page_words


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\x89PNG\r\n\x1a\n\0\0\0",
        b"PK\x03\x04 cut short",
        b"a\n1\n2\n",
        b"a,b\n1,\n2,\n,3\n,4\n",
    ],
)
def test_a_bad_file_is_named_and_the_old_table_is_kept_whole(client, content):
    client.upload(trials())
    before = client.everything()
    error = client.upload(content, "bad.csv")["error"]
    assert ("bad.csv" in error, "--" in error) == (True, False)
    assert client.everything() == before


def test_columns_are_found_that_share_rows(client):
    client.upload(b"a,b,c,d\n1,,2,\n2,,3,\n,5,,1\n,6,,7\n")
    assert (client.settings["inputs"], client.settings["target"]) == (["b"], "d")
    assert "not filled in the same rows" in client.ask("change", changes={"inputs": ["a"]})["error"]


def test_a_large_table_is_sampled_and_keeps_the_chosen_columns(client):
    client.upload(trials())
    client.change(inputs=["load"], target="grade")
    client.upload(trials(3000))
    assert len(client.data["points"]) == 2000
    assert "2,000 of 2,999" in client.data["notes"][-1]
    assert client.data["inputs"] == ["load"]


def test_a_category_is_one_input_for_each_label(client):
    client.upload(trials())
    client.change(inputs=["grade", "load"], target="heat")
    assert client.data["labels"] == ["a", "b'", "c", "x₂"]
    assert list(client.data["choices"]) == ["x1", "x2", "x2x2", "sin2"]


def test_the_options_of_reading_add_up_and_can_be_guessed_again(client):
    client.upload(b"t,v\n1,2\n2,-200\n3,5\n4,7\n")
    client.do("reread", options={"missing": "-200; -999"})
    assert "footer" in client.ask("reread", options={"footer": "one"})["error"]
    client.do("reread", options={"footer": "1"})
    assert sorted(client.data["points"]) == [[1, 2], [3, 5]]
    client.do("reread", options={"footer": ""})
    assert len(client.data["points"]) == 3


def test_an_address_reads_the_open_table_again_or_says_why_it_cannot(client):
    client.upload(b"t,v\n1,2\n2,-200\n3,5\n4,7\n")
    client.do("open", address="data=table&missing=-200")
    assert (len(client.data["points"]), client.complaint) == (3, "")
    client.do("open", address="data=table&footer=two")
    assert (len(client.data["points"]), "footer must be" in client.complaint) == (3, True)


def test_a_file_of_an_archive_is_chosen_as_a_sheet_is(client):
    with ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("first.csv", "a,b\n1,2\n3,5\n")
        archive.writestr("second.csv", "p,q\n1,2\n3,5\n")
    refusal = client.upload(content.getvalue(), "both.zip")
    assert ("“Sheet”" in refusal["error"], refusal["file"]["form"][0]["label"]) == (True, "Sheet")
    client.do("reread", options={"sheet": "second.csv"}, refused=True)
    assert (client.table["name"], client.data["target"]) == ("both.zip", "q")


@pytest.mark.parametrize(
    ("message", "wanted"),
    [
        ("if that is wrong, say --decimal point", "if that is wrong, set “Decimal mark: point”"),
        ("say --no-units", "set “Units row: no”"),
        ("--footer 0 keeps every row", "“Footer rows: 0” keeps every row"),
        ("a column '--skip'", "a column '--skip'"),
    ],
)
def test_flags_are_given_the_pages_names(message, wanted):
    assert in_page_words(message) == wanted
