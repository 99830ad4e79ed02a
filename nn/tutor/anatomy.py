"""Finding the layers of any model, and each neuron's z in the graph of one sample.

We never ask how the model's `__call__` is written. We run it, and look at the nodes that it made.
"""

from __future__ import annotations

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from autograd import Value
from autograd.backward import sweep, topological_order
from nn.activations import ACTIVATIONS, activation_function, activation_name
from nn.layers import Neuron
from nn.module import Module
from nn.search import Search, keys_of

Function = Callable[[Any], Any]


@dataclasses.dataclass
class NeuronGroup:
    """Neurons side by side: a `Layer`, or any other list of them."""

    name: str  # the attributes that lead to it
    neurons: list[Neuron]
    activation: str
    functions: list[Function]  # each neuron's activation


class WeightedSums:
    """The z nodes among some nodes. A neuron makes one on each call, so it may have many."""

    def __init__(self, nodes: Iterable[Value]) -> None:
        self._found = defaultdict(list)
        for node in nodes:
            if node.op == "dot":  # whose operands are the weights, the inputs and the bias
                self._found[_key(node.operands[: len(node.operands) // 2])].append(node)

    def of(self, neuron: Neuron) -> list[Value]:
        return self._found.get(_key(neuron.w), [])

    def in_layer(self, layer: NeuronGroup) -> list[Value]:
        return [z for neuron in layer.neurons for z in self.of(neuron)]


def _key(weights: Iterable[Any]) -> tuple[int | None, ...]:
    return tuple([w.serial if isinstance(w, Value) else None for w in weights])


def inputs_of(z: Value) -> tuple[Any, ...]:
    return z.operands[len(z.operands) // 2 : -1]


def layers_in(model: Module, nodes: list[Value]) -> list[NeuronGroup]:
    """The model's layers, in the order in which they first ran to make these nodes."""
    groups = defaultdict(list)
    for path, part in Search(model).holders.values():
        if isinstance(part, Neuron):
            keys = keys_of(path)
            keys = keys[:-1] if keys and isinstance(keys[-1], int) else keys
            groups[".".join(str(key) for key in keys if key != "neurons")].append(part)
    sums, followers = WeightedSums(nodes), _sole_consumers(nodes)
    layers = [_layer(name, neurons, sums, followers) for name, neurons in groups.items()]
    if all(map(sums.in_layer, layers)):  # if not, the order of the attributes is our best guess
        layers.sort(key=lambda layer: min(z.serial for z in sums.in_layer(layer)))
    return layers


def _layer(
    name: str, neurons: list[Neuron], sums: WeightedSums, after: dict[Value, Value]
) -> NeuronGroup:
    functions = list(map(_function_of, neurons))
    names = dict.fromkeys(activation_name(f).replace("<lambda>", "custom") for f in functions)
    # As in PyTorch, a model may have a linear layer and then apply the activation itself.
    following = {after[z].op if z in after else None for n in neurons for z in sums.of(n)}
    if list(names) == ["linear"] and len(following) == 1 and (op := following.pop()) in ACTIVATIONS:
        return NeuronGroup(name, neurons, op, [ACTIVATIONS[op]] * len(neurons))
    return NeuronGroup(name, neurons, ", ".join(names), functions)


def _function_of(neuron: Neuron) -> Function:
    is_plain = type(neuron).activate is Neuron.activate
    return activation_function(neuron.activation) if is_plain else neuron.activate


def _sole_consumers(nodes: list[Value]) -> dict[Value, Value]:
    uses = Counter(parent for node in nodes for parent in node.parents)
    return {parent: node for node in nodes for parent in node.parents if uses[parent] == 1}


def value_and_slope(f: Function, z: Value) -> tuple[Any, Any]:
    """f(z) and f′(z), from the engine, so that any activation will do."""
    probe = z.detach()  # so that the sweep stops here, rather than go back through the network
    a = f(probe)
    if not isinstance(a, Value):  # as from max(z, 0)
        return a, 0.0
    return a.data, gradient_in(sweep(topological_order([a]), {a: 1.0}), probe)


def gradient_in(grads: dict[Value, Any], node: Value) -> Any:
    """Under the tracer, a gradient that a relu may cut is a special object until it is added."""
    return 0.0 + grads.get(node, 0.0)
