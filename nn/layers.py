"""Neurons, layers, multi-layer perceptrons and embeddings, each a few lines over `Value`s.

The input is layer 1. Neuron i of layer l computes z = Σⱼ wⱼ·aⱼ + b, and then a = f(z). Its nodes
are labelled as in a textbook: `w2_1_3` runs from input 3 to neuron 1 of layer 2, which also has
`b2_1`, `z2_1` and `a2_1`.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Self

from autograd import Value, dot, take
from autograd.support.wording import checked_count
from nn.activations import Activation, activation_function, activation_name, weight_limit
from nn.checks import Seed, as_list, layer_shape, layer_shapes, random_source
from nn.module import Module


class Neuron(Module):
    """f(w·x + b).

    >>> neuron = Neuron(2, activation=None)
    >>> neuron.w[0].data, neuron.w[1].data, neuron.b.data = 2.0, -1.0, 0.5
    >>> neuron([3, 4]).data
    2.5
    """

    def __init__(
        self,
        n_in: int,
        *,
        activation: Activation = "relu",
        bias: bool = True,
        seed: Seed = None,
        name: str = "",
    ) -> None:
        n_in, _ = layer_shape(n_in, 1)
        limit, rng = weight_limit(activation, n_in), random_source(seed)
        self.w = [
            Value(rng.uniform(-limit, limit), label=f"w{name}_{j}") for j in range(1, n_in + 1)
        ]
        self.b = Value(0.0, label=f"b{name}") if bias else None
        self.activation = activation
        self._labels = f"z{name}", f"a{name}"

    def __call__(self, x: Any) -> Value:
        return self.activate(self.weighted_sum(x))

    def weighted_sum(self, x: Any) -> Value:
        """z = w·x + b."""
        x = as_list(x, "The input")
        if x and type(x[0]) is list:
            raise TypeError("A model takes one sample. For many at once, use nn.predict(model, X).")
        if len(x) != len(self.w):
            raise ValueError(f"This neuron takes {len(self.w)} inputs, but was given {len(x)}.")
        z: Value = dot(self.w, x, 0.0 if self.b is None else self.b)
        z.label = self._labels[0]
        return z

    def activate(self, z: Value) -> Value:
        """a = f(z). With no activation, that is the node z itself."""
        a: Value = activation_function(self.activation)(z)
        if isinstance(a, Value) and a.label is None:
            a.label = self._labels[1]
        return a

    def __repr__(self) -> str:
        return f"Neuron({len(self.w)}, {activation_name(self.activation)})"


class Layer(Module):
    """Neurons side by side, all reading the same input. It always returns a list.

    >>> len(Layer(3, 2)([1, 2, 3]))
    2
    """

    def __init__(
        self,
        n_in: int,
        n_out: int,
        *,
        activation: Activation = "relu",
        bias: bool = True,
        seed: Seed = None,
        name: str = "",
    ) -> None:
        n_in, n_out = layer_shape(n_in, n_out)
        rng = random_source(seed)
        self.neurons = [
            Neuron(n_in, activation=activation, bias=bias, seed=rng, name=f"{name}_{i}")
            for i in range(1, n_out + 1)
        ]

    def __call__(self, x: Any) -> list[Value]:
        x = as_list(x, "The input")
        return [neuron(x) for neuron in self.neurons]

    def __repr__(self) -> str:
        first = self.neurons[0]
        return f"Layer({len(first.w)}, {len(self.neurons)}, {activation_name(first.activation)})"


class MLP(Module):
    """Layers one after another. A single output comes back as a bare `Value`.

    >>> model = MLP(2, [16, 1], activation="tanh", seed=0)
    >>> model
    MLP(Layer(2, 16, tanh), Layer(16, 1, linear))
    >>> len(model.parameters())
    65
    """

    def __init__(
        self,
        n_in: int,
        sizes: Iterable[int],
        *,
        activation: Activation = "relu",
        output_activation: Activation = None,
        bias: bool = True,
        seed: Seed = None,
    ) -> None:
        widths = [checked_count(n, "Each layer's size") for n in as_list(sizes, "sizes")]
        if not widths:
            raise ValueError("sizes is empty. Give each layer's width, as in MLP(2, [16, 1]).")
        for each in (activation, output_activation):
            activation_function(each)  # a typo is an error at once, even with no hidden layer
        activations = [activation] * (len(widths) - 1) + [output_activation]
        rng = random_source(seed)
        self.layers = [
            Layer(*shape, activation=activations[k], bias=bias, seed=rng, name=str(k + 2))
            for k, shape in enumerate(layer_shapes([n_in, *widths]))
        ]

    def __call__(self, x: Any) -> Any:
        for layer in self.layers:
            x = layer(x)
        return x[0] if len(x) == 1 else x

    @classmethod
    def from_arrays(
        cls,
        weights: Iterable[Any],
        biases: Iterable[Any] | None,
        *,
        activation: Activation = "relu",
        output_activation: Activation = None,
    ) -> Self:
        """A network with the given numbers. `weights[k]` has a row for each neuron.

        >>> MLP.from_arrays([[[1, -2]]], [[0.5]])([3, 1]).data
        1.5
        """
        from nn.matrices import checked_arrays, set_arrays

        matrices, vectors = checked_arrays(weights, biases)
        model = cls(
            matrices[0].shape[1],
            [len(matrix) for matrix in matrices],
            activation=activation,
            output_activation=output_activation,
            bias=vectors is not None,
            seed=0,  # so that building it draws nothing from the user's random numbers
        )
        set_arrays(model.layers, matrices, vectors)
        return model

    def to_arrays(self) -> tuple[list[Any], list[Any] | None]:
        """The weights and biases as NumPy arrays, in the form that `from_arrays` takes."""
        from nn.matrices import get_arrays

        return get_arrays(self.layers)

    def __repr__(self) -> str:
        return f"MLP({', '.join(map(repr, self.layers))})"


class Embedding(Module):
    """A learned vector for each of n things, such as characters. A list of indices gives a list.

    >>> embedding = Embedding(27, 4, seed=0)
    >>> embedding(3) == embedding.weight[3], len(embedding([3, 0]))
    (True, 2)
    """

    def __init__(self, n: int, size: int, *, seed: Seed = None) -> None:
        n, size = layer_shape(checked_count(n, "n"), checked_count(size, "size"))
        rng = random_source(seed)
        self.weight = [
            [Value(rng.gauss(0, 1), label=f"e{i}_{j}") for j in range(1, size + 1)]
            for i in range(n)
        ]

    def __call__(self, i: Any) -> Any:
        return take(self.weight, list(i) if isinstance(i, tuple) else i)  # not as row and column

    def __repr__(self) -> str:
        return f"Embedding({len(self.weight)}, {len(self.weight[0])})"
