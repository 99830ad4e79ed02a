"""Writing to a terminal, or to whatever stands in for one, within what it can show."""

from __future__ import annotations

import locale
import os
import re
import sys

_ONE_FOR_ONE = str.maketrans(
    "∂·×−⁽⁾⁻⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉ₙ⊙′⎡⎢⎣⎤⎥⎦⋮⋱�",
    "d**-()-01234567890123456789n*'[[[]]]::?",
)
_SPELLED_OUT = str.maketrans(
    {
        "①": "(1)", "②": "(2)", "…": "...", "→": "->", "←": "<-", "√": "sqrt ", "π": "pi",
        "≤": "<=", "≥": ">=", "≠": "!=", "Σ": "sum", "½": "1/2", "‖": "||", "ᵀ": "^T",
        "δ": "delta", "θ": "theta", "μ": "mu", "λ": "lambda",
    }
)  # fmt: skip
_SIGNS = "".join(map(chr, [*_ONE_FOR_ONE, *_SPELLED_OUT]))
# Bold, cyan and red, which stay apart for colour-blind readers, on light and dark backgrounds.
_COLOURS = {
    r"^step \d+ of \d+.*": "1",
    r"^-> .*": "1;36",
    r"(?<=  = )\S+$": "1;36",
    r"\bnan\b|^\*\*\* .*": "1;31",
}


class Terminal:
    """Prints to `sys.stdout`: in ASCII if it must, and in colour if it may.

    >>> Terminal(ascii=True).say("∂y/∂x = 3·x²")
    dy/dx = 3*x^2
    """

    def __init__(self, *, ascii: bool = False) -> None:
        self.encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        on_screen, kind = sys.stdout.isatty(), os.environ.get("TERM")
        self.colour = on_screen and kind != "dumb" and "NO_COLOR" not in os.environ
        self.ascii = ascii or not _can_encode(self.encoding)
        if on_screen and os.name == "posix":
            # Python may write UTF-8 although the locale, or the bare console's font, lacks it.
            self.ascii |= kind == "linux" or not _can_encode(locale.getencoding())

    def say(self, text: object = "") -> None:
        print(self.fitted(text, colour=self.colour))

    def fitted(self, text: object, *, colour: bool = False) -> str:
        shown = in_ascii(str(text)) if self.ascii else str(text)
        if colour:
            for pattern, code in _COLOURS.items():
                shown = re.sub(pattern, f"\x1b[{code}m\\g<0>\x1b[0m", shown, flags=re.MULTILINE)
        return shown.encode(self.encoding, "backslashreplace").decode(self.encoding)


def in_ascii(text: str) -> str:
    """Our own signs, spelled in ASCII. Any other letter in a user's label is left alone."""
    powers = re.sub("(?<![⁽⁻⁰¹²³⁴⁵⁶⁷⁸⁹])(?=[⁻⁰¹²³⁴⁵⁶⁷⁸⁹])", "^", text)
    return powers.translate(_SPELLED_OUT).translate(_ONE_FOR_ONE).replace("sqrt (", "sqrt(")


def _can_encode(encoding: str) -> bool:
    return _SIGNS.encode(encoding, "replace").decode(encoding) == _SIGNS
