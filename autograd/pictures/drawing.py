"""`draw`: from a user's `Value`s, or a moment of a `Backprop`, to a `Picture`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from autograd import functions
from autograd.backward import topological_order
from autograd.pictures import excerpt
from autograd.pictures.arguments import (
    checked_direction,
    checked_flag,
    checked_hide,
    checked_style,
    parameters_in,
    values_in,
)
from autograd.pictures.caption import notes_on
from autograd.pictures.circuit import Circuit, is_nan
from autograd.pictures.excerpt import MOST_NODES
from autograd.pictures.finished import FinishedPass
from autograd.pictures.picture import Picture
from autograd.pictures.roles import assign_roles
from autograd.pictures.stills import picture_of
from autograd.stepping import Backprop, Pass, is_stale
from autograd.support.collector import without_garbage_collection
from autograd.support.wording import checked_count
from autograd.value import Value


@without_garbage_collection
def draw(
    what: Value | Iterable[Value] | Pass,
    *,
    style: str = "boxes",
    hide: str | Iterable[str] = (),
    legend: bool = True,
    direction: str = "LR",
    precision: int | None = None,
    around: Value | str | None = None,
    depth: int | None = None,
    max_nodes: int | None = None,
    parameters: Any = None,
) -> Picture:
    """Draw a graph as a circuit: each node, with its value and its gradient.

    Given `Value`s, it shows each `.grad` as it stands. Given a `Backprop` or a `ForwardMode`, it
    shows that moment. Nodes are named after your variables.

    - `style`: "boxes", or "gates" for a value above each wire and a gradient below it.
    - `hide`: numbers to leave as "?", from "values", "grads" and "locals".
    - `legend`: whether a key stands under the graph.
    - `direction`: "LR" (left to right), "TB" (top to bottom), "RL" or "BT".
    - `precision`: significant digits; 4, or the `Backprop`'s own.
    - `around`: a node or its name. Only the nodes within `depth` edges of it are drawn (2).
    - `max_nodes`: up to 500. Without it, a graph that is too large to read is cut to fit a slide.
    - `parameters`: a model or its `Value`s. Without it, leaves named like w₁ or b₂ are parameters.

    >>> x, w = Value(2), Value(3)
    >>> y = x * w
    >>> y.backward()
    >>> "∂y/∂x = 3" in draw(y).svg
    True
    """
    direction, parameters = checked_direction(direction), parameters_in(parameters)
    style, legend = checked_style(style), checked_flag(legend, "legend")
    hide = checked_hide(hide)
    depth = None if depth is None else checked_count(depth, "depth", 0)
    max_nodes = None if max_nodes is None else checked_count(max_nodes, "max_nodes", 1, MOST_NODES)

    moment = what if isinstance(what, Pass) else None
    results = [what.root] if isinstance(what, Pass) else values_in(what)
    ends = _ends(results)
    sweep = FinishedPass(Backprop(_one_root(ends)) if moment is None else moment, precision, hide)
    walk = sweep.walk
    graph = walk.nodes if len(ends) == 1 else walk.nodes[:-1]
    current = None if moment is None else walk.order[moment.position]

    centre = current if around is None else walk.node(around)
    room = _room(graph, around is not None, depth, max_nodes)
    part = excerpt.within(room, graph, results, centre, sweep)
    circuit = Circuit(
        excerpt=part,
        narrator=sweep.narrator,
        style=style,
        direction=direction,
        hide=hide,
        legend=legend,
        roles=assign_roles(part.nodes, results, parameters, sweep.narrator.names),
        grads={node: walk.derivative_of(node) for node in part.nodes},
        stale=set(filter(is_stale, part.nodes)),
    )
    circuit.first_nan = _first_nan(circuit, graph, sweep)
    position = None if moment is None else moment.position
    return picture_of(circuit, notes_on(circuit, graph, centre), sweep, ends, position)


def _ends(results: Sequence[Value]) -> list[Value]:
    """The results that feed none of the others."""
    if len(results) == 1:
        return list(results)
    behind = set(topological_order(parent for node in results for parent in node.parents))
    return [node for node in results if node not in behind]


def _one_root(ends: list[Value]) -> Value:
    """A backward pass starts from one number."""
    if len(ends) == 1:
        return ends[0]
    total: Value = functions.sum(ends)
    total.label = "Σ"
    return total


def _room(
    graph: Sequence[Value], centred: bool, depth: int | None, max_nodes: int | None
) -> excerpt.Room | None:
    """How much to draw, or None for all of it."""
    if centred and depth is None:
        depth = 2
    if max_nodes is not None:
        if depth is None and len(graph) <= max_nodes:
            return None
        return excerpt.Room(max_nodes, max_nodes if depth is None else depth, max_nodes)
    if excerpt.is_readable(graph):
        return None if depth is None else excerpt.Room(len(graph), depth, len(graph))
    if depth is None:
        return excerpt.SLIDE
    return excerpt.SLIDE._replace(nodes=excerpt.READABLE.nodes, depth=depth)


def _first_nan(circuit: Circuit, graph: Sequence[Value], sweep: FinishedPass) -> Value | None:
    """The first node whose value is NaN or, with none, the first whose gradient is."""
    in_values = (node for node in graph if node.data != node.data)
    in_grads = (node for node in sweep.walk.order if is_nan(sweep.walk.derivative_of(node)))
    searches = {"values": in_values, "grads": in_grads}
    return next((x for kind in searches if kind not in circuit.hide for x in searches[kind]), None)
