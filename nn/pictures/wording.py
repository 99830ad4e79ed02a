"""The words and formulas in the picture of a network."""

from __future__ import annotations

import math
import reprlib

import numpy as np

from autograd.stepping import subscript, superscript
from autograd.support.wording import shortened, truncated
from nn import formulas
from nn.pictures.view import Unit, View


def below(i: int) -> str:
    """The number of the neuron at index i, to stand below a letter.

    >>> "a" + below(0)
    'a₁'
    """
    return subscript(i + 1)


def symbol(letter: str, unit: Unit) -> str:
    """A neuron's z, a, b or δ in full.

    >>> symbol("δ", Unit(3, 0)), symbol("a", Unit(1, 1))
    ('δ⁽³⁾₁', 'x₂')
    """
    return f"x{below(unit.i)}" if unit.l == 1 else f"{letter}{superscript(unit.l)}{below(unit.i)}"


def activation(view: View, l: int) -> str:
    return truncated(view.one.activations[l], 24)


def activated(view: View, l: int, z: str) -> str:
    """f(z), with f by name if it has one name: a layer's neurons may each have their own."""
    if view.one.activations[l] == "linear":
        return z
    return f"{activation(view, l) if view.one.activations[l].isidentifier() else 'f'}({z})"


def heading(view: View, l: int) -> str:
    return "Layer 1: input" if l == 1 else f"Layer {l}: {activation(view, l)}"


def forward_formulas(view: View, l: int) -> list[str]:
    if l == 1:
        return ["a⁽¹⁾ = x", ""]
    a = activated(view, l, f"z{superscript(l)}")
    return [str(formulas.weighted_sum(view.one, l)), f"a{superscript(l)} = {a}"]


def needs_r(view: View, l: int) -> bool:
    """Whether formula 3 gives only a part of this layer's gradient."""
    return not formulas.holds(formulas.by_formula_three(view.one, l), view.one.dW[l])


def layer_summary(view: View, l: int) -> str:
    """This covers the neurons that are left out too."""
    size = f"‖δ{superscript(l)}‖ = {view.number(math.hypot(*view.one.delta[l]))}"
    dead = sum(view.dead[l])
    flat = "f′ = 0" if len(view.whole.samples) == 1 else "f′ always 0"
    return f"{size};  {flat} at {dead:,} of {len(view.dead[l]):,}" if dead else size


def cost_formula(view: View) -> str:
    output, name = f"a{superscript(view.one.L)}", truncated(view.one.loss_name, 34)
    return f"E = {name}({output}, y)" if name else f"E = ½‖y − {output}‖²"


def targets(view: View) -> list[float] | None:
    """One target for each output, unless y is something else, such as the index of a class."""
    try:
        y = np.ravel(view.one.y).astype(float, casting="same_kind")  # or None would become NaN
    except (TypeError, ValueError):
        return None
    return list(y) if len(y) == len(view.one.a[view.one.L]) else None


def target_text(view: View) -> str:
    if (numbers := targets(view)) is None:
        y = view.one.y
        return "y = " + truncated(reprlib.repr(y.tolist() if hasattr(y, "tolist") else y), 20)
    listed = ", ".join(shortened([view.number(x) for x in numbers[:11]], 10, keep=(10, 0)))
    return f"y = {listed}" if len(numbers) == 1 else f"y = ({listed})"


def inside(view: View, unit: Unit) -> dict[str, str]:
    """The lines in a neuron's circle, each under the name by which the player reveals it."""
    (l, i), one, number = unit, view.one, view.number
    if l == 1:
        return {"a": f"x{below(i)} = {number(one.a[l][i])}"}
    delta = f"δ{below(i)} = {number(one.delta[l][i])}"
    if view.backward:
        arriving, slope = number(one.da[l][i]), number(one.fprime[l][i])
        return {"da": f"Σ = {arriving}", "z": f"f′ = {slope}", "delta": delta}
    z = equals_z(view, unit)
    return {"z": f"z{below(i)} {z}", "a": f"a{below(i)} = {number(one.a[l][i])}", "delta": delta}


def equals_z(view: View, unit: Unit) -> str:
    """What follows z: its number, unless that is only what rounding left of its terms."""
    if formulas.only_rounding_error(view.one, unit.l)[unit.i]:
        return "≈ 0"
    return f"= {view.number(view.one.z[unit.l][unit.i])}"


def beneath(view: View, unit: Unit) -> dict[str, str]:
    """The line under a neuron's circle, if it has one."""
    l, i = unit
    if l > 1 and view.backward:
        return {"a": f"a{below(i)} = {view.number(view.one.a[l][i])}"}
    return {"b": f"b{below(i)} = {view.number(view.one.b[l][i])}"} if l in view.one.b else {}


def edge_key(view: View) -> list[str]:
    if not view.backward:
        return ["Blue edges are weights: thicker is larger within a layer, dashed is negative."]
    lines = [
        "Orange edges between neurons carry back weight × δ. Σ adds them, and δ = Σ × f′(z).",
        "Grey edges are weights. Thicker is larger within a layer, dashed is negative.",
    ]
    if any(needs_r(view, l) for l in view.layers[1:]):
        lines.append(f"{formulas.ABOUT_R}.")
    return lines


def edge_labels(view: View, l: int) -> list[list[str]]:
    """Labels for the edges into layer l: the fullest wording first, then any shorter one."""
    pairs = list(view.connections(l))
    weights = [view.number(view.weight(*pair)) for pair in pairs]
    if not view.backward or l == 2:
        return [weights]
    products = [f"{w}·δ{below(target.i)}" for w, (_, target) in zip(weights, pairs, strict=True)]
    flows = [view.number(view.flow_back(*pair)) for pair in pairs]
    return [[f"{a} = {b}" for a, b in zip(products, flows, strict=True)], products]
