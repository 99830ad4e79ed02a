"""The forward pass as a program or as the user's own source, with the gradients settled so far."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from autograd.stepping.sources import Source, source_of, stamp_of
from autograd.stepping.staleness import CHANGED, is_stale
from autograd.support.wording import counted, shortened
from autograd.typesetting.notation import columns, printable, width
from autograd.value import Value

if TYPE_CHECKING:
    from autograd.stepping.passes import Pass

SCREENFUL, SOURCE_LINES, WIDEST = 20, 15, 48


def forward_lines(walk: Pass, nodes: Sequence[Value]) -> list[str]:
    """How each of the nodes was computed, and its value."""
    return columns([_forward(walk, node) for node in nodes], "<<")


def node_lines(walk: Pass, nodes: Sequence[Value], breaks: Collection[Value] = ()) -> list[str]:
    """The same with their gradients. As in pdb, an arrow marks our place, and B a breakpoint."""
    rows = []
    for node in nodes:
        mark = _mark(node is walk.order[walk.position], node in breaks)
        rows.append([mark, *_forward(walk, node), "  " + _gradient(walk, node)])
    note = [f"{CHANGED}: 'was' marks a value from then."] if any(map(is_stale, nodes)) else []
    return columns(rows, "<<<<") + note


def listing(
    walk: Pass, centre: Value, most: int = SCREENFUL, breaks: Collection[Value] = ()
) -> list[str]:
    """The lines of up to `most` nodes around one."""
    nodes = walk.nodes
    shown = _window(next(k for k, node in enumerate(nodes) if node is centre), len(nodes), most)
    above = [f"   … {counted(shown.start, 'earlier node')}"] if shown.start else []
    later = len(nodes) - shown.stop
    below = [f"   … {counted(later, 'later node')}"] if later else []
    return above + node_lines(walk, nodes[shown.start : shown.stop], breaks) + below


def source_listing(walk: Pass, centre: Source, breaks: Collection[Value]) -> list[str]:
    """The lines around one. Beside each stand the gradients of the variables that it assigned."""
    made: dict[int, list[Value]] = defaultdict(list)
    for node in walk.order:
        if (source := source_of(node)) and source.file == centre.file:
            made[source.line].append(node)
    rows, here = [], walk.order[walk.position]
    shown = _window(centre.line - 1, len(centre.lines), SOURCE_LINES)
    digits = len(str(shown.stop))
    for k in shown:
        nodes = made[k + 1]
        mark = _mark(any(node is here for node in nodes), any(node in breaks for node in nodes))
        code = printable(centre.lines[k].expandtabs(4))
        rows.append((f"{k + 1:>{digits}} {mark} {code}".rstrip(), _latest_gradients(walk, nodes)))
    return [centre.place, *_beside(rows)]


def _beside(rows: list[tuple[str, str]]) -> list[str]:
    widths = [width(code) for code, found in rows if found]
    lines, margin = [], max([size for size in widths if size <= WIDEST], default=8)
    for code, found in rows:
        if found and width(code) > WIDEST:  # its gradients get a line of their own
            lines.append(code)
            code = ""
        lines.append(f"{code}{' ' * (margin - width(code))}   {found}".rstrip())
    return lines


def stops_on_line(walk: Pass, file: str, line: int) -> list[Value]:
    """For each time that a line ran, the node with which the pass comes to it."""
    sources = {node: source_of(node) for node in walk.order}
    known = {source for source in sources.values() if source}
    in_file = {source for source in known if source.is_in(file)}
    if not in_file:
        places = ", ".join(shortened(sorted({source.place for source in known}), 6)) or "none"
        raise ValueError(f"No node was recorded in {file}. The files with nodes are: {places}.")
    stops, was_on_line = [], False
    for node, source in sources.items():
        is_on_line = source in in_file and source is not None and source.line == line
        stamp = stamp_of(node)
        if is_on_line and stamp is not None and (stamp.variable or not was_on_line):
            # The root starts settled, and the first step is the one that shows its line.
            stops.append(walk.order[min(1, len(walk))] if node is walk.order[0] else node)
        was_on_line = is_on_line
    if not stops:
        nearest = sorted({source.line for source in in_file}, key=lambda k: abs(k - line))[:4]
        lines = ", ".join(map(str, sorted(nearest)))
        raise ValueError(f"Line {line} made no node of this graph. The nearest that did: {lines}.")
    return stops


def _latest_gradients(walk: Pass, nodes: Sequence[Value]) -> str:
    """Of a variable that a loop assigned many times, that of the latest to be settled."""
    latest: dict[str, Value] = {}
    for node in nodes:
        stamp, held = stamp_of(node), walk.narrator.variables.names.get(node)
        name = (stamp.variable if stamp is not None else None) or held or node.label
        if name and (name not in latest or walk.derivative_of(node) is not None):
            latest[name] = node
    in_order = sorted(latest.values(), key=lambda node: node.serial)
    return ", ".join(shortened([_gradient(walk, node) for node in in_order], 3))


def _window(centre: int, length: int, most: int) -> range:
    start = max(0, min(centre - most // 2, length - most))
    return range(start, min(length, start + most))


def _mark(is_here: bool, is_breakpoint: bool) -> str:
    return "->" if is_here else " B" if is_breakpoint else "  "


def _forward(walk: Pass, node: Value) -> list[str]:
    narrator = walk.narrator
    value = f" {'was' if is_stale(node) else '='} {narrator.number(node.data)}"
    return [narrator.forward(node), value]


def _gradient(walk: Pass, node: Value) -> str:
    narrator, found = walk.narrator, walk.derivative_of(node)
    return f"{narrator.gradient(node)} = {'?' if found is None else narrator.number(found)}"
