"""A picture's frames as 16:9 slides, each with its working beside it. `deck.typ` lays them out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import groupby, islice, pairwise
from typing import NamedTuple

from autograd.pictures.frames import Frame
from autograd.pictures.listing import Listing
from autograd.typesetting.typst import PREAMBLE, as_pdf, as_typst, string

WIDTH, HEIGHT, GAP = 904, 446, 20  # points, under the title
TEXT_WIDTH, TEXT_HEIGHT = 290, 160  # at least: when it stands beside the picture, and when below
LARGEST_SCALE, LEGIBLE_SCALE = 1.7, 0.85  # of the picture
MOST_LINES = 4  # of the user's code


class Arrangement(NamedTuple):
    scale: float  # of the picture
    is_beside: bool


def deck(frames: Sequence[Frame], svgs: Sequence[str]) -> bytes:
    """The PDF. The pictures all have one size."""
    width, height = map(float, re.findall(r'(?:width|height)="([\d.]+)pt"', svgs[0])[:2])
    scale, is_beside = _arrangement(width, height)
    # The text gets all the room that the picture leaves, in two columns if it is below.
    column = WIDTH - GAP - scale * width if is_beside else (WIDTH - GAP) / 2
    size = 20 if scale > 1 else 18  # in keeping with the picture's own text
    settings = (
        f"#let (beside, gap, size) = ({str(is_beside).lower()}, {GAP}pt, {size}pt)\n"
        f"#let (width, height) = ({scale * width:.1f}pt, {scale * height:.1f}pt)\n"
    )
    template = files("autograd.pictures").joinpath("deck.typ").read_text(encoding="utf-8")
    listing = Listing(source for frame in frames for source in frame.sources)
    room = int(column / (0.44 * size))  # in digits and signs
    slides = [_slide(k, frame, listing, room) for k, frame in enumerate(frames)]
    pictures = {str(k): svg for k, svg in enumerate(svgs)}
    return as_pdf(PREAMBLE + settings + template + "\n".join(slides), pictures)


def _arrangement(width: float, height: float) -> Arrangement:
    """Side by side, unless that would shrink a long and low picture until it cannot be read."""
    beside = min((WIDTH - GAP - TEXT_WIDTH) / width, HEIGHT / height, LARGEST_SCALE)
    below = min(WIDTH / width, (HEIGHT - GAP - TEXT_HEIGHT) / height, LARGEST_SCALE)
    if beside < LEGIBLE_SCALE and below > 1.15 * beside:
        return Arrangement(below, is_beside=False)
    return Arrangement(beside, is_beside=True)


def _slide(k: int, frame: Frame, listing: Listing, room: int) -> str:
    first, rest = as_typst(frame.working[:2], room), as_typst(frame.working[2:], room)
    code = "\n".join(islice(_code(frame, listing), MOST_LINES))
    backward = str(frame.backward).lower()
    return f'#slide("{k}", {string(frame.title)}, {backward})[\n{first}\n][\n{rest}\n\n{code}\n]'


def _code(frame: Frame, listing: Listing) -> Iterator[str]:
    """The frame's lines of code, each cut into pieces that are in turn plain and marked."""
    for k, marks in groupby(listing.marks(frame.sources), lambda mark: mark[0]):
        _, number, line = listing.rows[k]
        cuts = [len(line) - len(line.lstrip()), *(cut for _, *span in marks for cut in span), None]
        pieces = (string(line[start:end].expandtabs(1)) for start, end in pairwise(cuts))
        yield f"#source({number}, {', '.join(pieces)})"
