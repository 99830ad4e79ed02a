"""A picture's frames as 16:9 slides, each with its working beside it. `deck.typ` lays them out."""

from __future__ import annotations

import re
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

from autograd.pictures.frames import Frame
from autograd.stepping.sources import Source
from autograd.support.wording import truncated
from autograd.typesetting.typst import PREAMBLE, as_pdf, as_typst, string

WIDTH, HEIGHT, GAP = 896, 432, 24  # points, under the title
TEXT_WIDTH, TEXT_HEIGHT = 330, 180  # when it stands beside the picture, and when below
DIGIT = 9.0  # the width of one, in the text
LARGEST_SCALE, LEGIBLE_SCALE = 1.7, 0.85  # of the picture
MOST_SOURCES, LONGEST_CODE = 3, 44


class Arrangement(NamedTuple):
    scale: float  # of the picture
    is_beside: bool


def deck(frames: Sequence[Frame], svgs: Sequence[str]) -> bytes:
    """The PDF. The pictures all have one size."""
    width, height = map(float, re.findall(r'(?:width|height)="([\d.]+)pt"', svgs[0])[:2])
    scale, is_beside = _arrangement(width, height)
    picture_width, picture_height = scale * width, scale * height
    # The text gets all the room that the picture leaves, in two columns if it is below.
    column = WIDTH - GAP - picture_width if is_beside else (WIDTH - GAP) / 2
    settings = (
        f"#let beside = {str(is_beside).lower()}\n#let gap = {GAP}pt\n"
        f"#let picture-size = ({picture_width:.1f}pt, {picture_height:.1f}pt)\n"
    )
    template = files("autograd.pictures").joinpath("deck.typ").read_text(encoding="utf-8")
    slides = [_slide(k, frame, int(column / DIGIT)) for k, frame in enumerate(frames)]
    pictures = {str(k): svg for k, svg in enumerate(svgs)}
    return as_pdf(PREAMBLE + settings + template + "\n".join(slides), pictures)


def _arrangement(width: float, height: float) -> Arrangement:
    """Side by side, unless that would shrink a long and low picture until it cannot be read."""
    beside = min((WIDTH - GAP - TEXT_WIDTH) / width, HEIGHT / height, LARGEST_SCALE)
    below = min(WIDTH / width, (HEIGHT - GAP - TEXT_HEIGHT) / height, LARGEST_SCALE)
    if beside < LEGIBLE_SCALE and below > 1.15 * beside:
        return Arrangement(below, is_beside=False)
    return Arrangement(beside, is_beside=True)


def _slide(k: int, frame: Frame, room: int) -> str:
    first, rest = as_typst(frame.working[:2], room), as_typst(frame.working[2:], room)
    code = "\n".join(map(_code, list(dict.fromkeys(frame.sources))[:MOST_SOURCES]))
    backward = str(frame.backward).lower()
    return f'#slide("{k}", {string(frame.title)}, {backward})[\n{first}\n][\n{rest}\n\n{code}\n]'


def _code(source: Source) -> str:
    """A line of the user's, in three parts, of which the middle one is the subexpression."""
    if not source.text:
        return ""
    line, marked = source.lines[source.line - 1], source.text.split("\n")[0]
    before, after = line[: source.column].lstrip(), line[source.column + len(marked) :]
    before = truncated(before[::-1], LONGEST_CODE)[::-1]
    parts = str(source.line), before, truncated(marked, 2 * LONGEST_CODE), truncated(after, 20)
    return f"#source({', '.join(map(string, parts))})"
