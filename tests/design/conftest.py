import shlex

import pytest

from glassnet.cli import run


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(line, status=0):
        capsys.readouterr()
        returned = run(shlex.split(line))
        printed = capsys.readouterr()
        assert returned == status, printed.err
        return printed

    return command
