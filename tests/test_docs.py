"""Run the examples of the README and of every page under docs/, and check their links.

A page's `python` blocks run in order in one namespace, and its `pycon` blocks as doctests. In a
`console` block, each `$ glassnet` line runs, and must print what is shown under it. `...` matches
anything. `<!-- not run -->` on the line above a block leaves it out.
"""

import doctest
import importlib
import re
import shlex
import shutil
from pathlib import Path

import matplotlib
import pytest

from glassnet import fitting
from glassnet.cli import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "benchmarks/README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(<!-- not run -->\n)?( *)```(\w*)\n(.*?)^\2```", re.M | re.S)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for table in (ROOT / "examples").glob("*.csv"):
        shutil.copy(table, tmp_path)
    monkeypatch.chdir(tmp_path)
    fit = fitting.fit
    monkeypatch.setattr(
        fitting, "fit", lambda *data, **given: fit(*data, **{"effort": "low"} | given)
    )
    matplotlib.use("agg")
    from matplotlib import pyplot

    yield tmp_path
    pyplot.close("all")


def run_page(text, name, capsys):
    namespace = {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        skipped, indent, language, code = block.groups()
        code, line = re.sub(f"(?m)^{indent}", "", code), text.count("\n", 0, block.start(4))
        if skipped:
            continue
        if language == "python":
            exec(compile("\n" * line + code, name, "exec"), namespace)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(code, {}, name, name, line)
            test.globs, report = namespace, []
            runner = doctest.DocTestRunner(optionflags=LOOSELY, verbose=False)
            assert not runner.run(test, out=report.append, clear_globs=False).failed, "".join(
                report
            )
        elif language == "console":
            run_commands(code, capsys)


def run_commands(session, capsys):
    for entry in re.split(r"(?m)^\$ ", session.replace("\\\n", ""))[1:]:
        command, _, shown = entry.partition("\n")
        program, *arguments = shlex.split(command, comments=True)
        if program == "glassnet":
            capsys.readouterr()
            status = run(arguments)
            out, err = capsys.readouterr()
            assert status == 0, f"{command}\n{err}"
            if shown.strip():
                assert doctest.OutputChecker().check_output(shown, out, LOOSELY), (
                    f"{command}\n{out}"
                )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, folder, capsys):
    run_page(page.read_text("utf-8"), str(page), capsys)


@pytest.mark.parametrize(
    "block",
    [
        "python\nassert 1 == 2",
        "pycon\n>>> 1 + 1\n3",
        "console\n$ glassnet explain --no-such-flag",
        "console\n$ glassnet explain\nTwo steps ...",
    ],
)
def test_a_wrong_example_fails(block, capsys):
    with pytest.raises(AssertionError):
        run_page(f"```{block}\n```\n", "page", capsys)
    run_page(f"<!-- not run -->\n```{block}\n```\n", "page", capsys)


DOCUMENTED = [
    ".".join(source.relative_to(ROOT / "src").with_suffix("").parts)
    for source in sorted((ROOT / "src").rglob("*.py"))
    if ">>> " in source.read_text("utf-8")
]


@pytest.mark.parametrize("module", DOCUMENTED)
def test_the_docstrings_examples_run(module, folder):
    result = doctest.testmod(importlib.import_module(module), optionflags=LOOSELY, verbose=False)
    assert result.attempted > 0 == result.failed


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    text = re.sub(r"`[^`\n]+`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or target.suffix != ".md" or anchor in anchors(target), f"{path}#{anchor}"
