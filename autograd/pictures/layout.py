"""Where the parts of a circuit stand: in columns, with each wire in a lane of its own.

Every box, label and passing wire takes a slot in its column, and wires bend only in the gaps
between columns. So no wire can cross a box or a label. This is Sugiyama's method: order each
column so that few wires cross, and then move each slot towards those that it is joined to.

"Along" is the way that values flow, and "across" is at right angles to that.
"""

from __future__ import annotations

import bisect
import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from statistics import fmean

SPACING = 14  # points between the slots of a column
SWEEPS = 3  # to and fro
MOST_TRIES, EFFORT = 20, 1500  # the tries times the pieces of wire stay within the effort


@dataclass(eq=False)
class Slot:
    """Room for one thing. `arrange` finds its middle, and where its column starts and ends."""

    column: int
    length: float = 0
    breadth: float = 0
    across: float = 0
    start: float = 0
    end: float = 0
    before: list[Slot] = field(default_factory=list, repr=False)
    after: list[Slot] = field(default_factory=list, repr=False)

    @property
    def along(self) -> float:
        return (self.start + self.end) / 2


Columns = list[list[Slot]]


def arrange(slots: Sequence[Slot], routes: Iterable[Sequence[Slot]]) -> None:
    """Place the slots. Each route is a wire's slots, one in each column that it passes.

    >>> x, w, u = Slot(0, 40, 20), Slot(0, 40, 20), Slot(1, 40, 20)
    >>> arrange([x, w, u], [[x, u], [w, u]])
    >>> x.across < u.across < w.across, x.end < u.start
    (True, True)
    """
    for a, b in dict.fromkeys(pair for route in routes for pair in pairwise(route)):
        a.after.append(b)
        b.before.append(a)
    columns = _untangled(_as_written(slots))
    _place_across(columns)
    _straighten_lanes(columns)
    _place_along(columns)


def _as_written(slots: Sequence[Slot]) -> Columns:
    """Depth first from the results, which puts a first operand above a second."""
    columns: dict[int, list[Slot]] = {}
    seen, stack = set(), [slot for slot in reversed(slots) if not slot.after]
    while stack:
        if (slot := stack.pop()) not in seen:
            seen.add(slot)
            columns.setdefault(slot.column, []).append(slot)
            stack += reversed(slot.before)
    return [columns[k] for k in sorted(columns)]


def _untangled(columns: Columns) -> Columns:
    """The order with the fewest crossings that a search finds. A small graph gets several tries."""
    best, fewest = [list(column) for column in columns], _crossings(columns)
    wires = sum(len(slot.after) for column in columns for slot in column)
    shuffler = random.Random(0)  # seeded, so that the same graph gives the same picture
    for _ in range(max(1, min(MOST_TRIES, EFFORT // (wires + 1)))):
        for side in ["before", "after"] * SWEEPS:
            if fewest == 0:
                return best
            _sweep(columns, side)
            if (crossings := _crossings(columns)) < fewest:
                best, fewest = [list(column) for column in columns], crossings
        for column in columns:
            shuffler.shuffle(column)
    return best


def _rows(columns: Columns) -> dict[Slot, int]:
    return {slot: k for column in columns for k, slot in enumerate(column)}


def _sweep(columns: Columns, side: str) -> None:
    """Sort each column by the mean row of its neighbours on one side, "before" or "after"."""
    row = _rows(columns)
    for column in columns if side == "before" else reversed(columns):
        means = {s: fmean([row[x] for x in near]) for s in column if (near := getattr(s, side))}
        moved = iter(sorted(means, key=means.__getitem__))
        column[:] = [next(moved) if slot in means else slot for slot in column]
        row.update(_rows([column]))
        _swap_neighbours(column, row, side)


def _swap_neighbours(column: list[Slot], row: dict[Slot, int], side: str) -> None:
    """A slot with no neighbour on that side kept its row. Let it pass others, if that helps."""
    places = range(len(column) - 1)
    for k in [*places, *reversed(places)]:
        upper, lower = column[k : k + 2]
        if getattr(upper, side) and getattr(lower, side):
            continue
        sides = (upper.before, lower.before), (upper.after, lower.after)
        gaps = [row[a] - row[b] for ours, theirs in sides for a in ours for b in theirs]
        if sum(gap > 0 for gap in gaps) > sum(gap < 0 for gap in gaps):
            column[k : k + 2] = lower, upper
            row[lower], row[upper] = k, k + 1


def _crossings(columns: Columns) -> int:
    count, row = 0, _rows(columns)
    for column in columns:
        ends: list[int] = []  # of the wires that start higher up
        for slot in column:
            for end in sorted(row[x] for x in slot.after):
                count += len(ends) - bisect.bisect(ends, end)
                bisect.insort(ends, end)
    return count


def _place_across(columns: Columns) -> None:
    """It ends going forwards, so that a node stands midway between its operands."""
    for _ in range(SWEEPS):
        for column in reversed(columns):
            _settle(column, [slot.after for slot in column])
        for column in columns:
            _settle(column, [slot.before for slot in column])


def _settle(column: list[Slot], neighbours: list[list[Slot]]) -> None:
    """Move each slot as near to its neighbours as the others let it.

    Slots that want the same place are pooled into a run, which stands at the mean of their wishes.
    """
    steps = [_apart(a, b) for a, b in pairwise(column)]
    offsets = list(accumulate(steps, initial=0.0))
    runs: list[tuple[float, float, int]] = []  # its place, its weight, its number of slots
    for slot, near, offset in zip(column, neighbours, offsets, strict=True):
        wish, weight = _wish(slot, near)
        place, count = wish - offset, 1
        while runs and runs[-1][0] > place:
            other_place, other_weight, other_count = runs.pop()
            place = fmean([place, other_place], [weight, other_weight])
            weight, count = weight + other_weight, count + other_count
        runs.append((place, weight, count))
    places = [place for place, _, count in runs for _ in range(count)]
    for slot, place, offset in zip(column, places, offsets, strict=True):
        slot.across = place + offset


def _wish(slot: Slot, near: list[Slot]) -> tuple[float, float]:
    """Where a slot would stand, and how much that matters: most, where a wire can run straight."""
    if not near:
        return fmean([x.across for x in slot.before + slot.after] or [0]), 1e-6
    back = near[0].after if near is slot.before else near[0].before
    is_straight = len(near) == len(back) == 1
    places = [x.across for x in near]
    return (min(places) + max(places)) / 2, 1000 if is_straight else 1


def _apart(a: Slot, b: Slot) -> float:
    """The least distance between the middles of two neighbours."""
    return (a.breadth + b.breadth) / 2 + SPACING


def _straighten_lanes(columns: Columns) -> None:
    """A long wire gives way to each thing that it passes. Let it keep one level while it can."""
    above = {b: a for column in columns for a, b in pairwise(column)}
    below = {a: b for b, a in above.items()}
    done: set[Slot] = set()
    for first in (slot for column in columns for slot in column if not slot.length):
        run: list[Slot] = []
        low, high = -math.inf, math.inf  # the levels that are free all along the run
        slot = None if first in done else first
        while slot:
            top = above[slot].across + _apart(above[slot], slot) if slot in above else low
            bottom = below[slot].across - _apart(slot, below[slot]) if slot in below else high
            if run and max(low, top) > min(high, bottom) + 0.01:
                break
            run.append(slot)
            low, high = max(low, top), min(high, bottom)
            slot = next((x for x in slot.after if not x.length), None)
        for slot in run:
            slot.across = min(max(first.before[0].across, low), high)
        done.update(run)


def _place_along(columns: Columns) -> None:
    """A gap is as wide as its wires need to bend gently."""
    end = 0.0
    for column in columns:
        climb = max(
            (abs(x.across - slot.across) for slot in column for x in slot.before), default=0
        )
        start = end + max(3.4 * math.sqrt(climb), climb / 4)
        end = start + max(slot.length for slot in column)
        for slot in column:
            slot.start, slot.end = start, end
