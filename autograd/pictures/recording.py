"""The frames that play a circuit: each operation going forward, then each step going back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from autograd.pictures.canvas import Canvas
from autograd.pictures.circuit import Circuit
from autograd.pictures.finished import FinishedPass
from autograd.pictures.frames import Frame, Recording
from autograd.stepping import Backprop
from autograd.stepping.sources import Source, source_of
from autograd.stepping.steps import MOST_PATHS
from autograd.support.wording import shortened
from autograd.typesetting import Paragraph, row
from autograd.value import Value

# Listing a node's paths visits all that lies ahead of it, so a large graph gets its steps only.
MOST_VISITS = 50_000
MOST_INPUTS = 24  # that the first frame lists


class Director:
    """Words every frame at once, before an optimiser can change the numbers."""

    def __init__(self, circuit: Circuit, canvas: Canvas, sweep: FinishedPass) -> None:
        self.circuit, self.canvas, self.sweep = circuit, canvas, sweep
        self.into: dict[Value, list[str]] = defaultdict(list)
        self.out_of: dict[Value, list[str]] = defaultdict(list)
        for id, edge in circuit.edges.items():
            self.into[edge.consumer].append(id)
            self.out_of[edge.parent].append(id)

    def record(self, position: int | None) -> Recording:
        """The steps of the nodes that are drawn. It opens at `position`, if one is given."""
        walk, ids = self.sweep.walk, self.circuit.ids
        forward = [self._leaves(), *(self._forward(node) for node in ids if node.op)]
        # Of the nodes that start settled, the one that the pass starts from comes last.
        in_turn = sorted(ids, key=lambda node: (walk.turn_of(node), node is walk.order[0]))
        steps = {node: self._step(node) for node in in_turn}
        origins = {id: self._origin(node, steps[node]) for node, id in ids.items()}
        self._swap_plain_edges([*forward, *steps.values(), *origins.values()])
        start = 0
        if position is not None:
            start = len(forward) - 1 + sum(walk.turn_of(node) <= position for node in ids)
        return Recording(self.canvas, [*forward, *steps.values()], origins, start)

    def _swap_plain_edges(self, frames: list[Frame]) -> None:
        """An edge that was not picked looks like any other, up to the frame that picks."""
        for id in self.circuit.edges:
            if plain := self.canvas.drawn([id], "plain"):
                picks = next(k for k, frame in enumerate(frames) if id in frame.focus)
                for k, frame in enumerate(frames):
                    frame.conceal += [id] if k < picks else plain

    def _alarm(self, node: Value, *, in_value: bool) -> list[str]:
        """The marks of the first NaN, if this is the frame that makes it."""
        if node is self.circuit.first_nan and self.circuit.shows_nan_value(node) == in_value:
            return [f"{self.circuit.ids[node]}-nan", "note-nan"]
        return []

    def _computed(self, node: Value) -> list[str]:
        """What is revealed with a node's value."""
        own = self.canvas.drawn([self.circuit.ids[node]], "", "value", "out")
        slopes = self.canvas.drawn(self.into[node], "local")
        edges = self.canvas.drawn(self.out_of[node], "", "plain")
        return [*own, *edges, *slopes, *self._alarm(node, in_value=True)]

    def _leaves(self) -> Frame:
        leaves, narrator = [node for node in self.circuit.ids if not node.op], self.circuit.narrator
        listed = shortened(leaves, MOST_INPUTS, gap=None)
        equations = (
            "…" if x is None else row(narrator.symbols[x], " = ", narrator.figures.value(x.data))
            for x in listed
        )
        items = [item for equation in equations for item in (",  ", equation)][1:]
        working = Paragraph(*items or ["The inputs lie outside the part that is drawn."])
        reveal = [id for leaf in leaves for id in self._computed(leaf)]
        return Frame("Forward pass: the inputs", [working], reveal, sources=self._sources(leaves))

    def _forward(self, node: Value) -> Frame:
        working = self.circuit.narrator.forward_working(node)
        focus = [self.circuit.ids[node], *self.into[node]]
        return Frame(
            "Forward pass", working, self._computed(node), focus, sources=self._sources([node])
        )

    def _step(self, node: Value) -> Frame:
        id, step = self.circuit.ids[node], self.sweep.step_of(node)
        if self.circuit.is_forward:
            edges = [e for e in self.into[node] if self._is_followed(e)]
            title, arrows, conceal, subjects = "Forward mode", edges, [], [node]
        else:
            edges = self.out_of[node]
            title, arrows, conceal = "Backward pass", self.canvas.drawn(edges, "back"), edges
            subjects = [term.consumer for term in step.terms[:MOST_PATHS]] if step else [node]
        shared = [edge for edge in edges if self.canvas.drawn([edge], "share")]
        return Frame(
            f"{title}: step {step.number:,} of {len(self.sweep.walk):,}" if step else title,
            self.sweep.working(node),
            reveal=[f"{id}-grad", *self._alarm(node, in_value=False)],
            focus=[id, *arrows, *self.canvas.drawn(shared, "share")],
            backward=True,
            conceal=[*conceal, *self.canvas.drawn(shared, "local")],
            sources=self._sources(subjects),
        )

    def _is_followed(self, id: str) -> bool:
        edge = self.circuit.edges[id]
        return (edge.consumer, edge.place) in self.circuit.terms

    def _origin(self, node: Value, step: Frame) -> Frame:
        """Light up every way from a node to the result or, in forward mode, the edges into it."""
        circuit, walk = self.circuit, self.sweep.walk
        if not isinstance(walk, Backprop):
            title = f"Where the tangent of {circuit.name(node)} came from"
            focus = [circuit.ids[node], *filter(self._is_followed, self.into[node])]
            return Frame(title, step.working, focus=focus, backward=True, sources=step.sources)
        ahead, focus = {node}, [circuit.ids[node]]
        for id, edge in circuit.edges.items():  # in the order of their consumers
            if edge.parent in ahead:
                ahead.add(edge.consumer)
                focus.append(id)
        working = step.working
        if node is not walk.root and len(walk) * len(circuit.ids) <= MOST_VISITS:
            working = [*working, *walk.why(node).working]
        title = f"Where the gradient of {circuit.name(node)} came from"
        return Frame(title, working, focus=focus, backward=True, sources=step.sources)

    def _sources(self, nodes: Iterable[Value]) -> tuple[Source, ...]:
        if "values" in self.circuit.hide:  # code such as x = Value(2) would give them away
            return ()
        return tuple(dict.fromkeys(filter(None, map(source_of, nodes))))
