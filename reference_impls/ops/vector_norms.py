"""Norms along axes, and scaling by them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from ...protocol.dtypes import DType
from ..primitives.arithmetic import add, approximate, divide, multiply
from ..primitives.casts import cast, holds
from ..primitives.rows import as_rows
from ..primitives.selection import less, where
from ..rules import NOT_INEXACT, TYPES, WRONG_RANK, Cause, axis_of, require
from ..tensor import Tensor
from .clamps import clamp_min
from .norms import row_norm
from .reductions import Dims, reduced
from .registry import REFERENCES, reference

NARROWING = Cause("dtype is narrower than the input's, or of another kind", TYPES)
NOT_POSITIVE_P = Cause("p is not positive", r"\bp\b|positive")
NEGATIVE_MAXNORM = Cause("maxnorm is negative", r"max_?norm")


@reference("linalg.vector_norm")
def vector_norm(
    x: Tensor,
    ord: float = 2,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    require(x.dtype.inexact, NOT_INEXACT)
    dtype = dtype or x.dtype
    require(dtype.category is x.dtype.category and holds(dtype, x.dtype), NARROWING)
    return reduced(lambda x, axes: row_norm(as_rows(x, axes), ord), x, dim, keepdim, dtype)


@reference("norm")
def norm(
    input: Tensor,
    p: float | Literal["fro", "nuc"] | None = "fro",
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor | Sequence[Tensor]:
    """A vector norm, unless `p` is a word for a matrix norm of more than a vector."""
    is_flat = p == "fro" and (dim is None or isinstance(dim, int) or len(dim) <= 2)
    if isinstance(p, str) and not is_flat:
        dims = tuple(range(input.ndim)) if dim is None else dim
        return REFERENCES["linalg.matrix_norm"](input, p, dims, keepdim, dtype=dtype)
    return vector_norm(
        input, 2 if p is None or isinstance(p, str) else p, dim, keepdim, dtype=dtype
    )


@reference("nn.functional.normalize")
def normalize(input: Tensor, p: float = 2.0, dim: Dims = 1, eps: float = 1e-12) -> Tensor:
    """input / max(|input|, eps)."""
    norms = vector_norm(input, p, dim, True)
    return divide(input, cast(clamp_min(norms, approximate(eps, norms.dtype)), input.dtype))


@reference("renorm")
def renorm(input: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    """Slices whose norm is over `maxnorm` are scaled by maxnorm / (norm + 1e-7)."""
    require(p > 0, NOT_POSITIVE_P)
    require(maxnorm >= 0, NEGATIVE_MAXNORM)
    require(input.ndim >= 2, WRONG_RANK)
    others = [axis for axis in range(input.ndim) if axis != axis_of(dim, input.ndim)]
    norms = vector_norm(input, p, others, True)
    limit, guard = approximate(maxnorm, norms.dtype), approximate(1e-7, norms.dtype)
    factors = where(less(limit, norms), divide(limit, add(norms, guard)), 1.0)
    return multiply(input, cast(factors, input.dtype))
