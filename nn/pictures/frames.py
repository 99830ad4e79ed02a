"""The frames that play a network: each neuron going forward, then each δ going back."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from autograd.pictures import Canvas, Frame, Recording
from autograd.stepping import superscript
from autograd.typesetting import Block, Code
from nn import formulas
from nn.pictures import wording
from nn.pictures.view import Unit, View, edge_id
from nn.pictures.wording import below, symbol

MOST_TERMS = 6  # of a sum; with more, only the largest are written out


def record(view: View, canvas: Canvas, labelled_layers: Collection[int]) -> Recording:
    """Every frame is worded now, so that later changes to the arrays cannot reach the player."""
    inputs = view.units(1)
    neurons = [unit for l in view.layers[1:] for unit in view.units(l)]
    frames = [_inputs(view), *(_forward(view, unit) for unit in neurons), _cost(view)]
    origins = {unit.id: _origin(view, unit) for unit in (*inputs, *neurons)}
    for l in reversed(view.layers[1:]):
        frames += [_backward(view, unit, l + 1 in labelled_layers) for unit in view.units(l)]
        frames.append(_gradients(view, l))
    return Recording(canvas, frames, origins)


def _as_block(lines: Iterable[str]) -> list[Block]:
    return [Code(list(lines))]


def _parts(view: View, unit: Unit, *names: str) -> list[str]:
    """The ids of those of a neuron's numbers that this view has."""
    drawn = wording.inside(view, unit) | wording.beneath(view, unit)
    return [f"{unit.id}-{name}" for name in names if name in drawn]


def _edges_into(view: View, unit: Unit) -> list[str]:
    return [edge_id(source, unit) for source in view.units(unit.l - 1)]


def _edges_out_of(view: View, unit: Unit) -> list[str]:
    if unit.l == view.one.L:
        return [edge_id(unit, None)]
    return [edge_id(unit, target) for target in view.units(unit.l + 1)]


def _inputs(view: View) -> Frame:
    lines = [wording.inside(view, unit)["a"] for unit in view.units(1)]
    return Frame("Forward pass: the input", _as_block([*lines, wording.target_text(view)]))


def _forward(view: View, unit: Unit) -> Frame:
    (l, i), one = unit, view.one
    z = symbol("z", unit)
    bias = f" + {symbol('b', unit)}" if l in one.b else ""
    lines = [f"{z} = Σⱼ w{superscript(l)}{below(i)},ⱼ · a{superscript(l - 1)}ⱼ{bias}"]
    lines += _sum_of_products(view, one.W[l][i], one.a[l - 1])
    lines += [f"  + {view.factor(one.b[l][i])}"] if bias else []
    lines += [f"  {wording.equals_z(view, unit)}", ""]
    applied = wording.activated(view, l, z)
    lines.append(f"{symbol('a', unit)} = {applied} = {view.number(one.a[l][i])}")
    reveal = [unit.id, *_parts(view, unit, "z", "a")]
    focus = [unit.id, *_edges_into(view, unit)]
    return Frame(f"Forward pass: layer {l}, neuron {i + 1}", _as_block(lines), reveal, focus)


def _cost(view: View) -> Frame:
    lines = [wording.target_text(view), wording.cost_formula(view)]
    lines.append(f"  = {view.number(view.one.loss.data)}")
    edges = [edge_id(unit, None) for unit in view.units(view.one.L)]
    reveal = ["cost", "cost-value"]
    return Frame("Forward pass: the cost", _as_block(lines), reveal, ["cost", *edges])


def _backward(view: View, unit: Unit, has_labels: bool) -> Frame:
    edges = _edges_out_of(view, unit)
    reveal = [f"{unit.id}-shade", *_parts(view, unit, "da", "delta")]
    if view.backward and has_labels:
        reveal += [f"{edge}-label" for edge in edges]  # they hold what flows back
    title = f"Backward pass: layer {unit.l}, neuron {unit.i + 1}"
    return Frame(title, _as_block(_working(view, unit)), reveal, [unit.id, *edges], backward=True)


def _origin(view: View, unit: Unit) -> Frame:
    """Light up every way from a neuron to the cost."""
    ahead = [unit, *(later for l in view.layers if l > unit.l for later in view.units(l))]
    focus = [unit.id, *(edge for each in ahead for edge in _edges_out_of(view, each))]
    title = f"Where the gradient of {symbol('z', unit)} came from"
    return Frame(title, _as_block(_working(view, unit)), focus=focus, backward=True)


def _working(view: View, unit: Unit) -> Iterator[str]:
    """Formula 1 or 2, for one neuron."""
    (l, i), one = unit, view.one
    arriving = f"∂E/∂{symbol('a', unit)}"
    if l < one.L:
        yield f"{arriving} = Σₖ w{superscript(l + 1)}ₖ,{below(i)} · δ{superscript(l + 1)}ₖ"
        yield from _sum_of_products(view, one.W[l + 1][:, i], one.delta[l + 1])
    elif one.loss_name:
        yield f"{arriving}, from {wording.cost_formula(view)}"
    else:
        yield f"{arriving} = −(y{below(i)} − {symbol('a', unit)})"
    yield f"  = {view.number(one.da[l][i])}"
    if l == 1:
        return
    slope, formula = f"f′({symbol('z', unit)})", str(one.fprime_formulas[l])
    yield from ("", " = ".join(filter(None, [slope, formula, view.number(one.fprime[l][i])])), "")
    yield f"{symbol('δ', unit)} = {arriving} · {slope}"
    yield f"  = {view.factor(one.da[l][i])} · {view.factor(one.fprime[l][i])}"
    yield f"  = {view.number(one.delta[l][i])}"


def _gradients(view: View, l: int) -> Frame:
    """Formulas 3 and 4, for one layer."""
    one = view.one
    lines = [str(formulas.weight_gradient(one, l)) + (" + R" if wording.needs_r(view, l) else "")]
    if l in one.db:
        whole = formulas.holds(one.delta[l], one.db[l])
        lines.append(str(formulas.bias_gradient(one, l)) + ("" if whole else " + R"))
    lines.append("")
    for source, target in view.connections(l):
        weight = f"w{superscript(l)}{below(target.i)},{below(source.i)}"
        factors = [one.delta[l][target.i], one.a[l - 1][source.i]]
        lines.append(_gradient(view, weight, factors, one.dW[l][target.i, source.i]))
    for unit in view.units(l) if l in one.db else ():
        lines.append(_gradient(view, symbol("b", unit), [one.delta[l][unit.i]], one.db[l][unit.i]))
    if any(" + R" in line for line in lines):
        lines += ["", f"{formulas.ABOUT_R}."]
    edges = [edge_id(*pair) for pair in view.connections(l)]
    title = f"Backward pass: the parameters of layer {l}"
    return Frame(title, _as_block(lines), [f"summary{l}"], edges, backward=True)


def _gradient(view: View, parameter: str, factors: list[float], true: float) -> str:
    """One line of formula 3 or 4, with R where the product is not the whole gradient."""
    working = " · ".join(map(view.factor, factors))
    if not formulas.holds(math.prod(map(float, factors)), true):
        working += " + R"
    elif len(factors) == 1:
        return f"∂E/∂{parameter} = {view.number(true)}"
    return f"∂E/∂{parameter} = {working} = {view.number(true)}"


def _sum_of_products(view: View, xs: NDArray[np.float64], ys: NDArray[np.float64]) -> list[str]:
    with np.errstate(all="ignore"):
        products = np.multiply(xs, ys)
        order = np.arange(len(products))
        if len(products) > MOST_TERMS:
            order = np.argsort(-np.nan_to_num(np.abs(products), nan=np.inf), kind="stable")
        shown, rest = order[:MOST_TERMS], order[MOST_TERMS:]
        terms = [f"{view.factor(xs[k])} · {view.factor(ys[k])}" for k in shown]
        if len(rest):
            terms.append(f"{view.factor(products[rest].sum())} from {len(rest):,} more")
    return [f"  {'+' if k else '='} {term}" for k, term in enumerate(terms)]
