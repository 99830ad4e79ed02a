"""The frames that play a circuit: each operation going forward, then each step going back."""

from __future__ import annotations

from collections import defaultdict

from autograd.pictures.circuit import Circuit
from autograd.pictures.finished import FinishedPass
from autograd.pictures.player import Frame, Recording
from autograd.stepping import Backprop
from autograd.stepping.staleness import CHANGED
from autograd.value import Value

# Listing a node's paths visits all that lies ahead of it, so a large graph gets its steps only.
MOST_VISITS = 50_000


def record(circuit: Circuit, caption: str, sweep: FinishedPass, position: int | None) -> Recording:
    """Record the steps of the nodes that are drawn. It opens at `position`, if one is given."""
    into, out_of = defaultdict(list), defaultdict(list)
    for k, edge in enumerate(circuit.excerpt.edges):
        into[edge.consumer].append(f"e{k}")
        out_of[edge.parent].append(f"e{k}")

    nodes, turn_of = circuit.excerpt.nodes, sweep.walk.turn_of
    frames = [_leaves(circuit)]
    frames += [_forward(circuit, node, into[node]) for node in nodes if node.op]
    followed = into if circuit.is_forward else out_of
    steps = {n: _step(circuit, sweep, n, followed[n]) for n in sorted(nodes, key=turn_of)}
    start = 0
    if position is not None:
        start = len(frames) - 1 + sum(turn_of(node) <= position for node in nodes)
    origins = {circuit.ids[node]: _origin(circuit, sweep, node, steps[node]) for node in nodes}
    return Recording(circuit.dot(caption), [*frames, *steps.values()], origins, start)


def _leaves(circuit: Circuit) -> Frame:
    leaves = [node for node in circuit.excerpt.nodes if node.op is None]
    lines = [f"{circuit.name(leaf)} = {circuit.narrator.number(leaf.data)}" for leaf in leaves]
    ids = [circuit.ids[leaf] for leaf in leaves]
    text = "\n".join(lines) or "The inputs lie outside the part that is drawn."
    return Frame("Forward pass: the inputs", text, [*ids, *(f"{id}-value" for id in ids)])


def _forward(circuit: Circuit, node: Value, edges: list[str]) -> Frame:
    narrator, id = circuit.narrator, circuit.ids[node]
    if node in circuit.stale:
        lines = [f"{circuit.name(node)} was {narrator.number(node.data)}", f"{CHANGED}."]
    else:
        operands = list(dict.fromkeys(node.parents))
        lines = [narrator.forward(node), f"  = {narrator.number(node.data)}", ""]
        lines += [f"{narrator.shown[x]} = {narrator.number(x.data)}" for x in operands[:12]]
        lines += [f"and {len(operands) - 12:,} more"] if len(operands) > 12 else []
    return Frame("Forward pass", "\n".join(lines), [id, f"{id}-value", *edges], [id, *edges])


def _step(circuit: Circuit, sweep: FinishedPass, node: Value, edges: list[str]) -> Frame:
    id, title = circuit.ids[node], "Forward mode" if circuit.is_forward else "Backward pass"
    return Frame(title, sweep.explain(node), [f"{id}-grad"], [id, *edges], backward=True)


def _origin(circuit: Circuit, sweep: FinishedPass, node: Value, step: Frame) -> Frame:
    """Light up every way from a node to the result or, in forward mode, the edges into it."""
    walk = sweep.walk
    if not isinstance(walk, Backprop):
        title = f"Where the tangent of {circuit.name(node)} came from"
        return Frame(title, step.text, focus=step.focus, backward=True)
    ahead, focus = {node}, [circuit.ids[node]]
    for k, edge in enumerate(circuit.excerpt.edges):  # in the order of their consumers
        if edge.parent in ahead:
            ahead.add(edge.consumer)
            focus.append(f"e{k}")
    text = step.text
    if node is not walk.root and len(walk) * len(circuit.ids) <= MOST_VISITS:
        text += "\n\n" + walk.why(node)
    title = f"Where the gradient of {circuit.name(node)} came from"
    return Frame(title, text, focus=focus, backward=True)
