import html
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from autograd import Backprop, ForwardMode, Value, ops, record
from autograd.typesetting import (
    Equation,
    Figures,
    Heading,
    Name,
    Paragraph,
    as_html,
    as_markdown,
    row,
    save_document,
    symbol,
)  # fmt: skip
from autograd.typesetting.blocks import BREAKS
from autograd.typesetting.latex import latex
from tests.printing import compiled, pages_of

AWKWARD = [
    r"\input{nowhere}", "#panic()", '") + panic("', "$x$", "50% & more", "a_b^c~d", "}{", "<b>&lt;",
    "`x`", "// /* ", "]", "\\",
]  # fmt: skip


def last_step(f, **labels):
    x = Value(2, label=labels.get("x", "x"))
    y = f(x)
    y.label = "y"
    return Backprop(y).until(x)


@pytest.mark.parametrize(
    ("f", "slope"),
    [
        (Value.log, r"\frac{1}{x}"),
        (Value.sqrt, r"\frac{1}{2\cdot y}"),
        (Value.asin, r"\frac{1}{\sqrt{(1-x)\cdot (1+x)}}"),
        (lambda x: x**0.5, r"0.5\cdot x^{-0.5}"),
        (Value.tanh, "1-y^{2}"),
    ],
)
def test_a_bar_or_a_raised_exponent_takes_the_place_of_brackets(f, slope):
    assert rf"\frac{{\partial y}}{{\partial x}}={slope}=" in last_step(f).latex


def test_indices_are_stacked_and_lines_are_aligned():
    step = last_step(lambda x: 3 * x, x="w2_1_3")
    assert step.latex.count("w^{(2)}_{1,3}") == 4
    assert re.findall("&=(.)", step.latex) == ["\\", "1", "3"]
    assert latex(symbol("x₁")) == "x_{1}" and "{1}" not in last_step(abs, x="loss1").latex


@pytest.mark.parametrize(
    ("number", "expected"),
    [(-2.5e-9, r"-2.5\times {10}^{-9}"), (-np.inf, r"-\infty "), (np.nan, r"\text{NaN}")],
)
def test_numbers_are_set_as_in_print(number, expected):
    assert latex(Figures().value(number)) == expected


def every_kind_of_step():
    blocks = []
    for op in ops.TABLE.values():
        operands = [Value(x) for x in [0.3, 0.7, 0.2][: op.arity or 3]]
        backprop = Backprop(op(*operands))
        blocks += backprop.narrator.forward_working(backprop.root)
        blocks += [block for step in backprop for block in step.working]
    x = Value(1e-7)
    y = sum(x * k for k in range(9)) + x * x + x
    return [*blocks, *Backprop(y).until(x).working, *ForwardMode(y, x).until(y).working]


@pytest.mark.parametrize("ending", ["tex", "pdf"])
def test_the_step_of_every_operation_can_be_typeset(tmp_path, ending):
    path = tmp_path / f"steps.{ending}"
    save_document(path, "Steps", every_kind_of_step())
    text = "".join(pages_of(compiled(path) if ending == "tex" else path))
    assert all(name in text for name in ("softplus", "atan2", "none larger", "direct"))


@pytest.mark.parametrize("ending", ["tex", "pdf"])
def test_labels_stay_text_in_a_handout(tmp_path, ending):
    path = tmp_path / f"labels.{ending}"
    blocks = [Paragraph("权 é")]
    for label in AWKWARD:
        blocks += [Heading(label), Paragraph(label), Equation(row(Name(label), " = ", label))]
    save_document(path, AWKWARD[1], blocks)
    text = "".join("".join(pages_of(compiled(path) if ending == "tex" else path)).split())
    assert text.count("#panic()") == 5
    assert all(text.count(x) == 4 for x in (r"\input{nowhere}", "$x$", "50%&more", "<b>&lt;"))


@pytest.mark.parametrize("label", AWKWARD)
def test_labels_stay_text_in_html_and_markdown(label):
    blocks = last_step(abs, x=label).working
    page = ElementTree.fromstring(f"<body>{as_html(blocks).replace('&nbsp;', ' ')}</body>")
    assert label in [name.text for name in page.iter("mi")] and not list(page.iter("b"))
    # What is left when the escaped signs are gone is our own markup, which comes in pairs.
    ours = re.sub(r"\\[$&%#_{}]", "", as_markdown(blocks))
    assert not re.search(r"<\w|`|%|\\input", ours)
    assert ours.count("$") % 2 == 0 and ours.count("{") == ours.count("}")


def test_a_notebook_shows_a_typeset_step_over_its_source():
    with record():
        x = Value(3)
        y = x * len("$</pre>`")
    markdown = Backprop(y).step()._repr_markdown_()
    assert markdown.startswith("#### Step 1 of 1: $x$ feeds 1 path")
    code = markdown.partition("<pre>")[2].removesuffix("</pre>")
    line, marks = html.unescape(code).splitlines()
    assert 'y = x * len("$</pre>`")' in line and "^" in marks and not set(code) & set("$<`*")


@pytest.mark.parametrize("room", [12, 30, 200])
def test_an_equation_breaks_only_at_its_signs_and_loses_nothing(room):
    x = Value(0.123)
    equation = Backprop(sum((x + k).exp() for k in range(4))).until(x).working[1]
    left, lines = equation.wrapped(room)
    assert all(line.items[0] in BREAKS for line in lines)
    assert row(left, *lines) == row(*equation.lines)
    assert (len(lines) == len(equation.lines)) == (room == 200)


def test_a_shortened_matrix_gives_its_size_and_the_entry_that_matters():
    shown = str(Figures().value(np.eye(30)[17]))
    assert "at 18: 1" in shown and shown.endswith("₃₀ₓ₁") and shown.count("⋮") == 2
    assert "at 7, 9: −5" in str(Figures().value(-5.0 * np.outer(np.eye(20)[6], np.eye(20)[8])))
    assert "at" not in str(Figures().value(np.ones(30)))
    hidden = Figures(hide={"values"})
    assert hidden.value(np.eye(30)[17]) == hidden.value(np.eye(30)[3])
