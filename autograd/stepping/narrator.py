"""The wording for one graph: what its nodes are called, and where each local derivative is from."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from autograd.stepping.formulas import forward_formula, slope_formulas
from autograd.stepping.names import name_nodes
from autograd.stepping.staleness import CHANGED, is_stale
from autograd.stepping.terminal import Terminal
from autograd.stepping.variables import Variables
from autograd.typesetting import (
    Block,
    Equation,
    Figures,
    Math,
    Paragraph,
    factor,
    partial,
    row,
    symbol,
)
from autograd.typesetting.notation import checked_precision, format_number, pretty_name, printable
from autograd.value import Value


class Origin(NamedTuple):
    """How a node was computed, and what the table says of its local derivatives."""

    forward: Math
    formulas: list[Math]  # one for each parent
    reason: Math  # the comparison that picked the slopes, if one did
    stale: bool


class _OnDemand(dict[Value, Any]):
    """Fills itself as it is read: a step shows only a few of a graph's nodes."""

    def __init__(self, make: Callable[[Value], Any]) -> None:
        self.make = make

    def __missing__(self, node: Value) -> Any:
        return self.setdefault(node, self.make(node))


class Narrator:
    """It works each thing out on first use, so that a large graph is quick to start on."""

    def __init__(
        self, nodes: Sequence[Value], variables: Variables, precision: int, indices: bool
    ) -> None:
        self.nodes, self.variables = nodes, variables
        self.precision, self.indices = precision, indices
        self.wrt: Value | None = None  # the input that forward mode starts from
        self.figures = Figures(precision)
        self.for_print = True
        self._origins: dict[Value, Origin] = {}

    @cached_property
    def names(self) -> dict[Value, str]:
        """The names as they are typed."""
        return name_nodes(self.nodes, self.variables)

    @cached_property
    def shown(self) -> dict[Value, str]:
        """The names as they are shown."""
        names, show = self.names, pretty_name if self.indices else printable
        return _OnDemand(lambda node: show(names[node]))

    @cached_property
    def symbols(self) -> dict[Value, Math]:
        """The names as they stand in formulas."""
        shown = self.shown
        return _OnDemand(lambda node: symbol(shown[node]))

    def for_pictures(self, precision: int | None, hide: Collection[str] = ()) -> Narrator:
        """A copy. It has the labels as they are now, and every sign whatever the terminal has."""
        precision = self.precision if precision is None else checked_precision(precision)
        twin = Narrator(self.nodes, self.variables, precision, self.indices)
        twin.wrt, twin.figures, twin.for_print = self.wrt, Figures(precision, hide), False
        return twin

    def fitted(self, text: str) -> str:
        """Finished text, in a form that `print` can write: ASCII, if the output lacks our signs."""
        return Terminal().fitted(text) if self.for_print else text

    def number(self, x: float) -> str:
        return format_number(x, self.precision)

    def factor(self, x: float) -> str:
        """A number as it stands after a · or a +."""
        return str(factor(self.figures.of(x)))

    def partial(self, of: Value, by: Value) -> Math:
        return partial(self.symbols[of], self.symbols[by])

    def gradient(self, node: Value) -> Math:
        """The symbol of what the pass finds for a node."""
        of, by = (self.nodes[-1], node) if self.wrt is None else (node, self.wrt)
        return self.partial(of, by)

    def definition(self, node: Value) -> Math:
        """As in u = x · w. A leaf has only its symbol."""
        if node.op is None:
            return self.symbols[node]
        return row(self.symbols[node], " = ", forward_formula(node, self.symbols, self.figures))

    def forward(self, node: Value) -> str:
        return str(self.definition(node))

    def forward_working(self, node: Value) -> list[Block]:
        """A node's formula, then the same with its parents' numbers, and then its own number."""
        value = self.figures.value(node.data)
        if is_stale(node):
            return [Paragraph(self.symbols[node], " was ", value), Paragraph(f"{CHANGED}.")]
        if node.op is None:
            return [Equation(row(self.symbols[node], " = ", value))]
        numbers = _OnDemand(lambda parent: self.figures.value(parent.data))
        filled_in = forward_formula(node, numbers, self.figures)
        return [Equation(self.definition(node), row(" = ", filled_in), row(" = ", value))]

    def origin(self, node: Value) -> Origin:
        # Each of a wide node's operands asks for this, so it is worked out only once.
        if node not in self._origins:
            formulas, reason = slope_formulas(node, self.symbols, self.precision)
            self._origins[node] = Origin(self.definition(node), formulas, reason, is_stale(node))
        return self._origins[node]
