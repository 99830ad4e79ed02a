"""`draw_network`: neurons, weights and formulas, put on the canvas."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from autograd.pictures import Canvas, Colour, Picture, cell, measured, text, text_width
from autograd.stepping import checked_precision, format_number
from autograd.support.wording import checked_count
from nn import formulas
from nn.pictures import frames, wording
from nn.pictures.geometry import Segment
from nn.pictures.layout import FONT, LINE, SMALL_FONT, Layout
from nn.pictures.view import Unit, View, edge_id

if TYPE_CHECKING:
    from nn.explaining import Explanation

MOST_NEURONS, MOST_LAYERS = 16, 32
GREY = "#cfd4d9"


def draw_network(
    explanation: Explanation,
    *,
    backward: bool = False,
    sample: int = 0,
    precision: int = 3,
    max_neurons: int = 5,
    max_layers: int = 10,
) -> Picture:
    """Draw a network in columns, with a and δ at each neuron and each layer's formulas.

    - `backward`: show the network run in reverse, δ flowing back through the weights.
    - `sample`: which of `explanation.samples` the numbers come from.
    - `precision`: significant digits.
    - `max_neurons`, `max_layers`: any more are left out, with an ellipsis in their place.

    >>> import nn
    >>> model = nn.MLP.from_arrays([[[2.0]], [[3.0]]], None, activation=None)
    >>> "δ₁ = 6" in draw_network(nn.explain(model, [1], [4]), backward=True).svg
    True
    """
    if backward not in (True, False):
        raise TypeError(f"backward must be True or False, not {backward!r}.")
    view = View(
        whole=explanation,
        sample=checked_count(sample, "sample", 0, len(explanation.samples) - 1),
        backward=bool(backward),
        precision=checked_precision(precision),
        max_neurons=checked_count(max_neurons, "max_neurons", 2, MOST_NEURONS),
        max_layers=checked_count(max_layers, "max_layers", 2, MOST_LAYERS),
    )
    layout, canvas = Layout(view), Canvas()
    for l in view.layers:
        _draw_column(canvas, layout, l)
        _draw_edges(canvas, layout, l)
    _draw_cost(canvas, layout)
    _draw_key(canvas, layout)
    return Picture(canvas.dot(), frames.record(view, canvas, layout.labels))


def _row(words: str, colour: str = Colour.INK, size: int = FONT) -> str:
    return cell(text(words, colour, size=size), height=LINE)


def _heading(words: str) -> str:
    return cell(text(words, size=FONT + 2, bold=True), height=LINE + 4)


def _draw_column(canvas: Canvas, layout: Layout, l: int) -> None:
    view, x = layout.view, layout.x[l]
    rows = [_row(line, Colour.VALUE) for line in wording.forward_formulas(view, l)]
    canvas.table(complex(x, layout.top - 26), [_heading(wording.heading(view, l)), *rows])
    for i, at in layout.rows(l).items():
        if i is None:
            left_out = len(view.one.a[l]) - len(view.units(l))
            canvas.table(at, [_row(f"⋮  {left_out:,} more", Colour.QUIET)])
        else:
            _draw_neuron(canvas, layout, Unit(l, i))
    if l > 1:
        rows = [_row(str(formulas.delta(view.one, l)), Colour.GRAD)]
        if view.backward:
            rest = " + R" if wording.needs_r(view, l) else ""
            rows.append(_row(str(formulas.weight_gradient(view.one, l)) + rest, Colour.GRAD))
        canvas.table(complex(x, layout.bottom + 18 + len(rows) * LINE / 2), rows)
        summary = measured(wording.layer_summary(view, l), Colour.QUIET, size=FONT)
        at = complex(x, layout.bottom + 18 + (len(rows) + 0.5) * LINE)
        canvas.write(at, summary, id=f"summary{l}")


def _draw_neuron(canvas: Canvas, layout: Layout, unit: Unit) -> None:
    view, at, width = layout.view, layout.at(unit), 2 * layout.radius
    fill, rim = _paint(view, unit)
    disc = {"shape": "circle", "style": "filled", "fillcolor": fill, "penwidth": "0"}
    canvas.shape(f"{unit.id}-shade", at, width, width, **disc)
    canvas.shape(unit.id, at, width, width, shape="circle", **rim)
    inside = wording.inside(view, unit)
    for k, (part, words) in enumerate(inside.items()):
        line = measured(words, size=FONT, bold=part == "delta")
        canvas.write(at + (k - (len(inside) - 1) / 2) * LINE * 1j, line, id=f"{unit.id}-{part}")
    for part, words in wording.beneath(view, unit).items():
        line = measured(words, Colour.QUIET, size=SMALL_FONT)
        canvas.write(at + (layout.radius + 14) * 1j, line, id=f"{unit.id}-{part}")


def _paint(view: View, unit: Unit) -> tuple[str, dict[str, str]]:
    """A neuron's fill, and the look of its rim."""
    l, i = unit
    rim = {"class": "outline", "color": Colour.QUIET, "penwidth": "1.5"}
    if l == 1:
        return Colour.VALUE_TINT, rim
    size = abs(view.one.delta[l][i])
    if not math.isfinite(size) or math.isnan(view.one.a[l][i]):
        return Colour.PAPER, rim | {"color": Colour.ALARM, "penwidth": "6"}
    if view.dead[l][i]:
        return GREY, rim | {"style": "dashed"}
    return view.shade(math.log10(size) if size else -math.inf), rim


def _draw_edges(canvas: Canvas, layout: Layout, l: int) -> None:
    """Thickness shows the size of each weight, or of what flows back through it."""
    view = layout.view
    if l > 1 and l - 1 not in view.layers:
        before = view.layers[view.layers.index(l) - 1]
        gap = ["⋯", f"{l - before - 1:,} more", "layers" if l - before > 2 else "layer"]
        middle = (layout.x[before] + layout.x[l]) / 2
        canvas.table(complex(middle, 0), [_row(line, Colour.QUIET) for line in gap])
    pairs = list(view.connections(l))
    carries_delta = view.backward and l > 2  # the input has no δ
    amounts = [(view.flow_back if carries_delta else view.weight)(*pair) for pair in pairs]
    largest = max((abs(x) for x in amounts if math.isfinite(x)), default=0)
    for (source, target), amount in zip(pairs, amounts, strict=True):
        share = abs(amount) / (largest or 1) if math.isfinite(amount) else 1
        look = {
            "color": Colour.GRAD_LINE if carries_delta else Colour.VALUE,
            "penwidth": f"{0.7 + 2.6 * share:.1f}",
            "style": "dashed" if amount < 0 else "solid",
            "tooltip": f"weight {view.number(view.weight(source, target))}",
        }
        if view.backward and not carries_delta:
            look["color"] = Colour.LINE
        _connect(canvas, view, source, target, layout.path(source, target), look)
    for pair, (words, at) in zip(pairs, layout.labels.get(l, []), strict=False):
        # Without the spaces, the edge would touch the number and pass for a minus sign.
        colour = Colour.GRAD if carries_delta else Colour.INK
        label = measured(f" {words} ", colour, size=SMALL_FONT)
        canvas.write(at, label, id=f"{edge_id(*pair)}-label", fill=Colour.PAPER)


def _connect(
    canvas: Canvas, view: View, source: Unit, to: Unit | None, path: Segment, look: dict[str, str]
) -> None:
    ends = source.id, to.id if to else "cost"
    if view.backward:
        ends, path, look = ends[::-1], path[::-1], look | {"class": "reversed"}
    canvas.line(edge_id(source, to), ends, path, not (view.backward and source.l == 1), **look)


def _draw_cost(canvas: Canvas, layout: Layout) -> None:
    view, at = layout.view, layout.cost
    rows = [_row(wording.cost_formula(view), Colour.VALUE), _row("")]
    canvas.table(complex(at.real, layout.top - 26), [_heading("Cost"), *rows])

    value, outputs = f"E = {view.number(view.one.loss.data)}", view.units(view.one.L)
    numbers = wording.targets(view)
    targets = [wording.target_text(view)]
    if numbers is not None:
        targets = [f"y{wording.below(i)} = {view.number(numbers[i])}" for _, i in outputs]
    width = max(text_width(line, FONT + 1) for line in [value, *targets]) + 24
    height = (len(targets) + 1) * LINE + 20
    box = {"shape": "box", "style": "rounded,filled", "fillcolor": Colour.FAINT, "class": "outline"}
    canvas.shape("cost", at, width, height, color=Colour.QUIET, penwidth="1.5", **box)
    canvas.table(at - LINE / 2 * 1j, map(_row, targets))
    total = measured(value, size=FONT, bold=True)
    canvas.write(at + len(targets) * LINE / 2 * 1j, total, id="cost-value")

    look = {"color": Colour.GRAD_LINE if view.backward else Colour.LINE, "penwidth": "1.5"}
    for k, unit in enumerate(outputs):
        port = at - width / 2 + (k - (len(outputs) - 1) / 2) * 14j
        _connect(canvas, view, unit, None, (layout.at(unit) + layout.radius, port), look)


def _draw_key(canvas: Canvas, layout: Layout) -> None:
    view = layout.view

    def entry(words: str, colour: str = Colour.QUIET, **look: Any) -> str:
        return cell(text(f" {words} ", colour, size=SMALL_FONT), height=LINE + 2, **look)

    scale = [entry("size of δ:")]
    for power in view.decades[:: -math.ceil(len(view.decades) / 6)][::-1]:
        size = format_number(float(f"1e{power}"))
        scale.append(entry(size, Colour.INK, bgcolor=view.shade(power), width=54))
    samples = len(view.whole.samples)
    if any(map(any, view.dead.values())):
        words = f"f′(z) = 0 on all {samples:,} samples" if samples > 1 else "f′(z) = 0"
        scale += [entry(" "), entry(words, Colour.INK, bgcolor=GREY)]
    if samples > 1:
        scale.append(entry(f"   numbers are for sample {view.sample + 1:,} of {samples:,}"))
    y = layout.bottom + (3 if view.backward else 2) * LINE + 46
    canvas.table(complex(layout.cost.real / 2, y), ["".join(scale)])
    for k, line in enumerate(wording.edge_key(view), 1):
        canvas.table(complex(layout.cost.real / 2, y + k * (LINE + 2) + 4), [entry(line)])
