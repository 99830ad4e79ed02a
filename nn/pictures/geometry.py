"""Where things stand in the picture of a network, in points, with y growing downwards."""

from __future__ import annotations

import cmath
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

Point = complex  # x + y·j, which adds, scales and rotates with no further code
Segment = tuple[Point, Point]
END_ROOM = 14  # between a label and the ends of its edge, for the arrowhead


@dataclass(frozen=True)
class Box:
    """An upright rectangle.

    >>> Box(0j, 10, 10).overlaps(Box(9 + 9j, 10, 10)), Box(0j, 10, 10).is_crossed_by((6j, 9 + 6j))
    (True, False)
    """

    middle: Point
    width: float
    height: float

    def overlaps(self, other: Box) -> bool:
        apart = other.middle - self.middle
        return (
            abs(apart.real) < (self.width + other.width) / 2
            and abs(apart.imag) < (self.height + other.height) / 2
        )

    def is_crossed_by(self, segment: Segment) -> bool:
        """For a segment that spans the box's width, as an edge between two layers does."""
        start, end = segment
        slope = (end - start).imag / (end - start).real
        y = start.imag + slope * (self.middle - start).real
        return abs(y - self.middle.imag) < (self.height + abs(slope) * self.width) / 2


def between_circles(left: Point, right: Point, radius: float) -> Segment:
    """An edge from rim to rim. It keeps near the sides, to miss the text above and below.

    >>> between_circles(0j, 100 + 0j, 10)
    ((10+0j), (90+0j))
    """
    rim = cmath.rect(radius, 0.6 * cmath.phase(right - left))
    return left + rim, right - rim


def place_labels(
    segments: Sequence[Segment], sizes: Sequence[tuple[float, float]]
) -> list[Point] | None:
    """A spot on each segment where its label touches no other label or segment.

    The labels line up in a column, so that each neuron's weights read as a list: of the columns
    that are clear, the middle one of the first run. None if there is no such column.

    >>> place_labels([(0j, 100 + 0j)], [(20, 10)])
    [(50+0j)]
    """
    run: list[list[Point]] = []
    for percent in range(1, 100):
        spots = [start + (end - start) * percent / 100 for start, end in segments]
        if _is_clear([Box(at, *size) for at, size in zip(spots, sizes, strict=True)], segments):
            run.append(spots)
        elif run:
            break
    return run[len(run) // 2] if run else None


def _is_clear(boxes: Sequence[Box], segments: Sequence[Segment]) -> bool:
    for box, ends in zip(boxes, segments, strict=True):
        if any(abs((box.middle - end).real) < box.width / 2 + END_ROOM for end in ends):
            return False
    return not any(
        boxes[j].overlaps(boxes[k]) or boxes[j].is_crossed_by(segments[k])
        for j, k in permutations(range(len(boxes)), 2)
    )
