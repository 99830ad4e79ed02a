"""One training problem, as each contender would write it. All take the same batches."""

import contextlib
import os
import random
from unittest import mock

import numpy as np

import nn

RATE = {"SGD": 0.01, "Adam": 0.001}


def backend(name):
    return mock.patch.dict(os.environ, STEPGRAD_BACKEND=name) if name else contextlib.nullcontext()


class Problem:
    def __init__(self, sizes, batch, optimizer="SGD", activation="relu", batches=100, epochs=10):
        self.sizes, self.batch, self.epochs = sizes, batch, epochs
        self.optimizer, self.activation = optimizer, activation
        self.steps = batches * epochs
        rng = np.random.default_rng(0)
        self.X = rng.normal(size=(batch * batches, sizes[0]))
        scores = np.sin(self.X @ rng.normal(size=(sizes[0], sizes[-1])) / np.sqrt(sizes[0]))
        self.classes = sizes[-1] > 1
        self.y = scores.argmax(axis=1) if self.classes else scores[:, 0]
        self.loss = nn.cross_entropy if self.classes else nn.mse

    def __str__(self):
        shape = "-".join(map(str, self.sizes))
        return f"{shape} {self.activation}, batch {self.batch}, {self.optimizer}"

    def model(self):
        return nn.MLP(self.sizes[0], self.sizes[1:], activation=self.activation, seed=0)

    def orders(self):
        """The shuffles that `fit` makes with seed 0."""
        shuffler = np.random.default_rng(random.Random(0).getrandbits(64))
        return [shuffler.permutation(len(self.X)) for _ in range(self.epochs)]

    def ours(self, which):
        """Like each of the others, a function that trains further and returns the last bias."""
        model = self.model()
        optimizer = getattr(nn, self.optimizer)(model.parameters(), RATE[self.optimizer])
        options = {"epochs": self.epochs, "batch_size": self.batch, "seed": 0, "progress": False}

        def train():
            with backend(which):
                nn.fit(model, self.X, self.y, self.loss, optimizer=optimizer, **options)
            return [neuron.b.data for neuron in model.layers[-1].neurons]

        return train

    def torch_model(self):
        import torch

        layers = []
        for weights, biases in zip(*self.model().to_arrays(), strict=True):
            linear = torch.nn.Linear(*weights.shape[::-1], dtype=torch.float64)
            linear.load_state_dict({"weight": torch.tensor(weights), "bias": torch.tensor(biases)})
            layers += [linear, {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh}[self.activation]()]
        return torch.nn.Sequential(*layers[:-1])

    def torch(self, threads):
        import torch

        model, functions = self.torch_model(), torch.nn.functional
        optimizer = getattr(torch.optim, self.optimizer)(model.parameters(), RATE[self.optimizer])
        X, y = torch.tensor(self.X), torch.tensor(self.y if self.classes else self.y[:, None])
        loss = functions.cross_entropy if self.classes else functions.mse_loss

        def train():
            torch.set_num_threads(threads)
            for order in self.orders():
                for rows in torch.from_numpy(order).split(self.batch):
                    optimizer.zero_grad()
                    loss(model(X[rows]), y[rows]).backward()
                    optimizer.step()
            return model[-1].bias.tolist()

        return train

    def jax(self, *, scan):
        import jax
        import jax.numpy as jnp

        jax.config.update("jax_enable_x64", True)
        rate, activation = RATE[self.optimizer], getattr(jax.nn, self.activation)
        weights, biases = self.model().to_arrays()
        params = [(jnp.array(w.T), jnp.array(b)) for w, b in zip(weights, biases, strict=True)]
        memory = [
            jax.tree.map(jnp.zeros_like, params) for _ in range(2 * (self.optimizer == "Adam"))
        ]
        state, data = (params, memory, jnp.zeros(())), (jnp.array(self.X), jnp.array(self.y))

        def loss(params, a, y):
            for w, b in params[:-1]:
                a = activation(a @ w + b)
            z = a @ params[-1][0] + params[-1][1]
            if self.classes:
                return -jnp.mean(jnp.sum(jax.nn.log_softmax(z) * jax.nn.one_hot(y, z.shape[1]), 1))
            return jnp.mean((z[:, 0] - y) ** 2)

        def step(state, data, rows):
            (params, memory, t), tree = state, jax.tree.map
            move = grads = jax.grad(loss)(params, data[0][rows], data[1][rows])
            if memory:
                mean = tree(lambda m, g: 0.9 * m + 0.1 * g, memory[0], grads)
                square = tree(lambda v, g: 0.999 * v + 0.001 * g * g, memory[1], grads)
                c1, c2 = 1 / (1 - 0.9 ** (t + 1)), 1 / (1 - 0.999 ** (t + 1))
                move = tree(lambda m, v: m * c1 / (jnp.sqrt(v * c2) + 1e-8), mean, square)
                memory = [mean, square]
            return tree(lambda p, g: p - rate * g, params, move), memory, t + 1

        def epoch(state, data, batches):
            return jax.lax.scan(lambda s, rows: (step(s, data, rows), None), state, batches)[0]

        advance = jax.jit(epoch if scan else step, donate_argnums=0)

        def train():
            nonlocal state
            for order in self.orders():
                batches = order.reshape(-1, self.batch)
                for rows in [batches] if scan else batches:
                    state = advance(state, data, rows)
            return state[0][-1][1].tolist()

        return train
