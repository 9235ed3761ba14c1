import gc
import json
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from glassnet import limits
from glassnet.cli import run
from glassnet.playground.session import Session


def status(address, path="/", **headers):
    with closing(HTTPConnection(address)) as connection:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status


def tab(address, query="", **options):
    return connect(f"ws://{address}/session{query}", proxy=None, **options)


def test_only_its_own_pages_are_answered(running):
    _, address = running
    assert status(address) == status(address, Origin=f"http://{address}") == 200
    assert status(address, Host="elsewhere.example") == 400
    for origin in ("http://elsewhere.example", "http://127.0.0.1:1", "null"):
        assert status(address, Origin=origin) == 403
        with pytest.raises(InvalidStatus, match="403"), tab(address, origin=origin):
            pass


def test_only_the_pages_files_are_served(running):
    assert status(running[1], "/main.js") == 200
    assert status(running[1], "/../server.py") == status(running[1], "/%2e%2e/server.py") == 404
    assert status(running[1], "/fits/unknown/report.html") == 404


def ask(own, kind, **fields):
    own.send(json.dumps({"action": {"type": kind, **fields}}))
    return json.loads(own.recv())


def test_tabs_are_capped_and_only_a_few_closed_ones_are_kept(running):
    def sessions():
        gc.collect()
        return sum(type(thing) is Session for thing in gc.get_objects())

    before = sessions()
    with ExitStack() as tabs:
        for _ in range(limits.PLAYGROUND_TABS):
            assert "solvers" in tabs.enter_context(tab(running[1])).recv()
        with tab(running[1]) as extra, pytest.raises(ConnectionClosed, match="the limit"):
            extra.recv()
    deadline = time.monotonic() + 60
    while sessions() > before + limits.PLAYGROUND_CLOSED_TABS:
        assert time.monotonic() < deadline
    with tab(running[1]) as again:
        assert "solvers" in again.recv()


def test_a_session_is_found_again_only_by_its_key(running):
    with tab(running[1]) as first:
        key = json.loads(first.recv())["key"]
        ask(first, "open", address="data=xor")
    with tab(running[1], f"?key={key}") as again, tab(running[1], "?key=another") as other:
        assert json.loads(again.recv())["key"] == key
        assert json.loads(other.recv())["key"] not in (key, "another")
        assert ask(again, "inspect")["settings"]["data"] == "xor"
        assert "error" in ask(other, "inspect")


def test_uploads_are_capped(running):
    def upload(size):
        with tab(running[1]) as own:
            own.recv()
            own.send(b"\0" * size)
            return own.recv()

    assert "error" in upload(1000)
    with pytest.raises(ConnectionClosed):
        upload(limits.PLAYGROUND_UPLOAD_BYTES + 20_000)


def test_a_port_in_use(running, capsys):
    assert run(["playground", "--no-browser", "--port", running[1].split(":")[1]]) == 2
    assert "is in use" in capsys.readouterr().err


def test_the_command_serves_a_table_until_ctrl_c(tmp_path):
    (tmp_path / "data.csv").write_text("t;v\n0,5;1\n1,5;-200\n2,5;4\n")
    flags = ["data.csv", "--missing", "-200", "--port", "0", "--no-browser"]
    command = [sys.executable, "-m", "glassnet", "playground", *flags]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            with tab(process.stdout.readline().split("/")[2]) as own:
                own.recv()
                opened = ask(own, "open", address="")
                assert (opened["table"]["name"], len(opened["data"]["points"])) == ("data.csv", 2)
                assert len(ask(own, "reread", options={"missing": ""})["data"]["points"]) == 3
                process.send_signal(signal.SIGINT)
                assert process.wait(30) == 130
        finally:
            process.kill()
