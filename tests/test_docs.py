"""Every example in the manual runs. The blocks of one page share their names, as in a session."""

import doctest
import re
import shlex
import subprocess
import sys
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_session(code, names, page):
    test = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), 0)
    test.globs = names
    assert doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed == 0


def run_commands(code):
    for command, shown in re.findall(r"^\$ stepgrad (.*)\n((?:(?!\$ ).*\n)*)", code, re.M):
        printed = subprocess.run(
            [sys.executable, "-X", "utf8", "-m", "autograd", *shlex.split(command)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ).stdout
        assert doctest.OutputChecker().check_output(shown, printed, FLAGS), printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session = types.ModuleType("session")
    monkeypatch.setitem(sys.modules, "session", session)
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    for language, code in blocks:
        if language == "python":
            exec(compile(code, page.name, "exec"), vars(session))
        elif language == "pycon":
            run_session(code, vars(session), page)
        elif language == "console":
            run_commands(code)


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
