"""Linear systems, inverses, determinants and Cholesky's factorisation."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...protocol.arrays import Array, Shape
from ...protocol.calls import Form
from ...protocol.dtypes import INTEGERS
from ...reference_impls.elements import widened
from .. import matrices as m
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..forms import method
from ..mistakes import changed, in_dtype, misshapen, of_rank, retyped
from .products import NUMBERS

INVERTIBLE = [m.without_zero_lines if kind is m.as_drawn else kind for kind in m.REGULAR]
_DEFINITE = (m.definite, m.definite, m.definite, m.barely_definite)
TRIANGULAR = (m.dominant, m.dominant, m.as_drawn)


def flags(d: Draw, *names: str) -> Arguments:
    return d.optional(**{name: d.option(name, (True, False)) for name in names})


def system(d: Draw, shapers: Sequence[m.Shaper], left: bool = True) -> tuple[Array, Array]:
    """Square matrices and right-hand sides, whose batches broadcast."""
    n = m.order(d)
    k = m.side(d, n)
    batches = d.broadcasting(m.batch(d, n * max(n, k)), 2)
    b = d.tensor(
        batches[1] + ((n, k) if left else (k, n)), kind=d.content.pick((d.kind, "ordinary"))
    )
    return m.matrices(d, (*batches[0], n, n), shapers), b


def system_mistakes(a: str, b: str) -> list[Generator]:
    def unequal_orders(d: Draw) -> Arguments:
        arguments = d.generate(d)
        return arguments | {b: d.tensor((arguments[a].shape[-1] + 1,) * 2)}

    return [*m.not_matrices(a), unequal_orders, retyped(b)]


def checking(d: Draw, extended: bool) -> tuple[Arguments, bool]:
    """`check_errors`, and whether the matrices must be sound."""
    options = flags(d, "check_errors") if extended else {}
    return options, options.get("check_errors", not extended)


def _solve(d: Draw, extended: bool = False) -> Arguments:
    (options, is_checked), left = checking(d, extended), flags(d, "left")
    a, b = system(d, INVERTIBLE if is_checked else m.ANY, left.get("left", True))
    if left.get("left", True) and d.chance(30):
        b = d.tensor(d.pick((a.shape[:-1], a.shape[-1:])))
    elif b.shape == a.shape[:-1]:
        b = d.tensor((1, 1, *b.shape))  # Or it would be read as vectors.
    return {"A": a, "B": b} | left | options


def _inverse(d: Draw, extended: bool = False) -> Arguments:
    options, is_checked = checking(d, extended)
    return {"A": m.square(d, INVERTIBLE if is_checked else m.ANY)} | options


def unsound(name: str, shaper: m.Shaper, **options: Any) -> Generator:
    def mistake(d: Draw) -> Arguments:
        arguments = d.generate(d)
        return arguments | options | {name: m.matrices(d, arguments[name].shape, [shaper])}

    return mistake


def _solve_triangular(d: Draw) -> Arguments:
    """The other triangle is not zero, as it must not be read."""
    options = flags(d, "left", "unitriangular") | {"upper": d.option("upper", (True, False))}
    shapers = (m.small, m.small, m.as_drawn) if options.get("unitriangular") else TRIANGULAR
    a, b = system(d, shapers, options.get("left", True))
    return {"input": a, "B": b} | options


def _triangular_solve(d: Draw) -> Arguments:
    options = flags(d, "upper", "transpose", "unitriangular")
    a, b = system(d, (m.small, m.as_drawn) if options.get("unitriangular") else TRIANGULAR)
    return {"input": b, "A": a} | options


def _cholesky(d: Draw, extended: bool = False) -> Arguments:
    options, is_checked = checking(d, extended)
    shapers = _DEFINITE if is_checked else (*_DEFINITE, m.indefinite, m.hermitian(m.as_drawn))
    return {"input": m.square(d, shapers)} | flags(d, "upper") | options


def _factors(options: Arguments) -> list[m.Shaper]:
    def factor(d: Draw, x: np.ndarray) -> np.ndarray:
        y = d.content.pick((m.dominant, m.dominant, m.without_zero_lines))(d, x)
        y = np.where(np.eye(y.shape[-1]), np.where(y == 0, 1.0, np.abs(y)), y)
        return np.triu(y) if options.get("upper") else np.tril(y)

    return [factor]


def _cholesky_solve(d: Draw) -> Arguments:
    options = flags(d, "upper")
    factor, b = system(d, _factors(options))
    return {"input": b, "input2": factor} | options


def _cholesky_inverse(d: Draw) -> Arguments:
    options = flags(d, "upper")
    return {"input": m.square(d, _factors(options))} | options


def _folded(d: Draw) -> tuple[np.ndarray, Shape, Shape]:
    """A square matrix whose rows and columns each have several axes."""
    most = 4 if d.size in ("wide", "large", "huge") else 3
    rows = tuple(d.between(d.size != "empty", most) for _ in range(d.pick((2, 1, 2, 3))))
    rows = d.pick(((3, 11), (6, 6), (4, 4, 4))) if d.size == "huge" else rows
    n = math.prod(rows)
    columns = d.pick(((n,), tuple(d.shuffled(rows)), (1, *rows)))
    return widened(m.matrices(d, (n, n), INVERTIBLE)).reshape(rows + columns), rows, columns


def _tensorinv(d: Draw) -> Arguments:
    values, rows, _ = _folded(d)
    ind = d.optional(40 if len(rows) == 2 else 100, ind=len(rows))
    return {"input": d.array(values, values.shape, d.dtype)} | ind


def _tensorsolve(d: Draw) -> Arguments:
    values, rows, columns = _folded(d)
    options, rank = d.optional(20, dims=None), values.ndim
    if d.chance(50):
        places = d.shuffled(range(rank))[: d.between(1, len(columns))]
        values = np.moveaxis(values, range(rank - len(places), rank), places)
        options = {"dims": d.sequence(d.axis(place, rank) for place in places)}
    return {"input": d.array(values, values.shape, d.dtype), "other": d.tensor(rows)} | options


def _power(d: Draw) -> Arguments:
    may_invert = d.dtype in m.SINGLE_AND_DOUBLE
    n = d.option("n", (2, 3, 0, 1, 4, 5, 7, 8, 13, *(-1, -2, -3, -6) * may_invert))
    shapers = INVERTIBLE if n < 0 else (m.as_drawn, m.small, m.shuffled)
    return {"input": m.square(d, shapers), "n": n}


def linalg(name: str, generate: Generator, mistakes: Sequence[Generator], **fields: Any) -> Op:
    """The docs of these ops have only single and double precision."""
    fields = {"styles": ("method", "out")} | fields
    return Op(name, generate, m.SINGLE_AND_DOUBLE, mistakes, **fields)


def twins(name: str) -> list[Form]:
    """A function and a method outside `linalg`, which have another name for their parameter."""
    return [Form("function", name), method(name)]


def _on_square(name: str, parameter: str, **fields: Any) -> Op:
    return linalg(name, lambda d: {parameter: m.square(d)}, m.not_matrices(parameter), **fields)


_SINGULAR, _SINGULAR_CHECKED = (
    unsound("A", m.zero_line),
    unsound("A", m.zero_line, check_errors=True),
)
_NOT_A, _NOT_INPUT = m.not_matrices("A"), m.not_matrices("input")
_INDEFINITE = [*_NOT_INPUT, unsound("input", m.indefinite)]

OPS = [
    linalg("linalg.solve", _solve, [*system_mistakes("A", "B"), _SINGULAR]),
    linalg(
        "linalg.solve_ex",
        lambda d: _solve(d, True),
        [*system_mistakes("A", "B"), _SINGULAR_CHECKED],
    ),
    linalg("linalg.inv", _inverse, [*_NOT_A, _SINGULAR], other_forms=twins("inverse")),
    linalg("linalg.inv_ex", lambda d: _inverse(d, True), [*_NOT_A, _SINGULAR_CHECKED]),
    linalg(
        "linalg.solve_triangular",
        _solve_triangular,
        [*system_mistakes("input", "B")[:-1], of_rank("B", 1)],
    ),
    linalg("triangular_solve", _triangular_solve, system_mistakes("A", "input")),
    linalg(
        "linalg.tensorinv",
        _tensorinv,
        [misshapen("input"), changed(ind=[0, -1]), in_dtype(INTEGERS)],
    ),
    linalg(
        "linalg.tensorsolve",
        _tensorsolve,
        [misshapen("input"), misshapen("other"), retyped("other")],
    ),
    _on_square("linalg.det", "A", other_forms=twins("det")),
    _on_square("linalg.slogdet", "A", other_forms=twins("slogdet")),
    _on_square("logdet", "input", styles=["method"]),
    linalg("linalg.cholesky", _cholesky, _INDEFINITE),
    linalg("cholesky", _cholesky, _INDEFINITE),
    linalg(
        "linalg.cholesky_ex",
        lambda d: _cholesky(d, True),
        [*_NOT_INPUT, unsound("input", m.indefinite, check_errors=True)],
    ),
    linalg("cholesky_solve", _cholesky_solve, system_mistakes("input2", "input")),
    linalg(
        "cholesky_inverse", _cholesky_inverse, [*_NOT_INPUT, unsound("input", lambda d, x: x * 0)]
    ),
    Op(
        "linalg.matrix_power",
        _power,
        NUMBERS,
        [
            of_rank("input", 0, 1),
            misshapen("input"),
            in_dtype(INTEGERS, changed(n=[-1])),
            in_dtype(m.SINGLE_AND_DOUBLE, unsound("input", m.zero_line, n=-2)),
        ],
        ("method", "out"),
        aliases=["matrix_power"],
    ),
]
