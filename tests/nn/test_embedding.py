"""`Embedding`: trained by `fit` as by hand, and saved like any module."""

import numpy as np
import pytest

import nn

pytestmark = pytest.mark.filterwarnings("error::autograd.NotCompiledWarning")
X = np.random.default_rng(0).integers(0, 5, (12, 2))  # so the sixth row is never picked
y = X.sum(axis=1) % 3


class Model(nn.Module):
    def __init__(self, seed):
        self.embed = nn.Embedding(6, 3, seed=seed)
        self.head = nn.Layer(6, 3, activation=None, seed=seed)

    def __call__(self, x):
        return self.head([number for row in self.embed(x) for number in row])


def numbers(model):
    return [p.data for p in model.parameters()]


@pytest.mark.usefixtures("backend")
def test_fit_takes_the_steps_of_the_plain_loop():
    model, by_hand = Model(0), Model(0)
    optimizer = nn.SGD(by_hand.parameters(), 0.1)
    for _ in range(4):
        optimizer.zero_grad()
        (sum(map(nn.cross_entropy, map(by_hand, X), y)) / len(X)).backward()
        optimizer.step()
    optimizer = nn.SGD(model.parameters(), 0.1)
    nn.fit(model, X, y, nn.cross_entropy, optimizer=optimizer, epochs=4, progress=False)
    np.testing.assert_allclose(numbers(model), numbers(by_hand), 1e-12)
    np.testing.assert_allclose(nn.predict(model, X), [[z.data for z in model(x)] for x in X], 1e-12)


@pytest.mark.usefixtures("backend")
def test_fit_names_the_row_of_a_bad_index():
    bad = X.copy()
    bad[7, 1] = 6
    with pytest.raises(IndexError, match=r"(?s)index 6 is out of range.*row 7"):
        nn.fit(Model(0), bad, y, nn.cross_entropy, batch_size=4, seed=0, progress=False)


@pytest.mark.parametrize("make", [Model, lambda seed: nn.Embedding(4, 2, seed=seed)])
def test_it_saves_and_loads(make, tmp_path):
    nn.save(make(0), tmp_path / "model")
    assert (
        numbers(nn.load(tmp_path / "model", into=make(1))) == numbers(make(0)) != numbers(make(1))
    )


def test_a_tuple_holds_several_indices():
    embedding = nn.Embedding(3, 2)
    assert embedding((2, 1)) == [embedding.weight[2], embedding.weight[1]]


def test_a_bad_size_is_named():
    with pytest.raises(ValueError, match="size must be at least 1"):
        nn.Embedding(3, 0)
