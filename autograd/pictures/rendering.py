"""From DOT to SVG, PNG or PDF, with the Graphviz inside pygraphviz or else a `dot` on PATH.

Graphviz runs in a child process. In ours, a large picture would hold the interpreter and ignore
Ctrl-C, and a crash would take the user's work with it.
"""

from __future__ import annotations

import importlib.util
import pickle
import re
import shutil
import subprocess
import sys
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from autograd.pictures import layout_process
from autograd.pictures.markup import MONO, SANS

TIME_LIMIT = 60  # seconds for one picture
_RAISED, _LOWERED = "⁰¹²³⁴-⁹⁻⁽⁾ᵀ", "₀-₉ᵢⱼₖₙ"
_RUNS = re.compile(f"([{_RAISED}]+)|((?:[{_LOWERED}],?)*[{_LOWERED}])|([^{_RAISED}{_LOWERED}]+)")

_WHAT_TO_INSTALL = """\
Pictures need Graphviz, and none could be loaded ({reason}). Install either of these:
  pip install "pygraphviz>=2.0.4"   (a slim Linux also needs libglib2.0-0, libx11-6, libxext6,
                                     libxrender1 and libexpat1)
  Graphviz itself, with `dot` on PATH: apt install graphviz, brew install graphviz,
                                       or winget install graphviz
Saving as .dot needs neither."""


def render(dots: Sequence[str], file_format: str) -> list[bytes]:
    """The content of a file for each graph. Starting Graphviz is slow, so all share one process.

    >>> [pdf[:4] for pdf in render(["digraph { a -> b }"], "pdf")]
    [b'%PDF']
    """
    if sys.platform == "darwin":
        dots = [_with_mac_fonts(dot) for dot in dots]
    return _run_graphviz(dots, file_format)


def render_svgs(dots: Sequence[str]) -> list[str]:
    """For each graph, an <svg> element that can stand alone as a file, or inside a page.

    >>> render_svgs(["digraph { a -> b }"])[0][:4]
    '<svg'
    """
    return [_tidied(svg.decode()) for svg in render(dots, "svg")]


def _tidied(svg: str) -> str:
    svg = svg.replace("\r\n", "\n")
    # An SVG made on a Mac may be read anywhere, so it gets its lists of fonts back.
    svg = re.sub('font-family="Helvetica[^"]*"', f'font-family="{SANS}"', svg)
    svg = svg.replace('font-family="Menlo"', f'font-family="{MONO}"')
    # Comments and titles hold only our inner names for nodes, which would show as tooltips.
    return re.sub(r"(<!--.*?-->|<title>.*?</title>)\n?", "", svg[svg.index("<svg") :])


def with_plain_indices(svg: str) -> str:
    """The SVG with its indices as ordinary letters, made smaller and then raised or lowered.

    Unicode's own, such as ₁, are too small for a lecture hall. And few fonts have them, or ‖: for
    their sake, Typst would set the whole line in a wider font.

    >>> with_plain_indices('<text font-size="10">x₁₂</text>')
    '<text font-size="10">x<tspan dy="2.2" font-size="88%">12</tspan></text>'
    """
    lines = re.compile(r'(<text [^>]*font-size="([\d.]+)"[^>]*>)([^<]+)')
    return lines.sub(lambda line: line[1] + _spans(line[3], float(line[2])), svg.replace("‖", "||"))


def _spans(line: str, size: float) -> str:
    """Each moves up or down from the one before, since Firefox knows no `baseline-shift`."""
    spans, level = list[str](), 0.0
    for raised, lowered, plain in _RUNS.findall(line):
        before, level = level, size * (-0.36 if raised else 0.22 if lowered else 0)
        move = f'dy="{level - before:.1f}"'
        if plain:
            spans.append(f"<tspan {move}>{plain}</tspan>" if spans else plain)
        else:
            letters = unicodedata.normalize("NFKC", raised or lowered)
            spans.append(f'<tspan {move} font-size="88%">{letters}</tspan>')
    return "".join(spans)


def _with_mac_fonts(dot: str) -> str:
    """On a Mac, Graphviz sets text with Core Text, which takes one font's name and ignores <B>."""
    dot = re.sub(f'FACE="{SANS}"(?=[^>]*><B>)', 'FACE="Helvetica-Bold"', dot)
    return dot.replace(f'FACE="{SANS}"', 'FACE="Helvetica"').replace(
        f'FACE="{MONO}"', 'FACE="Menlo"'
    )


def _run_graphviz(dots: Sequence[str], file_format: str) -> list[bytes]:
    reason = "pygraphviz is not installed"
    package = importlib.util.find_spec("pygraphviz")
    if package and package.origin:
        packages = str(Path(package.origin).parent.parent)
        # -P keeps the files beside the script from standing in for modules of the same name.
        command = [sys.executable, "-P", layout_process.__file__, file_format, packages]
        result = _run(command, pickle.dumps(list(dots)), TIME_LIMIT * len(dots))
        if result.returncode != layout_process.CANNOT_LOAD:
            return list(pickle.loads(_output(result, file_format)))
        reason = f"pygraphviz: {result.stderr.decode(errors='replace').strip()}"
    if program := shutil.which("dot"):
        results = (_run([program, f"-T{file_format}"], dot.encode(), TIME_LIMIT) for dot in dots)
        return [_output(result, file_format) for result in results]
    raise ImportError(_WHAT_TO_INSTALL.format(reason=reason))


def _run(command: list[str], given: bytes, seconds: float) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(command, input=given, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise TimeoutError(
            f"Graphviz had not finished after {seconds} seconds. Draw a smaller part, "
            "with a lower max_nodes or with around=."
        ) from None


def _output(result: subprocess.CompletedProcess[bytes], file_format: str) -> bytes:
    complaints = result.stderr.decode(errors="replace").strip()
    # Graphviz reports some errors, such as a bad label, only in words.
    if result.returncode or not result.stdout or re.search("^Error:", complaints, re.MULTILINE):
        raise RuntimeError(
            f"Graphviz could not make the {file_format.upper()} (exit status {result.returncode}). "
            f"Draw a smaller part, or save as .dot to see what it was given.\n{complaints[-1000:]}"
        )
    return result.stdout
