import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import autograd
import nn
from autograd import Backprop, Value
from autograd.backward import topological_order
from autograd.stepping import format_number
from autograd.stepping.names import name_nodes
from autograd.typesetting.notation import pretty_name


def names_of(_):  # no variable's name is taken from an underscore
    backprop = Backprop(_)
    return [backprop.name_of(node) for node in backprop.nodes]


def test_the_same_code_gives_the_same_names():
    for _ in range(2):
        assert names_of(Value(1) * Value(2) + 1) == ["x1", "x2", "v1", "E"]


@given(st.lists(st.sampled_from([None, "", "x1", "x_1", "v1", "E", "w", "w#1", "w#2", 7])))
def test_every_node_has_a_name_of_its_own_and_keeps_its_label(labels):
    leaves = [Value(1, label=label) for label in [None, *labels]]
    backprop = Backprop(autograd.sum(leaves) + 1)
    names = [backprop.name_of(node) for node in backprop.nodes]
    assert len(set(map(pretty_name, names))) == len(names)
    assert all(backprop.node(backprop.name_of(node)) is node for node in backprop.nodes)
    assert [leaf.label for leaf in leaves[1:]] == labels


def test_a_repeated_label_asks_which_one():
    with pytest.raises(ValueError, match="2 nodes are called 'w'.*'w#1'"):  # noqa: RUF043
        Backprop(Value(1, label="w") + Value(2, label="w")).until("w")


def test_none_of_several_results_is_called_the_result():
    x = Value(1)
    assert list(name_nodes(topological_order([x + 1, x + 2])).values()) == ["x1", "v1", "v2"]


def test_a_networks_nodes_answer_to_their_textbook_names():
    model = nn.MLP(11, [11, 1], seed=0)
    output, weight = model([1] * 11), model.layers[0].neurons[0].w[10]
    backprop = Backprop(output)
    assert backprop.node("w2_1_11") is backprop.node("w⁽²⁾₁,₁₁") is weight
    assert "∂z⁽³⁾₁/∂w⁽²⁾₁,₁₁" in str(backprop.until(weight))
    assert "∂z3_1/∂w2_1_11" in str(Backprop(output, indices=False).until(weight))


@pytest.mark.parametrize("label", ["<w> <b>", "a{0}", "a|b", '"', "&amp;", "\\", "权重", "%s"])
def test_a_label_is_shown_as_typed(label):
    assert f"   {label} feeds" in str(Backprop(2 * Value(1, label=label)).step())


def test_a_label_cannot_command_the_terminal():
    x = Value(math.nan, label="\x1b[2J\n")
    backprop = Backprop(2 * x)
    assert "\x1b" not in f"{backprop}{backprop.step()}{backprop.why(x)}"


def test_a_label_that_is_an_expression_gets_brackets():
    assert "E = (a+b)²" in str(Backprop(Value(1, label="a+b") ** 2).step())


@given(st.floats(allow_nan=False, min_value=-1e300, max_value=1e300), st.integers(1, 17))
def test_a_number_keeps_its_significant_digits(x, precision):
    shown = float(format_number(x, precision).replace("−", "-"))
    assert shown == pytest.approx(x, rel=5.1 * 10.0**-precision, abs=1e-320)
