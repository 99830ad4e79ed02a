"""`draw`: from a user's `Value`s, or a moment of a `Backprop`, to a `Picture`."""

from __future__ import annotations

import dataclasses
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
from autograd.pictures.boxes import Boxes
from autograd.pictures.canvas import Point
from autograd.pictures.caption import add_caption, notes_on, with_explanation
from autograd.pictures.circuit import Circuit, is_nan
from autograd.pictures.excerpt import MOST_NODES
from autograd.pictures.finished import FinishedPass
from autograd.pictures.frames import Recording
from autograd.pictures.gates import Gates
from autograd.pictures.marks import note_on, wrong_grads
from autograd.pictures.picture import Picture
from autograd.pictures.recording import Director
from autograd.pictures.roles import Role, assign_roles
from autograd.stepping import Backprop, Pass, is_stale
from autograd.support.collector import without_garbage_collection
from autograd.support.wording import checked_count
from autograd.value import Value

STYLES = {"boxes": Boxes, "gates": Gates}
FROM_THEIR_SUM = {
    "note-sum": "There are several results, so the backward pass starts from their sum."
}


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

    room = _room(graph, around is not None, depth, max_nodes)
    centre = current if around is None else walk.node(around)
    if room is None:
        shown = set(graph)
    elif centre is None:
        shown = excerpt.behind(results, room)
    else:
        shown = excerpt.around(centre, sweep, room)

    part = excerpt.cut_out(shown, graph)
    part.check_size()
    circuit = Circuit(
        excerpt=part,
        narrator=sweep.narrator,
        style=style,
        direction=direction,
        hide=hide,
        roles=assign_roles(part.nodes, results, parameters, sweep.narrator.names),
        grads={node: walk.derivative_of(node) for node in part.nodes},
        stale=set(filter(is_stale, part.nodes)),
    )
    circuit.first_nan = _first_nan(circuit, graph, sweep)
    notes = notes_on(circuit, graph, centre)

    played = _to_be_played(circuit, sweep, ends)
    painter = STYLES[style](played)
    bottom = add_caption(painter, notes | (FROM_THEIR_SUM if len(ends) > 1 else {}), legend)
    position = None if moment is None else moment.position
    recording = Director(played, painter.canvas, sweep).record(position)
    if current is None:
        assert isinstance(walk, Backprop)
        return Picture(_as_it_stands(circuit, notes, walk, ends, legend), recording)
    return Picture(_at_a_step(played, recording, sweep, current, bottom), recording)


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


def _to_be_played(circuit: Circuit, sweep: FinishedPass, ends: list[Value]) -> Circuit:
    if len(ends) > 1:  # the player needs the sum that it starts from
        total = sweep.walk.root
        circuit = dataclasses.replace(
            circuit,
            excerpt=excerpt.cut_out({*circuit.ids, total}, sweep.walk.nodes),
            roles={**circuit.roles, total: Role.RESULT},
            grads={**circuit.grads, total: 1.0},
        )
    steps = filter(None, map(sweep.step_of, circuit.ids))
    terms = (term for step in steps for term in step.terms if term.consumer in circuit.ids)
    return dataclasses.replace(circuit, terms={(t.consumer, t.place): t for t in terms})


def _as_it_stands(
    circuit: Circuit, notes: dict[str, str], walk: Backprop, ends: list[Value], legend: bool
) -> str:
    """The picture with each `.grad` in the place of what a sweep gives."""
    once, nan, notes = circuit.grads, circuit.first_nan, dict(notes)
    wrong = {} if "grads" in circuit.hide else wrong_grads(walk, ends, once)
    circuit = dataclasses.replace(
        circuit,
        grads={node: node.grad for node in once},
        marks={node: ["one sweep", f"gives {circuit.number(once[node])}"] for node in wrong},
    )
    if wrong:
        notes["note-marks"] = note_on(walk, wrong, one_result=len(ends) == 1)
    if nan is not None and not circuit.shows_nan_value(nan) and not is_nan(nan.grad):
        circuit.first_nan = None  # backward() has yet to make it
        del notes["note-nan"]
    painter = STYLES[circuit.style](circuit)
    add_caption(painter, notes, legend)
    return painter.canvas.dot()


def _at_a_step(
    circuit: Circuit, recording: Recording, sweep: FinishedPass, current: Value, bottom: Point
) -> str:
    """The frame at which the player opens, with the step's words under it."""
    others = [sweep.explain(node) for node in circuit.ids]
    canvas = with_explanation(recording.canvas, bottom, sweep.explain(current), others)
    frames = recording.frames
    if current not in circuit.ids:  # then that frame is about another node
        frames = [dataclasses.replace(frame, focus=[], conceal=[]) for frame in frames]
    return Recording(canvas, frames, {}).still(recording.start)
