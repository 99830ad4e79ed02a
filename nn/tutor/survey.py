"""The figures that `diagnose` judges by: what each neuron does over the whole data set.

`_Probe.row` runs one sample forwards and backwards on the ordinary engine, and reads numbers off
its nodes. The compiler then runs that on every row, as it runs the model for `predict`.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograd import Value, where
from autograd.backward import sweep, topological_order
from autograd.compiler import Batched, Data, RowError
from nn.compiled import Flat, checked_cost, flattened, only_looking
from nn.module import Module
from nn.tutor.anatomy import (
    Function,
    NeuronGroup,
    WeightedSums,
    gradient_in,
    inputs_of,
    layers_in,
    value_and_slope,
)

Array = NDArray[np.float64]

# An activation is flat where it passes on less than this share of the gradient that it can. For
# tanh that is past |z| = 2.2, and for the sigmoid past 4.4: where their graphs look level.
FLAT = 0.05
# An end of the curve is level below this share. The 0.01 of leaky_relu is not, so it cannot die.
LEVEL = 0.001
ROWS_AT_ONCE = 4096  # each gives several numbers for each neuron, so this bounds the memory


class Curve(NamedTuple):
    """The shape of an activation."""

    steepest: float
    flat_ends: int  # 0 for a line, 1 for relu and its kin, and 2 for a squashing function
    cuts_graph: bool = False  # whether it returns a plain number when off, as max(z, 0) does


class Sums(NamedTuple):
    """What we add up for a neuron, over its calls and then over the rows."""

    calls: Any
    z_squared: Any
    delta_squared: Any
    weight: Any  # how much a call counts towards the next
    flat: Any


NO_CALL, OFF = Sums(0.0, 0.0, 0.0, 0.0, 0.0), Sums(1.0, 0.0, 0.0, 1.0, 1.0)


@dataclasses.dataclass
class LayerFigures:
    number: int  # the input is layer 1
    name: str
    activation: str
    size: int
    calls: float  # for each row, or 0 if the loss never used it
    is_last: bool
    by_error: bool  # whether `flat` is a share of the error in the outputs, and not of the calls
    z: float  # the root mean square
    gradient: float  # the root mean square, over the rows, of the length of δ
    dead: int | None  # None unless the activation has one flat end
    flat: float | None  # a share of the calls, or None if it has no flat end
    squashes: bool


@dataclasses.dataclass
class Survey:
    layers: list[LayerFigures]
    loss: float
    constant_loss: float | None  # that of a model that ignores its input, if we could find one
    input_sizes: Array  # the root mean square of each input, as the first layer gets it
    inputs_are_x: bool  # whether those are the columns of X
    target_size: float  # 0 unless the targets are numbers for the outputs to match
    other_parameters: int  # those outside the layers


@np.errstate(all="ignore")
def survey(model: Module, data: Data, loss: Any) -> Survey:
    probe = _Probe(model, loss)
    with only_looking(model, _compiled(model, probe.row, model.parameters(), loss)):
        probe.prepare(*[array[0].tolist() for array in data.arrays])
        batched = _compiled(model, probe.row, model.parameters(), loss)
        means = np.sum([piece.sum(axis=0) for piece in _in_pieces(batched, data)], 0) / len(data)
        mean_loss, outputs, squares, sums = probe.split(means)
        constant = _constant_loss(model, loss, data, outputs, probe.output_shape)

    x_squares, y_squares = (np.einsum("ij,ij->j", c, c) / len(data) for c in data.columns)
    squares = squares if len(squares) else x_squares
    are_x = len(squares) >= len(x_squares) and np.allclose(squares[: len(x_squares)], x_squares)
    target_size = math.sqrt(y_squares.max()) if len(outputs) == len(y_squares) else 0.0
    layers = [probe.figures(k, sums) for k in range(len(sums))]
    inside = {p for layer in probe.layers for n in layer.neurons for p in n.parameters()}
    others = len(set(model.parameters()) - inside)
    return Survey(layers, float(mean_loss), constant, np.sqrt(squares), are_x, target_size, others)


def _compiled(model: Module, f: Callable[..., Flat], parameters: Any, loss: Any) -> Batched:
    name = f"nn.diagnose of {type(model).__name__}"
    return Batched(name, f, list(dict.fromkeys(parameters)), roots=[model, loss], warned=set())


def _in_pieces(batched: Batched, data: Data) -> Iterator[Array]:
    for start in range(0, len(data), ROWS_AT_ONCE):
        try:
            yield batched.stack(Data(*[a[start : start + ROWS_AT_ONCE] for a in data.arrays]))
        except RowError as error:
            error.row += start
            raise


class _Probe:
    """Runs a sample through the model, and reports on each neuron."""

    def __init__(self, model: Module, loss: Any) -> None:
        self.model, self.loss = model, loss
        self.layers: list[NeuronGroup] = []
        self.curves: list[list[Curve]] = []
        self.output_shape: tuple[int, ...] | None = None  # None if the output is no array
        self.first = self.last = -1  # the layers that take the input and give the output
        self.judged = -1  # the last again, if it has a neuron for each target
        self.n_inputs = 0

    def prepare(self, x: Any, y: Any) -> None:
        """Learn the model's layout from one sample."""
        try:
            output = self.model(x)
            cost = checked_cost(self.loss(output, y))
        except Exception as error:
            raise RowError(0) from error
        ends = [cost]
        with contextlib.suppress(TypeError, ValueError):
            ends, self.output_shape = flattened(output)
        # The loss's own nodes stay out if they can: its softplus is no activation of the model's.
        nodes = topological_order([end for end in ends if isinstance(end, Value)])
        self.layers = layers_in(self.model, nodes)
        curve_of = functools.cache(_curve)
        self.curves = [list(map(curve_of, layer.functions)) for layer in self.layers]
        sums = WeightedSums(nodes)
        made = {z.serial: k for k, layer in enumerate(self.layers) for z in sums.in_layer(layer)}
        if made:
            self.first, self.last = made[min(made)], made[max(made)]
            self.n_inputs = len(self.layers[self.first].neurons[0].w)
            outputs = self.layers[self.last]
            if len(flattened(y)[0]) == len(outputs.neurons) and _is_output(outputs, sums, ends):
                self.judged = self.last

    def row(self, x: Any, y: Any) -> Flat:
        """The loss, the outputs, the first layer's inputs squared, and each neuron's `Sums`."""
        output = self.model(x)
        cost = checked_cost(self.loss(output, y))
        order = topological_order([cost] if isinstance(cost, Value) else [])
        grads, sums = sweep(order, {cost: 1.0}), WeightedSums(order)

        numbers = [cost] if self.output_shape is None else [cost, *flattened(output)[0]]
        firsts = sums.in_layer(self.layers[self.first]) if self.n_inputs else []
        inputs = inputs_of(firsts[0]) if firsts else [0.0] * self.n_inputs
        numbers += [each * each for each in inputs]
        for k, layer in enumerate(self.layers):
            targets = flattened(y)[0] if k == self.judged else [None] * len(layer.neurons)
            zs = [sums.of(neuron) for neuron in layer.neurons]
            for own, f, curve, target in zip(
                zs, layer.functions, self.curves[k], targets, strict=True
            ):
                calls = [_call(z, gradient_in(grads, z), f, curve, target) for z in own]
                if curve.cuts_graph:  # its z is then missing from the graph whenever it is off
                    calls += [OFF] * (max(map(len, zs)) - len(own))
                numbers += map(sum, zip(NO_CALL, *calls, strict=True))
        return numbers, (len(numbers),)

    def split(self, numbers: Array) -> tuple[Any, Array, Array, list[Sums]]:
        """The four parts of what `row` returns. Each layer's sums have an entry for each neuron."""
        sizes = [len(layer.neurons) * len(Sums._fields) for layer in self.layers]
        n_outputs = 0 if self.output_shape is None else math.prod(self.output_shape)
        ends = np.cumsum([1, n_outputs, self.n_inputs, *sizes])
        (loss,), outputs, squares, *sums = np.split(numbers, ends[:-1])
        return (
            loss,
            outputs,
            squares,
            [Sums(*each.reshape(-1, len(Sums._fields)).T) for each in sums],
        )

    def figures(self, k: int, means: list[Sums]) -> LayerFigures:
        layer, curves, own = self.layers[k], self.curves[k], means[k]
        ends, calls = np.array([curve.flat_ends for curve in curves]), own.calls.max()
        is_off = (own.weight > 0) & (own.flat >= own.weight)
        # Nothing of such a layer is in the graph if all of it is off, though the next one ran.
        if not calls and curves[0].cuts_graph and all(m.calls.any() for m in means[k + 1 :]):
            is_off[:] = True
        return LayerFigures(
            number=k + 2,
            name=layer.name,
            activation=layer.activation,
            size=len(layer.neurons),
            calls=float(calls),
            is_last=k == self.last,
            by_error=k == self.judged,
            z=float(np.sqrt(own.z_squared.sum() / own.calls.sum())),
            gradient=float(np.sqrt(own.delta_squared.sum() / min(calls, 1))),
            dead=int(np.sum(is_off & (ends == 1))) if any(ends == 1) else None,
            flat=float(own.flat.sum() / own.weight.sum()) if own.weight.sum() > 0 else None,
            squashes=any(ends == 2),
        )


def _is_output(layer: NeuronGroup, sums: WeightedSums, outputs: list[Any]) -> bool:
    """Whether the model returns this layer's activations as they are."""
    zs = zip(layer.functions, map(sums.of, layer.neurons), strict=True)
    return [value_and_slope(f, own[-1])[0] for f, own in zs if own] == outputs


def _call(z: Value, delta: Any, f: Function, curve: Curve, target: Any) -> Sums:
    weight = flat = 0.0
    if curve.flat_ends:
        a, slope = value_and_slope(f, z)
        # An output that is flat and right has simply learned, so it counts by how wrong it is.
        weight = 1.0 if target is None else abs(a - target)
        flat = where(abs(slope) < FLAT * curve.steepest, weight, 0.0)
    return Sums(1.0, z.data * z.data, delta * delta, weight, flat)


def _curve(f: Function) -> Curve:
    """Try the activation near 0, and far out on each side."""
    try:
        points = map(Value, (-30, -1, -0.1, 0, 0.1, 1, 30))
        left, *middle, right = [abs(value_and_slope(f, z)[1]) for z in points]
        cuts_graph = not isinstance(f(Value(-30)), Value)
    except (ArithmeticError, ValueError):  # a function of the user's that takes only some z
        return Curve(1.0, 0)
    steepest = max(middle)
    return Curve(steepest, sum(end < LEVEL * steepest for end in (left, right)), cuts_graph)


def _constant_loss(
    model: Module, loss: Any, data: Data, mean_output: Array, shape: tuple[int, ...] | None
) -> float | None:
    """The loss of the best of three constant outputs. A model that is no better knows nothing."""
    targets = data.columns[1]
    if shape is None or (targets == targets[0]).all():  # as when the model is its own loss
        return None
    batched = _compiled(model, lambda guess, y: flattened(loss(guess, y)), [], loss)
    losses = []
    for guess in (targets.mean(axis=0), mean_output, np.zeros(shape)):
        if guess.size == mean_output.size and np.isfinite(guess).all():
            guesses = np.broadcast_to(guess.reshape(shape), (len(data), *shape))
            with contextlib.suppress(RowError):  # the loss need not take every guess
                losses.append(float(batched.stack(Data(guesses, data.arrays[1])).mean()))
    return min((each for each in losses if 0 < each < math.inf), default=None)
