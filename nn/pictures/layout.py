"""The size of the neurons, and the place of each column and row."""

from __future__ import annotations

import math
from itertools import pairwise

from autograd.pictures import text_width
from nn import formulas
from nn.pictures import wording
from nn.pictures.geometry import Point, Segment, between_circles, place_labels
from nn.pictures.view import Unit, View

FONT, SMALL_FONT, LINE = 16, 15, 22  # points
MOST_LABELLED_EDGES, MOST_LABELLED_LAYERS = 12, 5
ELLIPSIS = 44  # the room for ⋮


class Layout:
    """The middle of the network is at y = 0, and its first column at x = 0."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.radius = max(self._radius_for(unit) for l in view.layers for unit in view.units(l))
        # Few rows can stand further apart, which leaves room on the edges for their weights.
        rows = max(len(view.units(l)) for l in view.layers)
        self.row_height = 2 * self.radius + (56 if rows <= 3 else 34)
        self.bottom = max(self._height(l) for l in view.layers) / 2
        self.top = -self.bottom
        self.labels: dict[int, list[tuple[str, Point]]] = {}
        self.x = {1: 0.0}
        for previous, l in pairwise(view.layers):
            self._place_column(l, previous)
        cost_width = text_width(wording.cost_formula(view), FONT)
        half_widths = self._column_width(view.one.L) / 2 + cost_width / 2 + 24
        self.cost = complex(self.x[view.one.L] + max(half_widths, self.radius + 190), 0)

    def rows(self, l: int) -> dict[int | None, Point]:
        """The middle of each neuron that is drawn, and under None that of the ellipsis."""
        y, places = -self._height(l) / 2, {}
        for i in self.view.rows(l):
            height = ELLIPSIS if i is None else self.row_height
            places[i] = complex(self.x[l], y + height / 2 + (10 if i is None and l > 1 else 0))
            y += height
        return places

    def at(self, unit: Unit) -> Point:
        return self.rows(unit.l)[unit.i]

    def path(self, source: Unit, target: Unit) -> Segment:
        return between_circles(self.at(source), self.at(target), self.radius)

    def _height(self, l: int) -> float:
        return sum(ELLIPSIS if i is None else self.row_height for i in self.view.rows(l))

    def _radius_for(self, unit: Unit) -> float:
        """Far enough out to hold the corners of every line."""
        lines = list(wording.inside(self.view, unit).values())
        heights = [(abs(k - (len(lines) - 1) / 2) + 0.3) * LINE for k in range(len(lines))]
        widths = [text_width(line, FONT) / 2 for line in lines]
        return max(50, *map(math.hypot, widths, heights)) + 4

    def _column_width(self, l: int) -> float:
        lines = wording.forward_formulas(self.view, l)
        if l > 1:
            lines += [str(formulas.delta(self.view.one, l)), wording.layer_summary(self.view, l)]
        heading = text_width(wording.heading(self.view, l), FONT + 3)
        return max(heading, *(text_width(line, FONT) for line in lines))

    def _place_column(self, l: int, previous: int) -> None:
        """Far enough from the last for the weights to stand on the edges, if they can at all."""
        for_formulas = (self._column_width(previous) + self._column_width(l)) / 2 + 14
        nearest = self.x[previous] + max(for_formulas, 2 * self.radius + 90)
        pairs = list(self.view.connections(l))
        if 0 < len(pairs) <= MOST_LABELLED_EDGES and self.view.one.L <= MOST_LABELLED_LAYERS:
            for words in wording.edge_labels(self.view, l):
                sizes = [(text_width(label, SMALL_FONT) + 12, LINE + 2.0) for label in words]
                for gap in range(240, 500, 40):
                    self.x[l] = max(nearest, self.x[previous] + 2 * self.radius + gap)
                    paths = [self.path(*pair) for pair in pairs]
                    if self.view.backward:  # labels stand near the end where their arrow starts
                        paths = [(end, start) for start, end in paths]
                    if spots := place_labels(paths, sizes):
                        self.labels[l] = list(zip(words, spots, strict=True))
                        return
        roomy = self.x[previous] + 2 * self.radius + 260
        self.x[l] = max(nearest, roomy) if len(self.view.layers) <= 4 else nearest
