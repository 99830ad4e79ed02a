"""Derivatives of ordinary Python functions, to any order.

Each wraps the arguments in fresh `Value`s, calls the function, and sweeps the graph that it made.
Nodes are numbered as they are made, so "made during this call" is a comparison of numbers, and
that is what keeps the variables of nested derivatives apart.

When the result also depends on older `Value`s, someone may want the derivative of our answer. The
sweep then takes its local derivatives as `Value`s, from the same table, and so builds a graph too.
"""

from __future__ import annotations

import dataclasses
import itertools
import math
import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn, ParamSpec

from autograd import ops
from autograd.backward import sweep, topological_order
from autograd.derivatives.numpy_table.advice import advise
from autograd.derivatives.trees import Numbers, Structure, flatten, is_flag, shaped
from autograd.derivatives.wrapping import Function, Wrapper
from autograd.engine.consumers import turned_edges
from autograd.engine.nonfinite import warn_unless_finite
from autograd.engine.number_like import data_of
from autograd.engine.operands import CUT, is_numpy
from autograd.engine.scalar import refusals
from autograd.engine.truth import Truth, standing_in_for_numpy
from autograd.engine.value_array import cells_expected
from autograd.support.collector import without_garbage_collection
from autograd.support.wording import describe
from autograd.value import Value, serials

P = ParamSpec("P")
Argnums = int | Sequence[int]


def grad(f: Callable[P, Any], argnums: Argnums = 0, *, has_aux: bool = False) -> Callable[P, Any]:
    """The gradient of `f`, which returns one number, in the structure of its argument.

    >>> grad(lambda p: p["a"] * p["b"] ** 2)({"a": 2.0, "b": 3.0})
    {'a': 9.0, 'b': 12.0}
    >>> grad(grad(lambda x: x**4))(2.0)
    48.0

    With `has_aux`, `f` returns a pair, whose second part is only handed on.

    >>> grad(lambda x: (x**2, {"half": x / 2}), has_aux=True)(3.0)
    (6.0, {'half': 1.5})
    """
    return Derivative("grad", f, argnums, has_aux)


def value_and_grad(
    f: Callable[P, Any], argnums: Argnums = 0, *, has_aux: bool = False
) -> Callable[P, tuple[Any, Any]]:
    """`f` and its gradient, from one call of `f`.

    >>> value_and_grad(lambda x, y: x * y, argnums=(0, 1))(2.0, 3.0)
    (6.0, (3.0, 2.0))
    """
    return Derivative("value_and_grad", f, argnums, has_aux)


def jacobian(
    f: Callable[P, Any], argnums: Argnums = 0, *, has_aux: bool = False
) -> Callable[P, Any]:
    """The gradient of each of `f`'s results. For arrays, entry [i, j] is ∂fᵢ/∂xⱼ.

    >>> jacobian(lambda p: [p[0] * p[1], p[0]])([2.0, 3.0])
    [[3.0, 2.0], [1.0, 0.0]]
    """
    return Derivative("jacobian", f, argnums, has_aux)


def hessian(
    f: Callable[P, Any], argnums: Argnums = 0, *, has_aux: bool = False
) -> Callable[P, Any]:
    """The second derivatives of `f`.

    >>> hessian(lambda p: p[0] ** 2 * p[1])([3.0, 5.0])
    [[10.0, 6.0], [6.0, 0.0]]
    """
    return jacobian(jacobian(f, argnums, has_aux=has_aux), argnums, has_aux=has_aux)


class Derivative(Wrapper):
    """The function that `grad` and its kin return. `name` says which method of `Call` answers."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        argnums, has_aux = self._settings
        call = Call(self.__wrapped__, argnums, args, kwargs, has_aux=has_aux)
        answer = getattr(call, self._name)()
        if has_aux and self._name == "value_and_grad":
            return (answer[0], call.aux), answer[1]
        return (answer, call.aux) if has_aux else answer


class Variable(Value):
    """It stands in for one of the caller's numbers, so a copy of it is the same variable."""

    __slots__ = ()

    def __copy__(self, memo: object = None) -> Variable:
        return self

    __deepcopy__ = __copy__

    def __reduce__(self) -> NoReturn:
        raise TypeError("A variable of grad would lose its gradient in a pickle.")


class PickedArguments:
    """The arguments that `argnums` picks, as numbers that others can stand in for."""

    def __init__(self, argnums: Argnums, args: Sequence[Any]) -> None:
        self.args = args
        self.several = isinstance(argnums, list | tuple)
        picks = argnums if isinstance(argnums, list | tuple) else [argnums]
        self.picks = [self._position(k) for k in picks]
        if len(set(self.picks)) != len(self.picks) or not self.picks:
            raise ValueError(f"argnums must name each argument once, not {argnums}.")
        picked = tuple(args[k] for k in self.picks)
        tree = dict(zip(self.picks, picked, strict=True)) if self.several else picked[0]
        name = "args" if self.several else f"args[{self.picks[0]}]"
        self.numbers = Numbers(tree, name, skip_flags=True)
        for argument in picked:
            if argument is None or isinstance(argument, str) or is_flag(argument):
                raise TypeError(f"There is no derivative in {describe(argument)}. Pass numbers.")
        for branch in self.numbers.structure.branches():
            _refuse_derived_attributes(branch)

    def _position(self, k: Any) -> int:
        if not isinstance(k, numbers.Integral):
            raise TypeError(f"argnums must be an int or a tuple of ints, not {describe(k)}.")
        if not -len(self.args) <= int(k) < len(self.args):
            raise TypeError(
                f"The derivative is in argument {k}, but the call has {len(self.args)} positional "
                "arguments. Pass that one by position, or change argnums."
            )
        return int(k) % len(self.args)

    def passed_to(self, f: Function, flat: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """`f` of all the arguments, with `flat` in place of the picked numbers."""
        tree = self.numbers.rebuild(flat, keep_others=True)
        new = tree if self.several else {self.picks[0]: tree}
        has_numpy = any(map(is_numpy, [*self.numbers.leaves, *self.args, *kwargs.values()]))
        outer = standing_in_for_numpy.get(), refusals.get(), cells_expected.get()
        refused = list[TypeError]()
        try:
            standing_in_for_numpy.set(outer[0] or has_numpy)
            refusals.set(refused)
            cells_expected.set(True)
            result = f(*[new.get(k, x) for k, x in enumerate(self.args)], **kwargs)
        finally:
            standing_in_for_numpy.set(outer[0])
            refusals.set(outer[1])
            cells_expected.set(outer[2])
        for error in filter(_was_caught_blindly, refused):
            error.add_note("The function caught this error, and went on as it would not on floats.")
            raise error
        return result

    def answer(self, tree: Any) -> Any:
        return tuple(tree.values()) if self.several else tree


def _was_caught_blindly(error: TypeError) -> bool:
    """Code that names `TypeError` may be ready for a `Value`, but `except Exception` is not."""
    assert error.__traceback__ is not None
    catcher = error.__traceback__.tb_frame.f_code
    is_dropped_by_c = not catcher.co_exceptiontable  # NumPy may try float(), and then another way
    return not (is_dropped_by_c or "TypeError" in catcher.co_names)


def _refuse_derived_attributes(structure: Structure) -> None:
    """An attribute that `__post_init__` worked out from the fields would hide their effect."""
    if structure.keys and dataclasses.is_dataclass(structure.kind):
        given = {field.name for field in dataclasses.fields(structure.kind) if field.init}
        for name in structure.keys:
            if name not in given:
                raise TypeError(
                    f"The attribute {name!r} is not an argument of its dataclass, so no gradient "
                    "could flow from it to the fields. Make it a property."
                )


class Call:
    """One call of a function on fresh variables."""

    def __init__(
        self,
        f: Function,
        argnums: Argnums,
        args: Sequence[Any],
        kwargs: dict[str, Any],
        *,
        has_aux: bool = False,
    ) -> None:
        self.arguments = PickedArguments(argnums, args)
        given = self.arguments.numbers.flat
        inputs = [ops.identity(x) if isinstance(x, Value) else Variable(x) for x in given]
        since = next(serials)
        try:
            result = self.arguments.passed_to(f, inputs, kwargs)
        except (TypeError, ValueError, AttributeError) as error:
            advise(error)
            raise
        if has_aux:
            result, self.aux = _split_off_aux(result, inputs, since)
        if result is None or isinstance(result, str):
            raise TypeError(f"The function must return numbers, but returned {describe(result)}.")
        self.result = Numbers(result, "The result")
        self.graph = Graph(self.result.flat, inputs, since)

    def value(self) -> Any:
        flat = [self.graph.handed_out(y) for y in self.result.flat]
        return self.result.rebuild(flat, keep_others=True)

    def gradient(self, flat: list[Any]) -> Any:
        """A number for each input, in the structure of the arguments."""
        return self.arguments.answer(self.arguments.numbers.rebuild(flat))

    def grad(self) -> Any:
        return self.value_and_grad()[1]

    def value_and_grad(self) -> tuple[Any, Any]:
        if len(self.result.flat) != 1:
            raise TypeError(
                f"grad needs a function that returns one number, but this returned "
                f"{len(self.result.flat)}. Add them up, use jacobian, or pass has_aux=True."
            )
        (output,) = self.result.flat
        return self.graph.handed_out(output), self.gradient(self.graph.row(output))

    def jacobian(self) -> Any:
        rows, arguments = self.graph.rows(), self.arguments

        def block(own_rows: list[list[Any]], shape: tuple[int, ...] | None) -> Any:
            if shape is None:
                return self.gradient(own_rows[0])
            leaves = (
                place
                and shaped([x for r in own_rows for x in r[place[0]]], shape + (place[1] or ()))
                for place in arguments.numbers.places
            )
            return arguments.answer(arguments.numbers.structure.fill(leaves))

        blocks = (place and block(rows[place[0]], place[1]) for place in self.result.places)
        return self.result.structure.fill(blocks)


def _split_off_aux(pair: Any, inputs: Sequence[Value], since: int) -> tuple[Any, Any]:
    """The result, and what came with it. Only the `Value`s in that part change, to numbers."""
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise TypeError(
            f"With has_aux=True the function must return (result, aux), not {describe(pair)}."
        )
    leaves, structure = flatten(pair[1])
    held = [leaf.ravel().tolist() if _holds_objects(leaf) else [leaf] for leaf in leaves]
    graph = Graph([x for items in held for x in items], inputs, since)

    def handed_on(x: Any) -> Any:
        return graph.handed_out(x) if isinstance(x, Value) else bool(x) if type(x) is Truth else x

    return pair[0], structure.fill(
        shaped(list(map(handed_on, items)), leaf.shape if _holds_objects(leaf) else None)
        for leaf, items in zip(leaves, held, strict=True)
    )


def _holds_objects(leaf: Any) -> bool:
    return is_numpy(leaf) and leaf.dtype == object


class Graph:
    """The nodes made since `since` that lie behind `outputs`."""

    def __init__(self, outputs: Sequence[Any], inputs: Sequence[Value], since: int) -> None:
        self.outputs, self.inputs, self.since = outputs, inputs, since
        self.warned = False
        older, self.order = self._behind([y for y in outputs if isinstance(y, Value)])
        self.varying = set(inputs)
        self.nested = not self.varying.issuperset(older) or any(x.operation for x in inputs)
        if self.nested:
            for node in self.order:
                if not self.varying.isdisjoint(node.parents):
                    self.varying.add(node)

    def _behind(self, roots: list[Value]) -> tuple[list[Value], list[Value]]:
        order = topological_order(roots, self.since)
        older = list(itertools.takewhile(lambda node: node.serial < self.since, order))
        return older, order[len(older) :]

    def handed_out(self, x: Any) -> Any:
        """Plain numbers, unless the answer may itself be differentiated."""
        if self.nested:
            return x if isinstance(x, Value) else Value(x)
        return data_of(x)

    def row(self, output: Any) -> list[Any]:
        """The derivative of one output in every input."""
        if not isinstance(output, Value):
            return [self.handed_out(0.0) for _ in self.inputs]
        order = self.order if len(self.outputs) == 1 else self._behind([output])[1]
        grads = sweep(order, {output: 1.0}, self._edges_as_values if self.nested else None)
        found = _found(grads, self.inputs)
        if not self.warned:
            wanted = [] if self.nested else found
            self.warned = warn_unless_finite(output, [*self.inputs, *order], grads, wanted)
        return [self.handed_out(x) for x in found] if self.nested else found

    def rows(self) -> list[list[Any]]:
        """A sweep for each output or, where there are fewer of them, for each input."""
        if len(self.outputs) <= len(self.inputs) + 1 or not self.inputs:
            return [self.row(output) for output in self.outputs]
        return self._rows_by_column()

    @without_garbage_collection
    def _rows_by_column(self) -> list[list[Any]]:
        columns = self._swept_forwards({x: 1.0} for x in self.inputs)
        rows = [[self.handed_out(x) for x in row] for row in zip(*columns, strict=True)]
        self._warn_if_troubled(rows)
        return rows

    def pulled_back(self, cotangents: Sequence[Any]) -> list[Any]:
        """vᵀJ: one sweep, which starts from all the outputs at once."""
        seeds: dict[Value, Any] = {}
        for y, seed in zip(self.outputs, cotangents, strict=True):
            if isinstance(y, Value):
                seeds[y] = seeds[y] + seed if y in seeds else seed  # it may be returned twice
        grads = sweep(self.order, seeds, self._edges_as_values if self.nested else None)
        found = _found(grads, self.inputs)
        self._warn_if_troubled([[] for _ in self.outputs])
        are_plain = all(type(seed) is float and math.isfinite(seed) for seed in seeds.values())
        if seeds and are_plain and not (self.warned or self.nested):
            order = [*self.inputs, *self.order]
            self.warned = warn_unless_finite(next(iter(seeds)), order, grads, found)
        return self._kept_if_values(found)

    def pushed_forward(self, tangents: Sequence[Any]) -> list[Any]:
        """Jv: one sweep, which starts from all the inputs at once."""
        (found,) = self._swept_forwards([dict(zip(self.inputs, tangents, strict=True))])
        self._warn_if_troubled([[x] for x in found])
        return self._kept_if_values(found)

    def _kept_if_values(self, found: list[Any]) -> list[Any]:
        """A seed may be someone's variable, even where the graph depends on none."""
        return [x if isinstance(x, Value) else self.handed_out(x) for x in found]

    def _swept_forwards(self, each_seeds: Iterable[dict[Value, Any]]) -> list[list[Any]]:
        """With its edges turned round, the same sweep runs from the inputs to every output."""
        slopes = {y: self._local_grads(y) if self.nested else y.local_grads for y in self.order}
        turned, edges_of = [*reversed(self.order), *self.inputs], turned_edges(slopes)
        return [_found(sweep(turned, seeds, edges_of), self.outputs) for seeds in each_seeds]

    def _warn_if_troubled(self, rows: list[list[Any]]) -> None:
        for output, row in zip(self.outputs, rows, strict=True):
            if _troubled(data_of(output), row):
                self.row(output)  # which finds where it began, and warns
                break

    def _edges_as_values(self, node: Value) -> Iterable[tuple[Value, Any]]:
        return zip(node.parents, self._local_grads(node), strict=True)

    def _local_grads(self, node: Value) -> list[Any]:
        """As `Value`s, from the table. The edge to a parent that no input affects is cut."""
        if node.operation is None:
            return []
        wanted = [isinstance(x, Value) and x in self.varying for x in node.operands]
        slopes = iter(node.operation.slopes(node.operands, node, wanted))
        return [next(slopes) if x in self.varying else CUT for x in node.parents]


def _found(grads: dict[Value, Any], nodes: Sequence[Any]) -> list[Any]:
    found = [grads.get(x, 0.0) if isinstance(x, Value) else 0.0 for x in nodes]
    # Under `jit`, a gradient that only flows on some calls comes inside a gate.
    return [g if type(g) is float else getattr(g, "ungated", g) for g in found]


def _troubled(result: Any, row: list[Any]) -> bool:
    if type(result) is not float:
        return False
    return not math.isfinite(result) or any(type(x) is float and x != x for x in row)
