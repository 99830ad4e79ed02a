"""Shapes and text at given places, as DOT. Graphviz only paints them."""

from __future__ import annotations

from collections.abc import Iterable

from autograd.pictures import new_graph, table
from nn.pictures.geometry import Point, Segment

ARROW = 9  # points


class Canvas:
    """What is added later lies on top, and all lines lie underneath.

    >>> canvas = Canvas()
    >>> canvas.shape("dot", 10 + 20j, 72, 72, shape="circle")
    >>> 'pos="10.0,-20.0"' in canvas.dot
    True
    """

    def __init__(self) -> None:
        # nop2 is the layout that keeps every position as it is given.
        self._graph = new_graph(layout="nop2", outputorder="edgesfirst")
        self._texts = 0

    @property
    def dot(self) -> str:
        source: str = self._graph.source
        return source

    def shape(self, id: str, at: Point, width: float, height: float, **look: str) -> None:
        size = {"width": f"{width / 72:.3f}", "height": f"{height / 72:.3f}", "fixedsize": "true"}
        self._graph.node(id, "", id=id, pos=_position(at), **size, **look)

    def write(self, at: Point, rows: Iterable[str], id: str = "", **look: object) -> None:
        """Rows of cells, centred on a point. Clicks go through them to what is below."""
        self._texts += 1
        id = id or f"text{self._texts}"
        label = f"<{table(rows, **look)}>"
        self._graph.node(id, label, id=id, pos=_position(at), **{"class": "overlay"})

    def line(self, id: str, ends: tuple[str, str], path: Segment, arrow: bool, **look: str) -> None:
        """A straight line between two shapes, with any arrowhead at the end of its path."""
        start, tip = path
        end = tip - ARROW * (tip - start) / abs(tip - start) if arrow else tip
        spline = " ".join(map(_position, (start, start, end, end)))
        if arrow:
            spline = f"e,{_position(tip)} {spline}"
        self._graph.edge(*ends, id=id, pos=spline, arrowsize="0.9", **look)


def _position(point: Point) -> str:
    return f"{point.real:.1f},{-point.imag:.1f}"  # Graphviz's y grows upwards
