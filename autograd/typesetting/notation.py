"""How numbers and names are written, and how they line up in columns."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from autograd.support.wording import checked_count

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LOWERED = str.maketrans("0123456789_", "₀₁₂₃₄₅₆₇₈₉,")
_INDEXED = re.compile(r"([A-Za-zα-ω])(?:([0-9]+)?_)?([0-9]+(?:_[0-9]+)?)(#[0-9]+)?")


def format_number(x: float, precision: int = 4) -> str:
    """A number to `precision` significant digits. Whole digits are kept up to a billion.

    >>> [format_number(x) for x in (3.0, -2 / 3, 2.1e-9, 123456.7)]
    ['3', '−0.6667', '2.1e-09', '123457']
    """
    text = f"{x + 0.0:.{precision}g}"  # adding 0 turns −0 into 0
    if "e+" in text and abs(x) < 1e9:
        text = f"{x:.0f}"
    return "−" + text[1:] if text[0] == "-" else text


def checked_precision(precision: int) -> int:
    """The number of significant digits, once it is known to be one that a float has.

    >>> checked_precision(6)
    6
    """
    return checked_count(precision, "precision", 1, 17)


def pretty_name(name: str) -> str:
    """A name with its indices set as in a textbook: the layer above, the neurons below.

    >>> [pretty_name(name) for name in ("w2_1_11", "z3_1", "x1", "loss")]
    ['w⁽²⁾₁,₁₁', 'z⁽³⁾₁', 'x₁', 'loss']
    """
    match = _INDEXED.fullmatch(name)
    if match is None:
        return printable(name)
    letter, layer, indices, repeat = match.groups("")
    above = f"⁽{layer.translate(_RAISED)}⁾" if layer else ""
    return f"{letter}{above}{indices.translate(_LOWERED)}{repeat}"


def printable(text: str) -> str:
    r"""The text with its control characters replaced, so that it cannot command a terminal.

    >>> printable("a\x1b[2J")
    'a�[2J'
    """
    return text if text.isprintable() else "".join(c if c.isprintable() else "�" for c in text)


def columns(rows: Sequence[Sequence[object]], alignment: str) -> list[str]:
    """Rows of cells as lines. `alignment` has a `<` or a `>` for each column.

    >>> columns([["x", "1"], ["rate", "0.5"]], "<>")
    ['x      1', 'rate 0.5']
    """
    texts = [list(map(str, row)) for row in rows]
    widths = [max(map(width, column)) for column in zip(*texts, strict=True)]
    return [" ".join(map(_padded, row, widths, alignment)).rstrip() for row in texts]


def beside(*texts: str) -> str:
    """Texts side by side. Where some have several lines, as a matrix has, their middles line up."""
    if "\n" not in (one_line := "".join(texts)):
        return one_line
    blocks = [text.split("\n") for text in texts]
    lines = [""] * max(map(len, blocks))
    for block in blocks:
        margin, above = max(map(width, lines)), (len(lines) - len(block)) // 2
        for k, line in enumerate(block, above):
            lines[k] = _padded(lines[k], margin, "<") + line
    return "\n".join(lines)


def too_wide(lines: Sequence[str]) -> bool:
    """Whether any of the lines, indented by two, would wrap on a terminal of 80 columns."""
    return any(width(line) > 78 for line in lines)


def width(text: str) -> int:
    """The cells that a terminal gives the text: two for 权, and none for the hat of ŷ."""
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)


def _padded(cell: str, size: int, side: str) -> str:
    padding = " " * (size - width(cell))
    return cell + padding if side == "<" else padding + cell
