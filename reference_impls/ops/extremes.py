"""Maxima and minima along axes, and where they are. Direction 1 is the maximum, -1 the minimum."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...protocol.dtypes import bool_
from ..primitives.allowances import flushable_bounds
from ..primitives.arithmetic import multiply
from ..primitives.extremes import extreme_of_rows, slope_of_extreme
from ..primitives.indexing import index_tensor
from ..primitives.movement import reshape
from ..primitives.ordering import extreme_keys, leaders, picked
from ..primitives.rows import (
    as_rows,
    exact_where,
    reduced_shape,
    with_bounds,
    with_either_zero,
)
from ..readings import allow_refusal
from ..rules import SIZES, Cause, Unspecified, axes_of, require
from ..tensor import Tensor
from .clamps import UNORDERED
from .reductions import Dims
from .registry import REFERENCES, Reference, reference

EMPTY_INPUT = Cause("the input is empty", rf"{SIZES}|empty|numel|identity")
EMPTY_DIM = Cause("a dim to reduce is empty", EMPTY_INPUT.keywords, ("IndexError",))


def ordered_rows(x: Tensor, dim: Dims, of_nothing: Cause = EMPTY_INPUT) -> tuple[Tensor, list[int]]:
    """The rows from which a reduction selects, none of them empty, and the axes that they are."""
    require(not x.dtype.is_complex, UNORDERED)
    if x.ndim > 64:
        allow_refusal()  # PyTorch keeps the dims of a reduction in one word.
    axes = axes_of(dim, x.ndim)
    rows = as_rows(x, axes)
    require(rows.shape[-1], EMPTY_DIM if dim or dim == 0 else of_nothing)
    return rows, axes


def selected(
    x: Tensor, rows: Tensor, indices: np.ndarray, axes: Sequence[int], keepdim: bool
) -> list[Tensor]:
    """An element of each row, and its index."""
    pair = with_either_zero(picked(rows, indices)), index_tensor(indices)
    return [reshape(y, reduced_shape(x, axes, keepdim)) for y in pair]


def _first_extremes(rows: Tensor, direction: float) -> np.ndarray:
    return leaders(extreme_keys(rows, direction))[..., -1:]


def _extreme(x: Tensor, dim: Dims, keepdim: bool, direction: float) -> Tensor:
    """Tied elements share the gradient evenly. Floats need not be exact."""
    rows, axes = ordered_rows(x, dim)
    if not x.dtype.inexact:
        return selected(x, rows, _first_extremes(rows, direction), axes, keepdim)[0]
    plain = exact_where(np.isinf(rows.values), with_bounds(rows, flushable_bounds(rows))).detached()

    def rule(g: Tensor, *_: Tensor) -> Tensor:
        return multiply(g, slope_of_extreme(plain, direction, shares_whole=False))

    best = extreme_of_rows(plain, direction).derived((rows,), (rule,))
    return reshape(best, reduced_shape(x, axes, keepdim))


def _values(direction: float) -> Reference:
    def op(input: Tensor, dim: Dims = (), keepdim: bool = False) -> Tensor:
        return _extreme(input, dim, keepdim, direction)

    return op


def _indices(direction: float) -> Reference:
    def op(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
        rows, axes = ordered_rows(input, dim, EMPTY_INPUT.raised_as("IndexError"))
        if input.dtype is bool_:
            raise Unspecified("PyTorch has no kernel for bools")
        indices = index_tensor(_first_extremes(rows, direction))
        return reshape(indices, reduced_shape(input, axes, keepdim))

    return op


def _overloaded(direction: float, of_two: str) -> Reference:
    def op(
        input: Tensor, dim: int | None = None, keepdim: bool = False, other: Tensor | None = None
    ) -> Tensor | Sequence[Tensor]:
        """Along a `dim`, the first extreme gives the index, and gets all of the gradient."""
        if other or isinstance(dim, Tensor):  # The second positional argument is either.
            return REFERENCES[of_two](input, other or dim)
        if dim is None:
            return _extreme(input, None, False, direction)
        rows, axes = ordered_rows(input, dim)
        return selected(input, rows, _first_extremes(rows, direction), axes, keepdim)

    return op


for _name, _direction in (("max", 1.0), ("min", -1.0)):
    reference(_name)(_overloaded(_direction, f"{_name}imum"))
    reference(f"a{_name}")(_values(_direction))
    reference(f"arg{_name}")(_indices(_direction))


@reference("aminmax")
def aminmax(input: Tensor, *, dim: int | None = None, keepdim: bool = False) -> list[Tensor]:
    return [_extreme(input, dim, keepdim, direction) for direction in (-1.0, 1.0)]
