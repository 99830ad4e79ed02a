"""Real TeX and a real PDF reader, for tests that hold a saved file to what it shows."""

import os
import shutil
import subprocess

import pytest


def needs(program):
    if not shutil.which(program):  # in CI, a missing program must not pass for success
        (pytest.fail if "CI" in os.environ else pytest.skip)(f"{program} is not installed")


def pages_of(pdf):
    needs("pdftotext")
    return subprocess.check_output(["pdftotext", "-raw", pdf, "-"]).decode().split("\f")[:-1]


def compiled(tex):
    """The PDF that pdfLaTeX makes, with no error and nothing that runs over the margin."""
    needs("pdflatex")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", tex.name]
    run = subprocess.run(command, cwd=tex.parent, capture_output=True)
    assert run.returncode == 0 and b"Overfull" not in run.stdout, run.stdout[-1500:]
    return tex.with_suffix(".pdf")
