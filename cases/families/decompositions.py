"""Decompositions of matrices, and their norms, ranks, pseudoinverses and exponentials."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...protocol.arrays import Array
from ...protocol.dtypes import COMPLEXES, FLOATS, INTEGERS, float32, float64, int32, int64
from .. import matrices as m
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..mistakes import changed, in_dtype, misshapen, retyped
from .solves import (
    INVERTIBLE,
    TRIANGULAR,
    checking,
    flags,
    linalg,
    system,
    system_mistakes,
)

_HERMITIAN = [m.hermitian(shaper) for shaper in m.ANY]
_ORDERS = ("fro", 1, math.inf, -1, -math.inf)
_SPECTRAL = (2, "nuc", -2)


def _with(parameter: str, *names: str) -> Generator:
    return lambda d: {parameter: m.rectangular(d)} | flags(d, *names)


def _qr(d: Draw) -> Arguments:
    mode = d.optional(mode=d.option("mode", ("reduced", "reduced", "complete", "r")))
    return {"A": m.rectangular(d)} | mode


def _eigh(d: Draw) -> Arguments:
    """The other triangle must not be read."""
    x = m.square(d, (*_HERMITIAN, m.as_drawn, m.as_drawn, m.dominant), most=65)
    return {"input": x} | d.optional(UPLO=d.option("UPLO", ("U", "L")))


def _lu_factor(d: Draw, extended: bool = False) -> Arguments:
    options, is_checked = checking(d, extended)
    a = m.rectangular(d, INVERTIBLE if is_checked else m.ANY)
    return {"A": a} | d.optional(20, pivot=True) | options


def _lu_system(d: Draw, left: bool = True) -> tuple[Array, Array, Array]:
    def factors(d: Draw, x: np.ndarray) -> np.ndarray:
        upper = d.content.pick(TRIANGULAR)(d, x)
        return np.where(np.tri(x.shape[-1], k=-1), m.small(d, x), upper)

    lu, b = system(d, [factors], left)
    shape, steps = lu.shape[:-1], np.arange(lu.shape[-1])
    ahead = (d.content.normals(math.prod(shape)) * 1e6).astype(np.int64).reshape(shape)
    return lu, d.array(1 + steps + ahead % (len(steps) - steps), shape, int32), b


def _lu_solve(d: Draw) -> Arguments:
    options = flags(d, "left", "adjoint")
    return (
        dict(zip(("LU", "pivots", "B"), _lu_system(d, options.get("left", True)), strict=True))
        | options
    )


def _lu_solve_mistakes(lu: str, pivots: str, b: str) -> list[Generator]:
    def beyond(d: Draw) -> Arguments:
        arguments = d.generate(d)
        shape = arguments[pivots].shape
        return arguments | {
            pivots: d.array(np.full(shape, d.pick((0, shape[-1] + 1))), shape, int32)
        }

    return [*system_mistakes(lu, b), misshapen(pivots), retyped(pivots, [int64]), beyond]


def _norm_options(d: Draw) -> Arguments:
    wider = COMPLEXES[1] if d.dtype.is_complex else float32 if d.dtype.is_half else float64
    return d.optional(50, keepdim=d.chance(70)) | d.optional(15, dtype=d.pick((wider, d.dtype)))


def _matrix_norm(d: Draw) -> Arguments:
    order = d.option("ord", _ORDERS if d.dtype.is_half else _ORDERS + _SPECTRAL)
    x = m.rectangular(d) if order in _SPECTRAL else d.tensor(d.shape(2))
    rank = len(x.shape)
    axes = d.shuffled(range(rank))[:2] if d.chance(40) else [rank - 2, rank - 1]
    if order in _SPECTRAL and x.shape[axes[0]] * x.shape[axes[1]] > 2**10:
        axes = [rank - 2, rank - 1]
    dim = d.sequence(d.axis(axis, rank) for axis in axes)
    options = d.optional(30 if axes == [rank - 2, rank - 1] else 100, dim=dim)
    if order not in ("fro", "nuc") and not x.data:
        order = abs(order)
    return (
        {"input": x}
        | d.optional(50 if order == "fro" else 100, ord=order)
        | options
        | _norm_options(d)
    )


def _norm(d: Draw) -> Arguments:
    sort = d.deal("norm", ("matrix", "vector", "matrix", "vector", "whole"))
    if sort == "matrix":
        arguments = _matrix_norm(d)
        return arguments if len(arguments["input"].shape) == 2 else {"dim": (-2, -1)} | arguments
    if sort == "whole":
        return (
            {"input": d.tensor(d.shape())} | d.optional(20, ord=None, dim=None) | _norm_options(d)
        )
    rank, axis = d.rank_and_axis((1, 2, 1, 3))
    x, dim = d.tensor(d.shape_of_rank(rank, axis)), d.axis(axis, rank)
    order = d.pick((2, 1, 0, 3, 0.5, None, *(math.inf, -math.inf, -1, -2.5) * bool(x.data)))
    options = d.optional(50 if rank == 1 else 100, dim=d.pick((dim, (dim,))))
    return {"input": x} | d.optional(85, ord=order) | options | _norm_options(d)


def _cond(d: Draw) -> Arguments:
    p = d.option("p", (None, None, *_SPECTRAL, *_ORDERS))
    x = m.rectangular(d) if p in (None, 2, -2) else m.square(d)
    return {"input": x} | d.optional(50 if p is None else 100, p=p)


def _with_cutoff(d: Draw) -> Arguments:
    """A matrix that lacks rank has no sure answer unless a tolerance lies well above its noise."""
    options = flags(d, "hermitian") if d.chance(50) else {}
    x = m.square(d, (*_HERMITIAN, m.dominant), 65) if options.get("hermitian") else m.rectangular(d)
    c = d if d.limits.compiled else d.content
    are_tensors = d.chance(25)
    for name, scale in (("atol", abs(d.scale)), ("rtol", 1.0)):
        value = scale * c.pick((1e-3, 0.03, 0.0, 0.4, 1.5))
        if are_tensors:
            shape, dtype = d.pick(((), x.shape[:-2])), d.pick((d.dtype.real, float64))
            value = d.array(value * np.abs(d.content.normals(math.prod(shape))), shape, dtype)
        options |= d.optional(55, **{name: value if d.chance(90) else None})
    return {"input": x} | options


def _pinverse(d: Draw) -> Arguments:
    return {"input": m.rectangular(d)} | d.optional(rcond=d.pick((1e-3, 0.03, 0.4, 1e-6)))


def _exponent(d: Draw) -> Arguments:
    """Implementations choose their polynomial by the norm."""

    def scaled(d: Draw, x: np.ndarray) -> np.ndarray:
        return m.small(d, x) * 10 ** (d.content.between(-20, 13) / 10)

    def faint(d: Draw, x: np.ndarray) -> np.ndarray:
        return m.small(d, x) * 10 ** (d.content.between(-90, -20) / 10)

    shapers = (scaled, scaled, scaled, scaled, faint, m.as_drawn)
    return {"input": m.square(d, shapers, most=33 if d.size == "huge" and d.chance(50) else 17)}


def _of_any_shape(
    name: str, parameter: str, generate: Generator, *more: Generator, **fields: Any
) -> Op:
    return linalg(name, generate, [*m.not_matrices(parameter, False), *more], **fields)


def _of_matrix(**options: Any) -> Generator:
    return changed(lambda d: {"input": d.tensor((2, 3))}, **options)


_EIGH_MISTAKES = [*m.not_matrices("input"), changed(UPLO=["X"])]
_NORM_MISTAKES = [
    _of_matrix(ord=[3, 0, "max"]),
    _of_matrix(ord=["fro", 1], dim=[(0, 0), (1, -1), (0, 2), (0, 1, 0)]),
    in_dtype(INTEGERS),
    in_dtype([float64], _of_matrix(ord=[1, 2], dtype=[float32])),
    lambda d: {"input": d.tensor((3,)), "ord": "fro"},
    lambda d: {"input": d.tensor((2, 0)), "ord": -1},
]
_NOT_HERMITIAN, _TOLERANCES = _of_matrix(hermitian=[True]), ("atol", "rtol")

OPS = [
    _of_any_shape("linalg.qr", "A", _qr, changed(mode=["full"])),
    linalg("linalg.eigh", _eigh, _EIGH_MISTAKES),
    linalg("linalg.eigvalsh", _eigh, _EIGH_MISTAKES),
    _of_any_shape("linalg.svd", "A", _with("A", "full_matrices")),
    _of_any_shape("linalg.svdvals", "A", _with("A")),
    _of_any_shape("svd", "input", _with("input", "some", "compute_uv")),
    _of_any_shape("linalg.lu", "A", lambda d: _with("A")(d) | d.optional(20, pivot=True)),
    _of_any_shape("linalg.lu_factor", "A", _lu_factor, lambda d: {"A": m.square(d, [m.zero_line])}),
    _of_any_shape(
        "linalg.lu_factor_ex",
        "A",
        lambda d: _lu_factor(d, True),
        lambda d: {"A": m.square(d, [m.zero_line]), "check_errors": True},
    ),
    linalg("linalg.lu_solve", _lu_solve, _lu_solve_mistakes("LU", "pivots", "B")),
    linalg(
        "lu_solve",
        lambda d: dict(zip(("LU_data", "LU_pivots", "input"), _lu_system(d), strict=True)),
        _lu_solve_mistakes("LU_data", "LU_pivots", "input"),
    ),
    Op("linalg.matrix_norm", _matrix_norm, FLOATS + COMPLEXES, _NORM_MISTAKES, ["out"]),
    Op(
        "linalg.norm",
        _norm,
        FLOATS + COMPLEXES,
        [*_NORM_MISTAKES, lambda d: {"input": d.tensor((2, 2, 2)), "ord": 2}],
        ["out"],
    ),
    _of_any_shape("linalg.cond", "input", _cond, changed(p=[3, "max"]), _of_matrix(p=[1, "fro"])),
    _of_any_shape("linalg.matrix_rank", "input", _with_cutoff, _NOT_HERMITIAN, derivatives=0),
    _of_any_shape("linalg.pinv", "input", _with_cutoff, _NOT_HERMITIAN, constants=_TOLERANCES),
    _of_any_shape("pinverse", "input", _pinverse, styles=["method"]),
    linalg(
        "matrix_exp",
        _exponent,
        m.not_matrices("input"),
        styles=["method"],
        aliases=["linalg.matrix_exp"],
    ),
]
