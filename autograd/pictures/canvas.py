"""Shapes, lines and text at fixed places, from which the DOT of any frame is written.

Graphviz only paints them. So a frame can leave out or restyle any part, and nothing else moves.
A part's classes say how it behaves, here and in the player alike:

- `outline`   is faint until it is revealed. Any other part is absent until then.
- `passing`   is there only in the frames that have it in focus.
- `overlay`   is text, which clicks go through.
- `caption`   is the key or a note: it stands under the graph, and is no part of it.
"""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from autograd.pictures.markup import Colour, Words, cell, new_graph, table
from autograd.pictures.rendering import render_svgs

Point = complex  # x + y·j in points, with y growing downwards. It adds and scales as it is.
Looks = dict[str, dict[str, str]]  # for each part that is shown, Graphviz's attributes
ARROW = 9  # points
FAINT = "59"  # an opacity of 0.35, as the last two digits of a colour


class Size(NamedTuple):
    width: float
    height: float


def size_of(lines: Sequence[Words]) -> Size:
    """The room that lines of text take."""
    return Size(max(line.width for line in lines), sum(line.height for line in lines))


def size_of_svg(svg: str) -> Size:
    """In points, of which an inch has 72."""
    return Size(*map(float, re.findall(r'(?:width|height)="([\d.]+)pt"', svg)[:2]))


class Part(NamedTuple):
    """One of Graphviz's nodes or, if it has `ends`, one of its edges."""

    place: dict[str, str]  # the same in every frame
    look: dict[str, str]
    ends: tuple[str, str] | None = None

    def has(self, kind: str) -> bool:
        return kind in self.look.get("class", "").split()


class Canvas:
    """What is added later lies on top, and all lines lie underneath. Every part has an id.

    >>> from autograd.pictures.markup import measured
    >>> canvas = Canvas()
    >>> canvas.write(10 + 20j, measured("x = 2"), id="x")
    >>> "x = 2" in canvas.dot(), "x = 2" in canvas.dot(canvas.looks(waiting=["x"]))
    (True, False)
    """

    def __init__(self) -> None:
        self.parts: dict[str, Part] = {}

    def copy(self) -> Canvas:
        twin = Canvas()
        twin.parts = dict(self.parts)
        return twin

    def drawn(self, owners: Iterable[str], *kinds: str) -> list[str]:
        """The ids of these parts of each, as far as there are any. "" is the owner itself."""
        wanted = (f"{owner}-{kind}" if kind else owner for owner in owners for kind in kinds)
        return [id for id in wanted if id in self.parts]

    def shape(self, id: str, at: Point, width: float, height: float, **look: str) -> None:
        self.parts[id] = Part(_box(at, width, height), {"label": "", **look})

    def write(
        self, at: Point, *lines: Words, id: str = "", align: str = "center", kind: str = "",
        fill: str = "", width: float = 0,
    ) -> None:  # fmt: skip
        """Lines of text, with the middle of their "left" or "right" side or their "center" `at`.

        `kind` is a class. `fill` is a colour behind the text, at least `width` wide.
        """
        width, height = math.ceil(max(width, size_of(lines).width)), size_of(lines).height
        middle = at + {"left": width / 2, "center": 0, "right": -width / 2}[align]
        rows = [cell(x.markup, align=align, width=width, height=x.height) for x in lines]
        look = {"label": f"<{table(rows, cellpadding=0)}>", "class": f"overlay {kind}".strip()}
        look |= {"style": "rounded,filled", "fillcolor": fill} if fill else {}
        place = _box(middle, width + 1, height + 1)  # Graphviz warns of a label that has no slack
        self.parts[id or f"text{len(self.parts)}"] = Part(place, look)

    def table(self, at: Point, rows: Iterable[str], id: str = "", kind: str = "") -> None:
        """Rows of cells, centred on a point. Only Graphviz knows its size, so no frame hides it."""
        look = {"label": f"<{table(rows)}>", "class": f"overlay {kind}".strip()}
        self.parts[id or f"text{len(self.parts)}"] = Part({"pos": _position(at)}, look)

    def line(
        self, id: str, ends: tuple[str, str], path: Sequence[Point], arrow: bool, **look: str
    ) -> None:
        """A line between two shapes, with any arrowhead at the end of its path.

        The path is two points, or a curve: its start, then two handles and a point for each piece.
        """
        points, tip = list(path), path[-1]
        if len(points) == 2:
            points = [path[0], path[0], tip, tip]
        if arrow:
            behind = next(point for point in reversed(points) if point != tip)
            neck = tip - ARROW * (tip - behind) / abs(tip - behind)
            points = [neck if point == tip else point for point in points]
        spline = " ".join(map(_position, points))
        place = {"pos": f"e,{_position(tip)} {spline}" if arrow else spline}
        self.parts[id] = Part(place, {"arrowsize": "0.9", **look}, ends)

    def looks(
        self, waiting: Collection[str] = (), focus: Collection[str] = (),
        conceal: Collection[str] = (), backward: bool = True,
    ) -> Looks:  # fmt: skip
        """The picture while some parts are yet to be revealed, and some are in focus."""
        looks: Looks = {}
        for id, part in self.parts.items():
            if id in conceal or (part.has("passing") and id not in focus):
                continue
            look = part.look
            if id in focus and not part.has("overlay"):
                glow = Colour.GRAD_LINE if backward else Colour.VALUE_LINE
                looks[id] = look | {"color": glow, "penwidth": "3"}
            elif id not in waiting:
                looks[id] = look
            elif part.has("outline"):
                looks[id] = look | {k: look[k] + FAINT for k in ("color", "fillcolor") if k in look}
        return looks

    def dot_of_every_part(self) -> str:
        """For the player, which does its own hiding."""
        return self.dot({id: part.look for id, part in self.parts.items()})

    def svgs(self, frames: Sequence[Looks]) -> list[str]:
        """The SVG of each frame, just as its DOT would give it, but in the time of one.

        Frames are mostly alike. So Graphviz paints each look of each part once, all on top of
        each other, and every frame then picks its own from that pile.
        """
        pile, pile_looks = self.copy(), {}
        picks: list[set[str]] = [set() for _ in frames]
        for id, part in self.parts.items():
            copies: dict[str, str] = {}
            for looks, picked in zip(frames, picks, strict=True):
                if id in looks:
                    copy = copies.setdefault(repr(looks[id]), f"{id}~{len(pile.parts)}")
                    pile.parts[copy], pile_looks[copy] = part, looks[id]
                    picked.add(copy.rpartition("~")[2])
        body, closing, end = render_svgs([pile.dot(pile_looks)])[0].rpartition("</g>")
        head, *pieces = re.split(r'(?=<g id="[^"]*~(\d+)" class=)', body)
        groups = [re.sub(r'(<g id="[^"]*)~\d+', r"\1", group) for group in pieces[1::2]]
        numbered = list(zip(pieces[::2], groups, strict=True))
        chosen = ("".join(group for k, group in numbered if k in picked) for picked in picks)
        return [head + parts + closing + end for parts in chosen]

    def dot(self, looks: Looks | None = None) -> str:
        """The source for Graphviz: of one frame, or else of the picture with all revealed."""
        looks = self.looks() if looks is None else looks
        # nop2 is the layout that keeps every position as it is given.
        graph = new_graph(layout="nop2", outputorder="edgesfirst")
        absent = {"style": "invis", "label": ""}  # it keeps its room, so the size stays the same
        for id, part in self.parts.items():
            if part.ends is None:
                graph.node(id, id=id, **part.place, **looks.get(id, absent))
        for id, part in self.parts.items():
            if part.ends is not None:
                graph.edge(*part.ends, id=id, **part.place, **looks.get(id, absent))
        source: str = graph.source
        return source


def _box(at: Point, width: float, height: float) -> dict[str, str]:
    size = {"width": f"{width / 72:.3f}", "height": f"{height / 72:.3f}", "fixedsize": "true"}
    return {"pos": _position(at), **size}


def _position(point: Point) -> str:
    return f"{point.real:.1f},{-point.imag:.1f}"  # Graphviz's y grows upwards
