"""Sums, products, extremes and norms along axes."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...protocol.arrays import Array, Shape
from ...protocol.calls import Form
from ...protocol.dtypes import ALL, COMPLEXES, FLOATS, INTEGERS, REALS, bool_, float32
from ...reference_impls.primitives.casts import holds
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..forms import method
from ..mistakes import changed, in_dtype, not_broadcasting, of_rank
from ..reducing import (
    ANY_DIMS,
    ONE_DIM_OR_ABSENT,
    Filler,
    accumulator,
    dim_out_of_range,
    empty_dim,
    factors,
    norm_order,
    one_dim_out_of_range,
    reduction,
    repeated_dim,
    sprinkled,
    with_keepdim,
)

_INEXACT = FLOATS + COMPLEXES
_STYLES = ("method", "out")
_BAD_DIMS = [dim_out_of_range, repeated_dim]
_OR_NO_DIMS = (*ANY_DIMS, "no dims")
_ONE_DIM_OR_NONE = (*ONE_DIM_OR_ABSENT * 2, None)
_not_inexact = in_dtype((bool_, *INTEGERS), reduction)
_complex = in_dtype(COMPLEXES)


def _along(sorts: Sequence[str | None], fill: Filler = Draw.tensor) -> Generator:
    return lambda d: with_keepdim(d, reduction(d, sorts, fill))


def _whole_or_along(sorts: Sequence[str | None], fill: Filler = Draw.tensor) -> Generator:
    """The overload without `dim` takes no `keepdim` and no `out`."""

    def generate(d: Draw) -> Arguments:
        arguments = reduction(d, sorts, fill)
        if "dim" not in arguments:
            d.skipped_styles.add("out")
        return with_keepdim(d, arguments, needs_dim=True) | accumulator(d)

    return generate


def _mean(d: Draw) -> Arguments:
    arguments = with_keepdim(d, reduction(d, _OR_NO_DIMS), needs_dim=True)
    if d.dtype.inexact and d.chance(4):
        whole = d.tensor(arguments["input"].shape, d.pick((bool_, *INTEGERS)))
        return arguments | {"input": whole, "dtype": d.dtype}
    return arguments | accumulator(d, _INEXACT)


def _skipping_nan(d: Draw) -> Arguments:
    return _along(_OR_NO_DIMS, sprinkled(math.nan, 50))(d) | accumulator(d, INTEGERS + FLOATS)


def _nearly_unanimous(d: Draw, shape: Shape) -> Array:
    """So that one element, which may be anywhere, decides a long row."""
    rare_is_zero = d.content.pick((None, True, False))

    def transform(values: np.ndarray) -> np.ndarray:
        is_rare = np.zeros(values.shape, bool)
        for _ in range(d.content.below(3) if values.size else 0):
            is_rare.flat[d.content.pick((-1, d.content.below(values.size)))] = True
        return np.where(is_rare == rare_is_zero, 0, np.where(values == 0, 1, values))

    return d.tensor(shape, transform=None if rare_is_zero is None else transform)


def _sum_to_size(d: Draw) -> Arguments:
    shape = d.shape()
    size = d.part_of(shape)
    is_number = len(size) == 1 and d.chance(40)
    if is_number:
        d.skipped_styles.add("method")  # The one that gives it by keyword.
    return {"input": d.tensor(shape), "size": size[0] if is_number else d.sequence(size)}


def _size_too_large(d: Draw) -> Arguments:
    shape = d.shape(1)
    return {"input": d.tensor(shape), "size": d.pick(((1, *shape), (*shape[1:-1], shape[-1] + 1)))}


def _matrix(d: Draw) -> Arguments:
    if d.size not in ("small", "invalid", "empty") and d.chance(30):
        return {"input": d.tensor((d.length(65), d.length(65)))}
    return {"input": d.tensor(d.shape(2, 2))}


def _extreme(d: Draw) -> Arguments:
    if d.deal("overload", ("reduction",) * 4 + ("pair",)) == "reduction":
        d.skipped_styles.add("function")  # The other one, which takes two tensors.
        return with_keepdim(d, reduction(d, ONE_DIM_OR_ABSENT), needs_dim=True)
    shapes = d.broadcasting(d.shape(), 2)
    tensors = d.operands(shapes, [d.dtype, d.other_dtype(shapes[1], REALS)])
    return dict(zip(("input", "other"), tensors, strict=True))


def _norm(d: Draw, order: str) -> Arguments:
    wider = [t for t in _INEXACT if t.category is d.dtype.category and holds(t, d.dtype)]
    arguments = _along(_OR_NO_DIMS)(d) | d.optional(85, **{order: norm_order(d)})
    return arguments | accumulator(d, wider or _INEXACT)


def _of_x(generate: Generator) -> Generator:
    return lambda d: {"x" if name == "input" else name: v for name, v in generate(d).items()}


def _old_norm(d: Draw) -> Arguments:
    arguments = _norm(d, "p")
    if d.chance(15):
        arguments["p"] = d.pick(("fro", None))
    dim = arguments.get("dim")
    if arguments.get("p", "fro") == "fro" and isinstance(dim, Sequence):
        arguments["dim"] = dim[:2]
    return arguments


def _narrowing(d: Draw) -> Arguments:
    return reduction(d) | {
        "dtype": float32 if d.dtype.is_complex else d.pick((*COMPLEXES, *INTEGERS))
    }


_NORM_MISTAKES = [dim_out_of_range, _not_inexact, _narrowing]
_NO_EXTREME = [one_dim_out_of_range, empty_dim, _complex]

OPS = [
    Op("sum", _whole_or_along(_OR_NO_DIMS), ALL, _BAD_DIMS, _STYLES, out_sets_dtype=True),
    Op("mean", _mean, _INEXACT, [*_BAD_DIMS, _not_inexact, changed(dtype=INTEGERS)], _STYLES),
    Op(
        "prod",
        _whole_or_along(ONE_DIM_OR_ABSENT, factors),
        ALL,
        [one_dim_out_of_range],
        _STYLES,
        out_sets_dtype=True,
    ),
    Op("nansum", _skipping_nan, REALS, _BAD_DIMS, _STYLES, out_sets_dtype=True),
    Op("nanmean", _skipping_nan, FLOATS, [*_BAD_DIMS, _not_inexact], _STYLES),
    Op(
        "logsumexp",
        _along(("one", "one", "several"), sprinkled(-math.inf, 15)),
        ALL,
        _BAD_DIMS,
        _STYLES,
        aliases=["special.logsumexp"],
    ),
    *(
        Op(name, _along(_OR_NO_DIMS, _nearly_unanimous), ALL, _BAD_DIMS, _STYLES)
        for name in ("all", "any")
    ),
    Op("count_nonzero", lambda d: reduction(d, _OR_NO_DIMS), ALL, _BAD_DIMS, ["method"]),
    Op(
        "sum_to_size",
        _sum_to_size,
        ALL,
        [_size_too_large],
        is_function=False,
        other_forms=[method("sum_to_size"), method("sum_to_size", "input.sum_to_size(size=size)")],
        returns_views=lambda a: None if tuple(np.ravel(a["size"])) == a["input"].shape else False,
    ),
    Op("trace", _matrix, INTEGERS + _INEXACT, [of_rank("input", 0, 1, 3)], ["method"]),
    *(
        Op(name, _along(_OR_NO_DIMS), REALS, [*_NO_EXTREME, repeated_dim], _STYLES)
        for name in ("amax", "amin")
    ),
    Op("aminmax", _along(_ONE_DIM_OR_NONE), REALS, _NO_EXTREME, _STYLES),
    *(
        Op(name, _along(_ONE_DIM_OR_NONE), INTEGERS + FLOATS, _NO_EXTREME, _STYLES)
        for name in ("argmax", "argmin")
    ),
    *(
        Op(
            name,
            _extreme,
            REALS,
            [one_dim_out_of_range, empty_dim, _complex, not_broadcasting("input", "other")],
            _STYLES,
            other_forms=[Form("function", name, expression="{path}(input, other)")],
        )
        for name in ("max", "min")
    ),
    Op(
        "linalg.vector_norm",
        _of_x(lambda d: _norm(d, "ord")),
        _INEXACT,
        [
            *map(
                _of_x,
                [*_NORM_MISTAKES, repeated_dim, changed(empty_dim, ord=(math.inf, -math.inf, -1))],
            )
        ],
        ["out"],
    ),
    Op("norm", _old_norm, _INEXACT, _NORM_MISTAKES, _STYLES),
]
