"""The circuit view as DOT: a box for each node, and an arrow for each operand."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from autograd.engine.operands import CUT, as_number
from autograd.pictures.excerpt import Edge, Excerpt
from autograd.pictures.markup import Colour, cell, new_graph, table, text
from autograd.pictures.roles import Role
from autograd.stepping import Step, Term, format_number, op_symbol
from autograd.stepping.narrator import Narrator
from autograd.support.wording import truncated
from autograd.value import Value

MOST_SPELLED_EDGES = 12  # up to here an edge says ∂u/∂x = 3
MOST_LABELLED_EDGES = 64  # and up to here just 3; labels also make the layout far slower
LONGEST_NAME, LONGEST_FORMULA = 80, 26  # characters

BOXES = {
    Role.INPUT: {"style": "rounded,filled", "fillcolor": Colour.VALUE_TINT},
    Role.PARAMETER: {"style": "filled", "fillcolor": Colour.PARAMETER_TINT},
    Role.INNER: {"style": "rounded,filled", "fillcolor": Colour.PAPER},
    Role.RESULT: {"style": "rounded,filled", "fillcolor": Colour.FAINT, "peripheries": "2"},
}


@dataclass(kw_only=True)
class Circuit:
    """All that one picture of a graph shows."""

    excerpt: Excerpt
    narrator: Narrator
    direction: str
    roles: Mapping[Value, Role]
    grads: Mapping[Value, Any]  # None for one that is still to come
    stale: set[Value]
    one_sweep: Mapping[Value, float] = field(default_factory=dict)  # where `grads` differs from it
    stepping: bool = False  # whether this is a moment of a Backprop
    current: Value | None = None
    step: Step | None = None

    @cached_property
    def ids(self) -> dict[Value, str]:
        """By position, so that the same graph gives the same file."""
        return {node: f"n{k}" for k, node in enumerate(self.excerpt.nodes)}

    @property
    def has_edge_labels(self) -> bool:
        return 0 < len(self.excerpt.edges) <= MOST_LABELLED_EDGES

    @property
    def is_forward(self) -> bool:
        return self.narrator.wrt is not None

    def dot(self, caption: str) -> str:
        graph = new_graph(rankdir=self.direction, nodesep="0.28", ranksep="0.36")
        graph.attr(label=f"<{caption}>", labeljust="l", labelloc="b")
        if len(self.excerpt.edges) > 300:
            graph.attr(splines="line", nslimit="1", mclimit="0.1")  # or the layout takes minutes
        for node in self.excerpt.nodes:
            label = f"<{self._label(node)}>"
            graph.node(self.ids[node], label, id=self.ids[node], **self._box(node))
        for k, edge in enumerate(self.excerpt.edges):
            graph.edge(self.ids[edge.parent], self.ids[edge.consumer], **self._arrow(k, edge))
        for node in self.excerpt.nodes:
            self._add_loose_ends(graph, node)
        source: str = graph.source
        return source

    def name(self, node: Value) -> str:
        return truncated(self.narrator.shown[node], LONGEST_NAME)

    def has_nan(self, node: Value) -> bool:
        return _is_nan(node.data) or _is_nan(self.grads[node])

    # Nodes

    def _box(self, node: Value) -> dict[str, str]:
        box = {"shape": "box", "width": "1.1", "margin": "0.08,0.04", "class": "outline"}
        box |= {"color": Colour.QUIET, **BOXES[self.roles[node]]}
        if self.stepping and self.grads[node] is None:
            box["style"] += ",dashed"
        if self.has_nan(node):
            box |= {"color": Colour.ALARM, "penwidth": "2.5"}
        if node is self.current:
            box |= {"color": Colour.GRAD_LINE, "penwidth": "4"}
        return box

    def _label(self, node: Value) -> str:
        id, grad = self.ids[node], self.grads[node]
        tint = {"bgcolor": Colour.GRAD_TINT} if self.stepping and grad is not None else {}
        rows = [
            cell(self._heading(node), colspan=2, width=68),
            self._row("value", node.data, Colour.VALUE, f"{id}-value"),
            self._row(
                "tangent" if self.is_forward else "grad", grad, Colour.GRAD, f"{id}-grad", **tint
            ),
        ]
        if node in self.one_sweep:
            rows += [_remark("one sweep"), _remark(f"gives {self._number(self.one_sweep[node])}")]
        if node in self.stale:
            rows.append(_remark("out of date"))
        return table(rows)

    def _heading(self, node: Value) -> str:
        name = text(self.name(node), size=15, bold=True)
        if node.op is None:
            return name
        # Plain numbers are no nodes, so the formula is the only place where they show.
        formula = self.narrator.forward(node).removeprefix(f"{self.narrator.symbols[node]} = ")
        if len(formula) > LONGEST_FORMULA:
            formula = _in_brief(node)
        return name + text(f" {'was' if node in self.stale else '='} {formula}", size=15)

    def _row(self, caption: str, x: Any, colour: str, id: str, **paint: str) -> str:
        quiet = Colour.QUIET
        if _is_nan(x):
            colour = quiet = Colour.PAPER
        number = text("?", quiet) if x is None else text(self._number(x), colour, bold=True)
        paint = {"bgcolor": Colour.ALARM} if _is_nan(x) else paint
        return cell(text(f"{caption} ", quiet, size=13), align="left", **paint) + cell(
            number, id=id, align="right", **paint
        )

    def _number(self, x: Any) -> str:
        """People assign `.grad` and `.data` by hand, so they may hold anything."""
        number = as_number(x)
        if isinstance(number, float):
            return "NaN" if math.isnan(number) else format_number(number, self.narrator.precision)
        return truncated(repr(x), 24)

    # Edges

    @cached_property
    def _terms(self) -> dict[tuple[Value, int], Term]:
        terms: Sequence[Term] = self.step.terms if self.step else ()
        return {(term.consumer, term.place): term for term in terms if term.consumer in self.ids}

    @cached_property
    def _spells_edges(self) -> bool:
        few = len(self.excerpt.edges) <= MOST_SPELLED_EDGES
        return few and all(len(self.name(node)) <= 6 for node in self.ids)

    def _arrow(self, k: int, edge: Edge) -> dict[str, str]:
        arrow = {"id": f"e{k}", "class": "outline"}
        lines = [self._slope(edge)] if self.has_edge_labels else []
        if edge.local is CUT:
            arrow |= {"style": "dotted", "penwidth": "1.5"}
        if term := self._terms.get((edge.consumer, edge.place)):
            arrow |= {"color": Colour.GRAD_LINE, "penwidth": "3"}
            arrow |= {} if self.is_forward else {"dir": "back"}
            if len(self._terms) <= MOST_SPELLED_EDGES and edge.paths == 1:
                lines.append(text(self._share(term), Colour.GRAD, bold=True))
        elif self.stepping and self._has_been_followed(edge):
            arrow["color"] = Colour.GRAD_LINE
        if lines:
            arrow["label"] = f"<{table(map(cell, lines), cellpadding=3)}>"
        return arrow

    def _has_been_followed(self, edge: Edge) -> bool:
        if self.is_forward:
            return self.grads[edge.consumer] is not None and bool(self.grads[edge.parent])
        return self.grads[edge.parent] is not None

    def _slope(self, edge: Edge) -> str:
        words = self._number(edge.local)
        if edge.consumer in self.stale:
            words = f"was {words}"
        elif self._spells_edges and self._has_own_symbol(edge):
            words = f"{self.narrator.partial(edge.consumer, edge.parent)} = {words}"
        if edge.paths > 1:
            words = f"{edge.paths:,} edges, {words} in all"
        finite = math.isfinite(edge.local)
        return text(words, Colour.INK if finite else Colour.ALARM, size=13, bold=not finite)

    def _has_own_symbol(self, edge: Edge) -> bool:
        """Whether ∂u/∂x can only mean the slope on this edge from x to u."""
        rivals = [other for other in self.excerpt.edges if other.parent is edge.parent]
        if edge.parent is self.narrator.wrt:  # there it also means u's whole tangent
            return self._is_only_way_in(edge)
        if self.roles[edge.consumer] is Role.RESULT:  # there it also means x's whole gradient
            return len(rivals) + self.excerpt.more_consumers[edge.parent] == edge.paths == 1
        # With two edges from x, as in x·x, neither is ∂u/∂x by itself.
        return sum(other.paths for other in rivals if other.consumer is edge.consumer) == 1

    def _is_only_way_in(self, edge: Edge) -> bool:
        others = [x for k, x in enumerate(edge.consumer.parents) if k != edge.place]
        return not any(x.parents or x is edge.parent for x in others)

    def _share(self, term: Term) -> str:
        if term.cut:
            return "nothing flows"
        product = f"{self._number(term.upstream)} · {self.narrator.factor(term.local)}"
        return f"{product} = {self._number(term.contribution)}"

    def _add_loose_ends(self, graph: Any, node: Value) -> None:
        """Show where the graph goes on, so that no gradient seems to come from nowhere."""
        id = self.ids[node]
        for count, words, stub, ends in (
            (self.excerpt.more_parents[node], "from", f"{id}_from", (f"{id}_from", id)),
            (self.excerpt.more_consumers[node], "to", f"{id}_to", (id, f"{id}_to")),
        ):
            if count:
                label = text(f" {words} {count:,} more ", Colour.QUIET, size=13)
                graph.node(stub, f"<{table([cell(label)])}>")
                graph.edge(*ends, style="dashed")


def _in_brief(node: Value) -> str:
    n, symbol = len(node.operands), truncated(op_symbol(node), LONGEST_NAME)
    if node.op in ("dot", "sum"):
        return f"dot({n // 2:,} pairs)" if node.op == "dot" else f"sum({n:,} terms)"
    return f"{symbol}(…)" if symbol[:1].isalpha() else f"… {symbol} …" if n > 1 else f"{symbol}…"


def _remark(words: str) -> str:
    # The spaces also absorb the difference between Graphviz's measure of a font and a browser's.
    padded = text(f"  {words}  ", Colour.PAPER, size=13, bold=True)
    return cell(padded, colspan=2, bgcolor=Colour.QUIET)


def _is_nan(x: object) -> bool:
    number = as_number(x)
    return isinstance(number, float) and math.isnan(number)
