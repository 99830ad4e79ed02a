"""The words and formulas in the picture of a network."""

from __future__ import annotations

import math
import reprlib

import numpy as np

from autograd.pictures import shorten
from autograd.stepping import pretty_name
from nn.pictures.view import Unit, View


def above(l: int) -> str:
    """A layer's number, to stand above a letter.

    >>> "W" + above(2)
    'W⁽²⁾'
    """
    return pretty_name(f"a{l}_1")[1:-1]


def below(i: int) -> str:
    """The number of the neuron at index i, to stand below a letter.

    >>> "a" + below(0)
    'a₁'
    """
    return pretty_name(f"a{i + 1}")[1:]


def symbol(letter: str, unit: Unit) -> str:
    """A neuron's z, a, b or δ in full.

    >>> symbol("δ", Unit(3, 0)), symbol("a", Unit(1, 1))
    ('δ⁽³⁾₁', 'x₂')
    """
    return f"x{below(unit.i)}" if unit.l == 1 else f"{letter}{above(unit.l)}{below(unit.i)}"


def activation(view: View, l: int) -> str:
    return shorten(view.one.activations[l], 24)


def heading(view: View, l: int) -> str:
    return "Layer 1: input" if l == 1 else f"Layer {l}: {activation(view, l)}"


def forward_formulas(view: View, l: int) -> list[str]:
    if l == 1:
        return ["a⁽¹⁾ = x", ""]
    z, f = f"z{above(l)}", activation(view, l)
    bias = f" + b{above(l)}" if l in view.one.b else ""
    return [
        f"{z} = W{above(l)} a{above(l - 1)}{bias}",
        f"a{above(l)} = {z}" if f == "linear" else f"a{above(l)} = {f}({z})",
    ]


def delta_formula(view: View, l: int) -> str:
    """Formula 2, or formula 1 at the output."""
    if l < view.one.L:
        arriving = f"(W{above(l + 1)}ᵀ δ{above(l + 1)})"
    else:
        arriving = f"∂E/∂a{above(l)}" if view.one.loss_name else f"−(y − a{above(l)})"
    return f"δ{above(l)} = {arriving} ⊙ f′(z{above(l)})"


def gradient_formulas(view: View, l: int) -> list[str]:
    """Formulas 3 and 4."""
    of_weights = f"∂E/∂W{above(l)} = δ{above(l)} a{above(l - 1)}ᵀ"
    return [of_weights, *[f"∂E/∂b{above(l)} = δ{above(l)}"] * (l in view.one.b)]


def layer_summary(view: View, l: int) -> str:
    """This covers the neurons that are left out too."""
    size = f"‖δ{above(l)}‖ = {view.number(math.hypot(*view.one.delta[l]))}"
    dead = sum(view.dead[l])
    return f"{size};  f′ = 0 at {dead:,} of {len(view.dead[l]):,}" if dead else size


def cost_formula(view: View) -> str:
    output, name = f"a{above(view.one.L)}", shorten(view.one.loss_name, 34)
    return f"E = {name}({output}, y)" if name else f"E = ½‖y − {output}‖²"


def targets(view: View) -> list[float] | None:
    """One target for each output, unless y is something else, such as the index of a class."""
    try:
        y = np.array(view.one.y, float).ravel()
    except (TypeError, ValueError):
        return None
    return list(y) if len(y) == len(view.one.a[view.one.L]) else None


def target_text(view: View) -> str:
    if (numbers := targets(view)) is None:
        y = view.one.y
        return "y = " + shorten(reprlib.repr(y.tolist() if hasattr(y, "tolist") else y), 20)
    listed = ", ".join([*map(view.number, numbers[:10]), *["…"] * (len(numbers) > 10)])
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
    z = "≈ 0" if _cancels(view, unit) else f"= {number(one.z[l][i])}"
    return {"z": f"z{below(i)} {z}", "a": f"a{below(i)} = {number(one.a[l][i])}", "delta": delta}


def _cancels(view: View, unit: Unit) -> bool:
    """Whether z is only what rounding left of its terms, as in 0.1 + 0.2 − 0.3."""
    (l, i), one = unit, view.one
    with np.errstate(all="ignore"):
        return bool(0 < abs(one.z[l][i]) < 1e-15 * np.abs(one.W[l][i] * one.a[l - 1]).max())


def beneath(view: View, unit: Unit) -> dict[str, str]:
    """The line under a neuron's circle, if it has one."""
    l, i = unit
    if l > 1 and view.backward:
        return {"a": f"a{below(i)} = {view.number(view.one.a[l][i])}"}
    return {"b": f"b{below(i)} = {view.number(view.one.b[l][i])}"} if l in view.one.b else {}


def edge_labels(view: View, l: int) -> list[list[str]]:
    """Labels for the edges into layer l: the fullest wording first, then any shorter one."""
    pairs = list(view.connections(l))
    weights = [view.number(view.weight(*pair)) for pair in pairs]
    if not view.backward or l == 2:
        return [weights]
    products = [f"{w}·δ{below(target.i)}" for w, (_, target) in zip(weights, pairs, strict=True)]
    flows = [view.number(view.flow_back(*pair)) for pair in pairs]
    return [[f"{a} = {b}" for a, b in zip(products, flows, strict=True)], products, weights]
