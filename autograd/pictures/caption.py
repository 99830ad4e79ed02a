"""What stands under a circuit: the step, the key, and what a reader should be warned of."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from autograd.engine.operands import CUT
from autograd.pictures.circuit import BOXES, Circuit
from autograd.pictures.markup import MONO, Colour, cell, table, text
from autograd.pictures.roles import Role
from autograd.stepping import is_stale
from autograd.stepping.staleness import CHANGED
from autograd.support.wording import counted, shortened, truncated
from autograd.value import Value

LINE_LENGTH = 110


def caption(circuit: Circuit, notes: Sequence[str], explanation: str = "") -> str:
    """The label of the whole picture."""
    blank = text(" ", size=6)
    lines = [blank]
    if explanation:
        lines += [*(text(line, font=MONO) for line in explanation.splitlines()), blank]
    # Graphviz shares spare width among a row's cells, so empty ones keep the key from stretching.
    lines.append(table([cell(table(["".join(_key(circuit))])) + cell("") * 40], cellpadding=0))
    for note in notes:
        lines += [blank, *(text(line, size=14) for line in textwrap.wrap(note, LINE_LENGTH))]
    return table(cell(line, align="left") for line in lines)


def notes_on(circuit: Circuit, graph: Sequence[Value], centre: Value | None) -> list[str]:
    """What was left out, where a NaN began, and whether the numbers have changed."""
    notes = []
    if len(circuit.ids) < len(graph):
        notes.append(_left_out(circuit, graph, centre))
    if (first := next((node for node in graph if node.data != node.data), None)) is not None:
        hint = f" To see it, draw with around={circuit.narrator.names[first]!r}."
        where = truncated(circuit.narrator.forward(first), 200)
        notes.append(f"The first NaN is at {where}.{'' if first in circuit.ids else hint}")
    if circuit.stale or _leaves_have_changed(graph):
        notes.append(
            f"{CHANGED}. Computed values and slopes are those from then. "
            "Run the forward pass again for new ones."
        )
    return notes


def _leaves_have_changed(graph: Sequence[Value]) -> bool:
    """A new weight or input can show only in the operations that read it, so we skip the rest."""
    leaves = {node for node in graph if node.op is None}
    return any(is_stale(node) for node in graph if node.op and not leaves.isdisjoint(node.parents))


def _left_out(circuit: Circuit, graph: Sequence[Value], centre: Value | None) -> str:
    kinds = Counter(node.op for node in graph if node not in circuit.ids)
    listed = [
        f"{n:,} {truncated(op, 30)}" if op else f"{n:,} {'leaf' if n == 1 else 'leaves'}"
        for op, n in kinds.most_common(5)
    ]
    several = list(circuit.roles.values()).count(Role.RESULT) > 1
    results = "the results" if several else "the result"
    place = results if centre is None else circuit.name(centre)
    return (
        f"Showing {len(circuit.ids):,} of {len(graph):,} nodes, near {place}. "
        f"Left out: {counted(kinds.total(), 'node')} "
        f"({', '.join(shortened(listed, 4, keep=(4, 0)))})."
    )


def _key(circuit: Circuit) -> Iterator[str]:
    """Only what the picture has."""
    for role in Role:
        if role in circuit.roles.values():
            border = 2 if role is Role.RESULT else 1
            yield _swatch(role.value, bgcolor=BOXES[role]["fillcolor"], border=border)
    if circuit.stepping:
        yield _swatch("settled", bgcolor=Colour.GRAD_TINT, border=0)
        yield _swatch("current", color=Colour.GRAD_LINE, border=3)
        if None in circuit.grads.values():
            yield _swatch("to come", style="dashed", border=1)
    if circuit.has_edge_labels:
        yield cell(text(" on edges: local derivatives", Colour.QUIET, size=13))
    if any(edge.local is CUT for edge in circuit.excerpt.edges):
        yield cell(text("  dotted: not picked", Colour.QUIET, size=13))


def _swatch(words: str, **look: object) -> str:
    inside = cell(text(f"  {words}  ", size=13))
    return cell(table([inside], **{"color": Colour.QUIET, **look}), cellpadding=3)
