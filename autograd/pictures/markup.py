"""The look that all pictures share, and the one way in which text enters a picture.

Every label is one of Graphviz's HTML-like labels, and all its text passes through `text`. No text
of a user's goes anywhere else: Graphviz does not escape font names, links or tooltips reliably.
"""

from __future__ import annotations

import html
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import graphviz

from autograd.stepping import printable
from autograd.support.wording import truncated

SANS = "Helvetica,Arial,Liberation Sans,sans-serif"  # three fonts with the same widths
MONO = "DejaVu Sans Mono,Menlo,Consolas,monospace"
MAX_LINE = 400  # characters; Graphviz fails on a line of 16 kB


class Colour:
    """Blue for what flows forward and orange for what flows back, as in Okabe and Ito's palette.

    Colour-blind readers can tell these two apart, and no meaning rests on colour alone.
    """

    PAPER = "#ffffff"  # painted behind every picture, so that it reads on a dark page too
    INK = "#1a1f24"
    QUIET = "#59636e"
    LINE = "#78828c"
    FAINT = "#eef0f2"
    VALUE = "#005a96"
    VALUE_LINE = "#0072b2"
    VALUE_TINT = "#d6ebfa"
    GRAD = "#a84300"
    GRAD_LINE = "#d55e00"
    GRAD_TINT = "#ffe6cc"
    PARAMETER_TINT = "#f9f0a0"
    ALARM = "#a3135f"


def text(
    words: str, colour: str = Colour.INK, *, size: int = 14, bold: bool = False, font: str = SANS
) -> str:
    """One line of text, for a label. Whatever the words are, they show as typed.

    >>> "&lt;w&gt;" in text("<w>")
    True
    """
    line = printable(truncated(words, MAX_LINE)) or " "  # XML forbids control characters
    escaped = html.escape(line).replace("\\", "\\\\")  # or \N would become the node's name
    inner = f"<B>{escaped}</B>" if bold else escaped
    return f'<FONT FACE="{font}" POINT-SIZE="{size}" COLOR="{colour}">{inner}</FONT>'


@dataclass(frozen=True)
class Words:
    """One line of text, and the room that it takes in points. `+` joins two looks on a line."""

    markup: str
    width: float
    height: int

    def __add__(self, more: Words) -> Words:
        height = max(self.height, more.height)
        return Words(self.markup + more.markup, self.width + more.width, height)


def measured(
    words: str, colour: str = Colour.INK, *, size: int = 15, bold: bool = False, font: str = SANS
) -> Words:
    """As `text`, for a canvas, which must know the room before Graphviz sets the text.

    >>> measured("0.5").width < measured("0.5", bold=True).width
    True
    """
    words = truncated(words, MAX_LINE)
    width = text_width(words, size) * (1.04 if bold else 1)
    if font == MONO:
        width = size * sum(1.0 if _is_wide(c) else 0.62 for c in words)
    return Words(text(words, colour, size=size, bold=bold, font=font), width, size + 5)


def text_width(words: str, size: float) -> float:
    """A slight overestimate of the width of a line in Helvetica.

    >>> text_width("0.5", 10) < text_width("0.25", 10)
    True
    """
    return size * sum(map(_letter_width, words))


def _letter_width(letter: str) -> float:
    if letter in " .,:()[]/′·iljft":
        return 0.32
    if unicodedata.decomposition(letter).startswith("<su"):  # a subscript or a superscript
        return 0.42
    if letter in "MWmw⊙@%…→①②�" or _is_wide(letter):
        return 1.0
    return 0.72 if letter.isupper() or letter == "&" else 0.58


def _is_wide(letter: str) -> bool:
    return unicodedata.east_asian_width(letter) in "WF"


def cell(content: str, **attributes: object) -> str:
    """A table cell.

    >>> cell("", colspan=2)
    '<TD COLSPAN="2"></TD>'
    """
    return f"<TD{_attributes(attributes)}>{content}</TD>"


def table(rows: Iterable[str], **attributes: object) -> str:
    """A table with no lines, from rows of cells.

    >>> table([cell("")]).count("<TR>")
    1
    """
    attributes = {"border": 0, "cellborder": 0, "cellspacing": 0, "cellpadding": 1} | attributes
    body = "\n".join(f"<TR>{row}</TR>" for row in rows)
    return f"<TABLE{_attributes(attributes)}>{body}</TABLE>"


def new_graph(**attributes: str) -> Any:
    """An empty `graphviz.Digraph` on white paper.

    >>> "rankdir=LR" in new_graph(rankdir="LR").source
    True
    """
    return graphviz.Digraph(
        graph_attr={"bgcolor": Colour.PAPER, "fontname": SANS, "pad": "0.2", "margin": "0"}
        | attributes,
        node_attr={"fontname": SANS, "shape": "none", "margin": "0"},
        edge_attr={"fontname": SANS, "color": Colour.LINE, "arrowsize": "0.7"},
    )


def _attributes(attributes: dict[str, object]) -> str:
    return "".join(f' {name.upper()}="{value}"' for name, value in attributes.items())
