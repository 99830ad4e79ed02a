"""Choosing the part of a graph that a picture has room for."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from autograd.pictures.finished import FinishedPass
from autograd.value import Value

MOST_NODES = 500
MOST_PARALLEL_EDGES = 3  # between one pair of nodes; more are drawn as one
MOST_SPANS = 30_000  # the columns that each edge crosses, added up: the layout's work grows with it


class Room(NamedTuple):
    """How much may be drawn."""

    nodes: int
    depth: int  # edges from where we start
    breadth: int  # nodes at each distance


READABLE = Room(nodes=60, depth=20, breadth=24)  # a graph within this is drawn whole
READABLE_EDGES = 200
SLIDE = Room(nodes=30, depth=6, breadth=7)  # any other is cut to this


class Edge(NamedTuple):
    parent: Value
    consumer: Value
    place: int  # which of the consumer's parents it comes from
    local: float
    paths: int = 1


@dataclass
class Excerpt:
    """Some nodes, oldest first, the edges among them, and counts of their edges to the rest."""

    nodes: list[Value]
    edges: list[Edge]
    more_parents: Counter[Value]
    more_consumers: Counter[Value]

    def columns(self) -> dict[Value, int]:
        """Where each node will stand: the longest way from it to an end."""
        column = dict.fromkeys(self.nodes, 0)
        for edge in reversed(self.edges):
            column[edge.parent] = max(column[edge.parent], column[edge.consumer] + 1)
        return column

    def check_size(self) -> None:
        """Refuse at once what would take minutes to lay out."""
        column = self.columns()
        if sum(column[edge.parent] - column[edge.consumer] for edge in self.edges) > MOST_SPANS:
            raise ValueError(
                f"These {len(self.nodes)} nodes have too many long edges to lay out "
                f"({len(self.edges):,} edges). Draw fewer, with a lower max_nodes."
            )


def is_readable(graph: Sequence[Value]) -> bool:
    """Whether a graph is small enough, in every way, to be drawn whole.

    >>> from autograd import Backprop
    >>> is_readable(Backprop(Value(2) * 3).nodes)
    True
    """
    if len(graph) > READABLE.nodes:
        return False
    whole = cut_out(set(graph), graph)
    columns = Counter(whole.columns().values())
    fits = max(columns) <= READABLE.depth and max(columns.values()) <= READABLE.breadth
    return fits and len(whole.edges) <= READABLE_EDGES


def within(
    room: Room | None, graph: Sequence[Value], results: Sequence[Value], centre: Value | None,
    finished: FinishedPass,
) -> Excerpt:  # fmt: skip
    """As much as there is room for: around the centre, or with none, behind the results."""
    if room is None:
        shown = set(graph)
    else:
        shown = behind(results, room) if centre is None else around(centre, finished, room)
    part = cut_out(shown, graph)
    part.check_size()
    return part


def behind(results: Sequence[Value], room: Room) -> set[Value]:
    """The results, and the nearest of the nodes that they were computed from.

    >>> x = Value(1)
    >>> len(behind([x.exp().sin().cos()], Room(nodes=9, depth=2, breadth=9)))
    3
    """
    return _nearest(results, _parents, room)


def around(centre: Value, finished: FinishedPass, room: Room) -> set[Value]:
    """A node and the nearest on both sides of it. The paths that carry most gradient come first.

    >>> from autograd import Backprop
    >>> u = Value(1).exp()
    >>> len(around(u, FinishedPass(Backprop(u.sin().cos())), Room(nodes=9, depth=1, breadth=9)))
    3
    """
    ahead = {centre}

    def neighbours(node: Value) -> Iterable[Value]:
        if node not in ahead:  # what else it feeds has no bearing on the centre
            return _parents(node)
        consumers = finished.main_consumers(node, room.breadth)
        ahead.update(consumers)
        return _in_turn([consumers, _parents(node)])

    return _nearest([centre], neighbours, room)


def cut_out(shown: set[Value], graph: Sequence[Value]) -> Excerpt:
    """The excerpt of a graph, given oldest first, that has these nodes.

    >>> y = Value(1).exp().sin()
    >>> cut_out({y}, [y]).more_parents[y]
    1
    """
    excerpt = Excerpt([], [], Counter(), Counter())
    for node in graph:
        if node in shown:
            excerpt.nodes.append(node)
            excerpt.edges += _edges_into(node, shown)
            excerpt.more_parents[node] = len(set(node.parents) - shown)
        elif not shown.isdisjoint(node.parents):
            excerpt.more_consumers.update(shown.intersection(node.parents))
    return excerpt


def _nearest(
    start: Sequence[Value], neighbours: Callable[[Value], Iterable[Value]], room: Room
) -> set[Value]:
    """A search by rings. The nodes of a ring take turns, so that no wide one fills the next."""
    ring = list(start[: min(room.breadth, room.nodes)])
    found = set(ring)

    def unseen(nodes: Iterable[Value]) -> Iterator[Value]:
        for node in nodes:
            if node not in found:
                found.add(node)
                yield node

    for _ in range(min(room.depth, room.nodes)):
        space = min(room.breadth, room.nodes - len(found))
        ring = list(islice(_in_turn([unseen(neighbours(node)) for node in ring]), space))
    return found


def _in_turn(groups: Sequence[Iterable[Value]]) -> Iterator[Value]:
    """One from each group, then another from each, and so on, taking no more than is asked for."""
    waiting = [iter(group) for group in groups]
    while waiting:
        for group in list(waiting):
            if (node := next(group, None)) is None:
                waiting.remove(group)
            else:
                yield node


def _parents(node: Value) -> Iterable[Value]:
    operands: Iterable[Value | float | None] = node.operands
    if node.op == "dot":  # each weight with its input, rather than all the weights first
        n = len(node.operands) // 2
        operands = chain.from_iterable(zip_longest(node.operands[:n], node.operands[n:]))
    return (x for x in operands if isinstance(x, Value))


def _edges_into(consumer: Value, shown: set[Value]) -> Iterator[Edge]:
    places = defaultdict(list)
    for place, parent in enumerate(consumer.parents):
        if parent in shown:
            places[parent].append(place)
    slopes = consumer.local_grads
    for parent, each in places.items():
        if len(each) > MOST_PARALLEL_EDGES:
            yield Edge(parent, consumer, each[0], sum(slopes[k] for k in each), len(each))
        else:
            yield from (Edge(parent, consumer, k, slopes[k]) for k in each)
