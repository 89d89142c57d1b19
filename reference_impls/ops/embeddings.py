"""Looking up rows, and attention."""

from __future__ import annotations

import math
from typing import Literal, get_args

import numpy as np

from ...protocol.dtypes import bool_, int32, int64
from ..kernels.devices import require_room
from ..primitives.arithmetic import add, approximate, divide, multiply
from ..primitives.casts import as_saved, cast
from ..primitives.contraction import transposed
from ..primitives.extremes import extreme_of_rows
from ..primitives.indexing import gather, index_tensor, indices_in, scatter_sum, take
from ..primitives.movement import reshape
from ..primitives.selection import equal, unknown_where, where
from ..readings import alternative, without_derivatives
from ..rules import (
    INDEX_OUT_OF_RANGE,
    NOT_INTEGRAL,
    UNEQUAL_DTYPES,
    WRONG_RANK,
    WRONG_SHAPE,
    Cause,
    Unspecified,
    broadcast_shapes,
    require,
)
from ..tensor import Tensor, full
from .activations import softmax
from .losses import check_floats
from .products import matmul
from .registry import REFERENCES, reference

Mode = Literal["mean", "sum", "max"]

BAD_PADDING = Cause("padding_idx is no row", r"padding", ("AssertionError", "RuntimeError"))
BAD_MODE = Cause("the mode is unknown, or does not take these options", r"mode", ("ValueError",))
BAD_OFFSETS = Cause(
    "the offsets do not suit the input", r"offset|dim|shape", ("ValueError", "RuntimeError")
)
TWO_MASKS = Cause("a mask is given with is_causal", r"mask|causal")


def _rows_named(
    input: Tensor, weight: Tensor, padding_idx: int | None, by_frequency: bool
) -> tuple[Tensor, np.ndarray]:
    """A row for each index, and whether that is padding. Padding gets no gradient."""
    require(weight.ndim == 2, WRONG_RANK.raised_as("RuntimeError", "ValueError"))
    require(input.dtype in (int32, int64), NOT_INTEGRAL)
    count, index = weight.shape[0], indices_in(input).ravel()
    require(padding_idx is None or -count <= padding_idx < count, BAD_PADDING)
    require(((index >= 0) & (index < count)).all(), INDEX_OUT_OF_RANGE)
    is_padding = index == (-1 if padding_idx is None else padding_idx % count)
    if by_frequency or is_padding.any():
        without_derivatives("second", "forward")

    def rule(g: Tensor, *_: Tensor) -> Tensor:
        total = scatter_sum(where(_column(is_padding, g), 0.0, g), 0, index, count)
        uses = np.maximum(np.bincount(index, minlength=count), 1)
        return divide(total, _column(uses, g)) if by_frequency else total

    return gather(weight.detached(), 0, index).derived((weight,), (rule,)), is_padding


def _column(counts: np.ndarray, like: Tensor) -> Tensor:
    return cast(index_tensor(counts[:, None]), like.dtype, may_stay_wide=True)


@reference("nn.functional.embedding")
def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    *,
    scale_grad_by_freq: bool = False,
) -> Tensor:
    rows, _ = _rows_named(input, weight, padding_idx, scale_grad_by_freq)
    return reshape(rows, input.shape + weight.shape[1:])


def _bags(input: Tensor, offsets: Tensor | None, includes_end: bool) -> np.ndarray:
    """Where each bag starts, and where the last ends."""
    require(input.ndim in (1, 2) and bool(offsets) == (input.ndim == 1), BAD_OFFSETS)
    if offsets is None:
        return np.arange(input.shape[0] + 1) * input.shape[1]
    require(offsets.ndim == 1, BAD_OFFSETS)
    edges = indices_in(offsets) if includes_end else np.append(indices_in(offsets), input.size)
    if offsets.dtype is not input.dtype or len(edges) < 2 or edges[-1] != input.size:
        raise Unspecified("the offsets do not cover the input")
    require(edges[0] == 0, BAD_OFFSETS._replace(in_values=True))
    if (np.diff(edges) < 0).any():
        raise Unspecified("the offsets do not ascend")
    return edges


@reference("nn.functional.embedding_bag")
def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    *,
    mode: Mode = "mean",
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    """Padding is left out of its bag. An empty bag gives zeros."""
    require(mode in get_args(Mode), BAD_MODE)
    check_floats(weight, per_sample_weights)
    sizes = np.diff(_bags(input, offsets, include_last_offset))
    rows, is_padding = _rows_named(input, weight, padding_idx, by_frequency=False)
    if per_sample_weights:
        require(mode == "sum", BAD_MODE.raised_as("NotImplementedError"))
        require(per_sample_weights.shape == input.shape, WRONG_SHAPE.raised_as("ValueError"))
        rows = multiply(rows, reshape(per_sample_weights, (input.size, 1)))
    kept = np.flatnonzero(~is_padding)
    rows, bags = gather(rows, 0, kept), np.arange(len(sizes)).repeat(sizes)[kept]
    sizes = np.bincount(bags, minlength=len(sizes))
    if mode == "max":
        return _largest(rows, sizes)
    total = scatter_sum(rows, 0, bags, len(sizes))
    return total if mode == "sum" else divide(total, _column(np.maximum(sizes, 1), total))


def _largest(rows: Tensor, sizes: np.ndarray) -> Tensor:
    """Of each bag, which its last row fills up to the longest one's size."""
    require_room(len(sizes) * sizes.max(initial=0) * rows.shape[1])
    steps = np.minimum(np.arange(max(sizes.max(initial=0), 1)), sizes[:, None] - 1)
    members = (sizes.cumsum() - sizes)[:, None] + steps
    places = members[:, :, None] * rows.shape[1] + np.arange(rows.shape[1])
    return REFERENCES["max"](take(rows, np.where(steps[:, :, None] < 0, -1, places), 0), 1)[0]


@reference("nn.functional.scaled_dot_product_attention")
def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    *,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """softmax(q k' scale + mask) v. A row that is all masked gives zeros, or the formula's NaN."""
    require(query.dtype is key.dtype is value.dtype, UNEQUAL_DTYPES)
    check_floats(query, attn_mask if attn_mask and attn_mask.dtype is not bool_ else None)
    require(min(query.ndim, key.ndim, value.ndim) >= 2 + enable_gqa, WRONG_RANK)
    require(not (is_causal and attn_mask), TWO_MASKS)
    if enable_gqa:
        key, value = (_for_each_head(x, query.shape[-3]) for x in (key, value))
    if not (query.shape[-1] and key.shape[-2]):
        raise Unspecified("there is nothing to attend to")
    factor = approximate(query.shape[-1] ** -0.5 if scale is None else scale, query.dtype)
    q, k, v = map(_without_strays, (query, key, value))
    scores = multiply(matmul(q, transposed(k)), factor)
    if is_causal:
        attn_mask = index_tensor(np.tri(*scores.shape[-2:], dtype=bool), bool_)
    if attn_mask:
        require(broadcast_shapes(attn_mask.shape, scores.shape) == scores.shape, WRONG_SHAPE)
        is_bool = attn_mask.dtype is bool_
        scores = add(
            scores, where(attn_mask, full((), 0, q.dtype), -math.inf) if is_bool else attn_mask
        )
    is_shut = equal(extreme_of_rows(scores.detached(), 1.0), -math.inf)
    weights = softmax(scores, -1)
    if is_shut.values.any() and not alternative():
        without_derivatives()
        weights = where(is_shut, 0.0, weights)
    return matmul(as_saved(weights), v)


def _without_strays(x: Tensor) -> Tensor:
    """A kernel may skip a masked key or multiply it by 0, so what is not finite may not show."""
    return unknown_where(Tensor(bool_, x.shape, ~np.isfinite(x.values)), x)


def _for_each_head(x: Tensor, heads: int) -> Tensor:
    require(x.shape[-3] and heads % x.shape[-3] == 0, Cause("the heads do not divide", r"head"))
    return gather(x, x.ndim - 3, np.arange(x.shape[-3]).repeat(heads // x.shape[-3]))
