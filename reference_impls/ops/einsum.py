"""Sums of products over named axes."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...protocol.arrays import dense_strides
from ..primitives.contraction import matrix_product
from ..primitives.indexing import indices_in, places_of, take
from ..primitives.movement import drop_axes, permute, reshape
from ..primitives.reductions import sum_over
from ..primitives.rows import with_either_zero
from ..primitives.windows import unknown_if_huge
from ..readings import alternative
from ..rules import (
    NOT_BROADCASTABLE,
    REPEATED_AXIS,
    SIZES,
    WRONG_RANK,
    Cause,
    Unspecified,
    axis_of,
    require,
)
from ..tensor import Tensor
from .products import UNEQUAL_LENGTHS, check_factors, regroupable
from .registry import reference

BAD_EQUATION = Cause("the equation is malformed", r"subscript|equation|ellipsis|operand")
BAD_DIMS = Cause("dims does not name as many axes of each tensor", rf"{SIZES}|axes")

_TERM = r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*"
_UNNAMED = 0x100
"""The code of the first label that no equation has."""


class _Factor(NamedTuple):
    x: Tensor
    labels: str
    """A letter for each axis."""

    def lengths(self, labels: str) -> list[int]:
        return [self.x.shape[self.labels.index(label)] for label in labels]

    def arranged(self, *groups: str) -> Tensor:
        """With one axis for each group of labels."""
        ordered = permute(self.x, [self.labels.index(label) for label in "".join(groups)])
        return reshape(ordered, tuple(math.prod(self.lengths(group)) for group in groups))

    def summed(self, kept: str) -> _Factor:
        axes = [axis for axis, label in enumerate(self.labels) if label not in kept]
        return _Factor(drop_axes(sum_over(self.x, axes), axes), _among(self.labels, kept))


def _among(labels: str, others: str) -> str:
    return "".join(label for label in labels if label in others)


def _without(labels: str, others: str) -> str:
    return "".join(label for label in labels if label not in others)


def _unnamed(count: int) -> str:
    """Labels that line up from the right."""
    return "".join(chr(_UNNAMED + k) for k in reversed(range(count)))


def _diagonal(x: Tensor, labels: str) -> _Factor:
    """Along the axes that share a label."""
    lengths = dict(zip(labels, x.shape, strict=True))
    if len(lengths) == len(labels):
        return _Factor(x, labels)
    require(tuple(lengths[label] for label in labels) == x.shape, UNEQUAL_LENGTHS)
    steps = dict.fromkeys(lengths, 0)
    for label, stride in zip(labels, dense_strides(x.shape), strict=True):
        steps[label] += stride
    places = places_of(tuple(lengths.values()), list(steps.values()))
    return _Factor(take(x, places), "".join(lengths))


def _factors(tensors: Sequence[Tensor], terms: Sequence[str]) -> list[_Factor]:
    """Each label has one length in them: an axis that broadcasts is dropped."""
    factors, lengths = list(map(_diagonal, tensors, terms)), {}
    for x, labels in factors:
        for label, length in zip(labels, x.shape, strict=True):
            require(length == 1 or lengths.setdefault(label, length) == length, NOT_BROADCASTABLE)
    return [
        f.summed(
            "".join(k for k, n in zip(f.labels, f.x.shape, strict=True) if lengths.get(k, 1) == n)
        )
        for f in factors
    ]


def _product(a: _Factor, b: _Factor, kept: str) -> _Factor:
    a, b = a.summed(kept + b.labels), b.summed(kept + a.labels)
    shared = _among(a.labels, b.labels)
    batch, inner = _among(shared, kept), _without(shared, kept)
    rows, columns = _without(a.labels, shared), _without(b.labels, shared)
    y = matrix_product(a.arranged(batch, rows, inner), b.arranged(batch, inner, columns))
    return _Factor(
        reshape(y, (*a.lengths(batch + rows), *b.lengths(columns))), batch + rows + columns
    )


def contraction(tensors: Sequence[Tensor], terms: Sequence[str], output: str) -> Tensor:
    """The product of the tensors, summed over the labels that the output lacks."""
    factors = _factors(tensors, terms)
    if len(factors) > 2 or (len(factors) == 2 and _has_own_sum(factors, output)):
        regrouped = regroupable([f.x for f in factors])
        factors = [f._replace(x=x) for f, x in zip(factors, regrouped, strict=True)]
    # The two orders leave the dtype's range at different inputs.
    result, *rest = factors[::-1] if len(factors) > 2 and alternative() else factors
    for k, factor in enumerate(rest):
        result = _product(result, factor, output + "".join(f.labels for f in rest[k + 1 :]))
    y = result.summed(output).arranged(*output)
    if len(factors) > 2 and y.dtype.inexact and alternative():
        y = y.detached().derived((y,), (lambda g, *_: _meeting_first(g, factors[1:-1]),))
    return with_either_zero(y) if set("".join(terms)) - set(output) else y


def _meeting_first(gradient: Tensor, factors: Sequence[_Factor]) -> Tensor:
    """A backward pass may start from a factor in the middle, and overflow with it."""
    sizes = (np.abs(f.x.values[np.isfinite(f.x.values)]) for f in factors)
    return unknown_if_huge(gradient, max(float(x.max(initial=0)) for x in sizes))


def _has_own_sum(factors: Sequence[_Factor], output: str) -> bool:
    """Whether some factor can be summed before it meets another."""
    labels = "".join(f.labels for f in factors)
    return any(labels.count(label) == 1 for label in _without(labels, output))


def _parsed(equation: str, ranks: Sequence[int]) -> tuple[list[str], str]:
    """The labels of each operand and of the output, with their ellipses spelled out."""
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    terms = inputs.split(",")
    require(len(terms) == len(ranks), BAD_EQUATION)
    require(all(re.fullmatch(_TERM, term) for term in (*terms, output)), BAD_EQUATION)
    hidden = [rank - len(term.replace("...", "")) for term, rank in zip(terms, ranks, strict=True)]
    terms = [term.replace("...", _unnamed(n)) for term, n in zip(terms, hidden, strict=True)]
    require(list(map(len, terms)) == list(ranks), WRONG_RANK)
    if not arrow:
        output = "..." + "".join(sorted(k for k in inputs if k.isalpha() and inputs.count(k) == 1))
    output = output.replace("...", _unnamed(max(hidden)))
    require(len(set(output) & set("".join(terms))) == len(output), BAD_EQUATION)
    return terms, output


@reference("einsum")
def einsum(equation: str, operands: Sequence[Tensor]) -> Tensor:
    terms, output = _parsed(equation, [x.ndim for x in operands])
    dtype, *others = {x.dtype for x in operands}
    if others:
        raise Unspecified("PyTorch promotes only if no axis is contracted")
    check_factors(*operands)
    if not dtype.inexact and dtype.itemsize < 8 and _has_own_sum(_factors(operands, terms), output):
        raise Unspecified("PyTorch widens such a sum to int64, and NumPy does not")
    return contraction(operands, terms, output)


@reference("tensordot")
def tensordot(a: Tensor, b: Tensor, dims: int | Sequence[Sequence[int]] | Tensor = 2) -> Tensor:
    check_factors(a, b)
    given = dims
    if isinstance(given, Tensor):
        if given.size != 1 and given.ndim != 2:
            raise Unspecified("the docs have one number, or two lists")
        given = indices_in(given).item() if given.size == 1 else indices_in(given).tolist()
    if isinstance(given, int):
        require(0 <= given <= min(a.ndim, b.ndim), BAD_DIMS)
        given = range(-given, 0), range(given)
    require(len(given) == 2 and len(given[0]) == len(given[1]), BAD_DIMS)
    require(not given[0] or (a.ndim and b.ndim), BAD_DIMS)
    pairs = {axis_of(j, b.ndim): axis_of(i, a.ndim) for i, j in zip(*given, strict=True)}
    require(len(set(pairs.values())) == len(given[0]), REPEATED_AXIS)
    labels = _unnamed(a.ndim + b.ndim)
    first, second = (
        labels[: a.ndim],
        "".join(labels[pairs.get(j, a.ndim + j)] for j in range(b.ndim)),
    )
    return contraction([a, b], [first, second], _without(first, second) + _without(second, first))
