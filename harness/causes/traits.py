"""What can be said of a call: the vocabulary of triggers.

Each trait reads on after "only". Known-findings files store these words, so they must not change.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np

from ...cases.catalogue import OPS
from ...protocol.arrays import Array, dense_strides, named_arrays
from ...protocol.calls import DERIVATIVES, Call, Form
from ...protocol.dtypes import DTYPES, DType
from ...reference_impls.elements import widened
from ...reports.model import BEYOND


class CodePath(str):
    """A trait that selects other code, so that needing it sets a cause apart."""


class Degree(str):
    """A trait of values or sizes. It may select code, or only make a fault large enough to see."""


class Detail(str):
    """A trait that shrinking does not test. It joins a trigger only on statistical evidence."""


Traits = dict[str, int]
"""Measures have their value, which stands for the N in their name. Other traits have 1."""

ELEMENTS, LENGTH = Degree("from N elements"), Detail("from length N")
RANK, TENSORS = Degree("from rank N"), Degree("from N tensors")
LEAST_WORTH_NAMING: Traits = {ELEMENTS: 8, LENGTH: 8, RANK: 3, TENSORS: 5}
GRADIENTS = CodePath("with gradients")
STRETCHED = CodePath(f"with {BEYOND}")
NOT_FINITE = Detail("with NaN or infinity")
_SHARED_VALUE = Degree("when operands share a value")
LARGE, SMALL, LARGE_INTEGER = 10, 0.1, 100
_FEW = 11
"""More elements than this are taken to have equal ones, as shrinking repeats its plain values."""
_MANY = 200
"""An operand with more is taken to share a value with the others, which saves the search."""


def traits_of(call: Call, dtype: DType, result_size: int) -> Traits:
    return input_traits(call, dtype, result_size) | use_traits(call)


def use_traits(call: Call) -> Traits:
    """Those in which the checks of one case differ: the form, the destination and gradients."""
    found = form_traits(call.signature.op, call.form)
    found.append(GRADIENTS if call.differentiate else Detail("without gradients"))
    if call.unknown:
        found.append(CodePath("with unknown dimensions"))
    for array in call.upstream:
        found += _of_layout(array, "the upstream gradient", is_input=False)
    if call.derivative != "first":
        found.append(CodePath(f"with {DERIVATIVES[call.derivative]}"))
    for out in call.outs:
        found += _of_layout(out, "out", is_input=False)
        if any(out is x for x in named_arrays(call.inputs).values()):
            found.append(CodePath("when out is an input"))
        if call.resizes_out:
            found.append(CodePath("when out is resized"))
    return dict.fromkeys(found, 1)


def input_traits(call: Call, dtype: DType, result_size: int) -> Traits:
    inputs = call.inputs
    arrays = named_arrays(inputs)
    found = list(_of_operands(inputs, dtype))
    for name, array in arrays.items():
        name = name.partition("[")[0]
        for trait in _of_values(array.dtype, array.data):
            found += trait, Detail(f"{trait} in {name}")
        found += _of_layout(array, name, is_input=True)
    for name, value in (call.signature.defaults | inputs).items():
        found += _of_argument(name, value, call.signature.defaults, dtype)
    if not any(x.layout for x in arrays.values()):
        found.append(Detail("when contiguous"))
    shapes = [x.shape for x in arrays.values()]
    return dict.fromkeys(found, 1) | {
        ELEMENTS: max([result_size, *map(math.prod, shapes)]),
        LENGTH: max((n for shape in shapes for n in shape), default=0),
        RANK: max(map(len, shapes), default=0),
        TENSORS: len(shapes),
    }


def form_traits(op_name: str, form: Form) -> list[str]:
    op = OPS[op_name]
    traits: list[str] = [CodePath(f"in the {form.style} form")] * (form.style != op.forms[0].style)
    if form.path not in (op.name, f"{op.name}_", op.module):
        traits.append(CodePath(f"as {form.path.removesuffix('_')}"))
    return traits


def changed_option(name: str) -> Degree:
    return Degree(f"with another {name} than the default")


def exact_option(name: str, value: Any) -> str:
    return f"with {name}={int(value) if type(value) is float and value.is_integer() else value!r}"


def is_option(name: str, defaults: dict[str, Any]) -> bool:
    return defaults.get(name) is not None


def _of_layout(array: Array, name: str, is_input: bool) -> Iterator[str]:
    layout = array.layout
    if layout is None:
        return
    if layout.offset:
        named = f"when {name} has a storage offset"
        yield from (
            (CodePath("with a storage offset"), Detail(named)) if is_input else (CodePath(named),)
        )
    if layout.strides != dense_strides(array.shape):
        named = f"when {name} is non-contiguous"
        yield from (
            (CodePath("when non-contiguous"), Detail(named)) if is_input else (CodePath(named),)
        )
        strides = [s for s, n in zip(layout.strides, array.shape, strict=True) if n > 1]
        if 0 in strides:
            yield Detail("with a stride of 0")
        elif strides != sorted(strides, reverse=True):
            yield Detail("with permuted axes")


def _of_operands(inputs: dict[str, Any], dtype: DType) -> Iterator[str]:
    arrays = named_arrays(inputs)
    if len(list(_leaves(list(inputs.values()), Array))) > len(arrays):
        yield from (CodePath("with the same tensor twice"), _SHARED_VALUE)
    if len({x.shape for x in arrays.values()}) > 1:
        yield Degree("when shapes differ")
    if arrays and all(math.prod(x.shape) == 1 for x in arrays.values()):
        yield Detail("with a single element")
    for name, array in arrays.items():
        name = name.partition("[")[0]
        if array.dtype != dtype.name:
            yield from (CodePath("with mixed dtypes"), Detail(f"when {name} is {array.dtype}"))
        if not array.data:
            yield from (CodePath("when empty"), Detail(f"when {name} is empty"))
        if not array.shape:
            yield from (Degree("with a 0-d tensor"), Detail(f"when {name} is 0-d"))
    numbers = {name: v for name, v in inputs.items() if type(v) in (int, float) and name != "dim"}
    operands = [x for x in list(arrays.values())[:4] if x.dtype != "bool" and x.data]
    is_long = any(math.prod(x.shape) > _MANY for x in operands)
    values = [set() if is_long else set(widened(x).tolist()) for x in operands]
    values += [{number} for number in numbers.values()]
    if any(is_long or a & b for a, b in combinations(values, 2)):
        yield _SHARED_VALUE
    for (first, a), (second, b) in combinations(numbers.items(), 2):
        if a > b:
            yield Detail(f"when {first} > {second}")


def _of_argument(name: str, value: Any, defaults: dict[str, Any], dtype: DType) -> Iterator[str]:
    sort = {Array: "a tensor", list: "a sequence", tuple: "a sequence"}.get(type(value), "a scalar")
    if is_option(name, defaults):
        yield Detail(exact_option(name, value))
        if value != defaults[name]:
            yield changed_option(name)
        if name == "dim" and type(value) is int and value < 0:
            yield Detail("with a negative dim")
        return
    if value is None:
        return
    yield Detail(f"when {name} is {sort}")
    if name in defaults:
        yield Degree(f"with {name}")
    if type(value) in (int, float, bool):
        yield from [Detail(exact_option(name, value))] * (value == 0)
        yield Detail(f"when {name} is of type {type(value).__name__}")
    for number in _leaves([value], int, float):
        if math.isnan(number) or math.isinf(number):
            yield from (CodePath("with NaN" if math.isnan(number) else "with infinity"), NOT_FINITE)
        elif not dtype.real.min <= number <= dtype.real.max:
            yield Detail(f"when {name} does not fit the dtype")
        if type(number) is float and LARGE <= abs(number) < math.inf:
            yield Degree(f"with a large {name}")
        if number < 0:
            yield Degree(f"with a negative {name}")


def _leaves(items: Any, *types: type) -> Iterator[Any]:
    for item in items:
        if type(item) in types:
            yield item
        elif type(item) in (list, tuple):
            yield from _leaves(item, *types)


@lru_cache(maxsize=32)
def _of_values(dtype_name: str, data: bytes) -> list[str]:
    dtype = DTYPES[dtype_name]
    if dtype_name == "bool" or not data:
        return []
    values = widened(Array(dtype_name, (), data))
    repeats = len(values) > _FEW or len(set(values.tolist())) < len(values)
    values = values.view(np.float64) if dtype.is_complex else values.astype(np.float64, copy=False)
    sizes = np.abs(values)
    finite = sizes[(sizes > 0) & (sizes < math.inf)]
    least, most = (finite.min(), finite.max()) if len(finite) else (1, 1)
    large = LARGE if dtype.inexact else LARGE_INTEGER
    facts = {
        CodePath("with NaN"): np.isnan(values).any(),
        CodePath("with infinity"): np.isinf(values).any(),
        NOT_FINITE: not np.isfinite(values).all(),
        Degree("with a zero"): not sizes.all(),
        Degree("with a negative value"): (values < 0).any(),
        Degree("with a whole number"): dtype.inexact and (finite == np.rint(finite)).any(),
        Degree("with equal elements"): repeats,
        Degree(f"with a magnitude of {large} or more"): most >= large,
        Degree(f"with a magnitude below {SMALL}"): least < SMALL,
        Detail("with -0.0"): np.signbit(values[values == 0]).any(),
        Detail("with a magnitude above 1e4"): most > 1e4,
        Detail("with a magnitude above 1e15"): most > 1e15,
        Detail("with a magnitude below 1e-4"): least < 1e-4,
        Detail("with a subnormal"): dtype.inexact and least < dtype.real.smallest_normal,
    }
    return [trait for trait, holds in facts.items() if holds]
