"""Special functions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...protocol.arrays import Array
from ...protocol.dtypes import COMPLEXES, FLOATS, INTEGERS
from ..declaration import Op
from ..draw import Arguments, Draw
from ..forms import method
from ..mistakes import changed
from ..values import scattered
from .pairs import SCALAR_EITHER, Refinement, mapped, pairwise
from .pointwise import Domain, real_pointwise

_POSITIVE = (0, np.inf)
_POLES = (0, -1, -2, -0.5, 1, 2)
_NORMAL_TAILS = (0, 1, -1, 4, -4, 6, -6, 9, -9, 13, -13, 26, -26, 38, -38, 50)
_BESSEL_RANGES = (0, 2, -2, 3.75, 8, -8, 20)
_CHEBYSHEV = [
    f"{shift}chebyshev_polynomial_{kind}" for shift in ("", "shifted_") for kind in "tuvw"
]
_OTHER_POLYNOMIALS = (
    "hermite_polynomial_h hermite_polynomial_he laguerre_polynomial_l legendre_polynomial_p"
)


def _special(name: str, landmarks: Sequence[float], **fields: Any) -> Op:
    return real_pointwise(f"special.{name}", landmarks=landmarks, **fields)


def _refined(op: Op, refine: Refinement) -> Op:
    return replace(op, generate=lambda d: refine(d, op.generate(d)))


def _bessel(name: str, domain: Domain | None = None) -> Op:
    return _special(name, _BESSEL_RANGES, domain=domain, derivatives=0)


def _of_x(op: Op) -> Op:
    """Its parameter has that name."""
    return _refined(op, lambda _, arguments: {"x": arguments["input"]})


def _mostly(d: Draw, arguments: Arguments, **into_domain: Any) -> Arguments:
    """Each operand is mostly taken into the domain, as all functions look alike outside it."""
    changes = {name: f for name, f in into_domain.items() if d.content.chance(85)}
    return arguments | {name: mapped(arguments[name], f) for name, f in changes.items()}


def _below_one(x: np.ndarray) -> np.ndarray:
    return np.where(abs(x) > 1, np.tanh(x), x).astype(x.dtype)


def _few_poles_away(d: Draw, x: Any) -> Any:
    """Left of 0, the usual algorithm for zeta takes one step for each pole that it passes."""
    most = 512 if d.size == "small" else 16
    return mapped(x, lambda v: np.where((v < -most) & (v != np.rint(v)), np.real(v) % -most, v))


def _polygamma_input(d: Draw, arguments: Arguments) -> Arguments:
    n, x = arguments["n"], arguments["input"]
    return {"n": n, "input": _few_poles_away(d, x) if n else x}


def _polygamma(name: str, **fields: Any) -> Op:
    op = real_pointwise(
        name,
        landmarks=_POLES,
        options=lambda d: {"n": d.option("n", (1, 0, 2, 3, 1, 2, 4, 5, 8, 15))},
        mistakes=[changed(n=(-1, -2))],
        styles=["out"],
        **fields,
    )
    return _refined(op, _polygamma_input)


def _above_poles(d: Draw, arguments: Arguments) -> Arguments:
    return _mostly(
        d, arguments, input=lambda x: abs(x) + (arguments["p"] + 1) // 2 - 0.5 * d.dtype.inexact
    )


def _number_first_is_self(d: Draw, arguments: Arguments) -> Arguments:
    """PyTorch's overload for a number first calls it `self`."""
    if not isinstance(arguments["input"], Array):
        d.skipped_styles.add("keywords")
    return arguments


def _zeta_operands(d: Draw, arguments: Arguments) -> Arguments:
    rounded = d.content.pick((np.abs, np.abs, np.rint))
    arguments = _mostly(d, arguments, input=lambda s: abs(rounded(s)) + 1, other=np.abs)
    return _number_first_is_self(d, arguments | {"other": _few_poles_away(d, arguments["other"])})


def _logarithm_operands(d: Draw, arguments: Arguments) -> Arguments:
    if d.content.chance(25):
        zeros = mapped(arguments["input"], lambda x: np.where(d.content.normals(x.size) > 0, x, 0))
        arguments = arguments | {"input": zeros}
    return _number_first_is_self(d, _mostly(d, arguments, other=np.abs))


def _gamma_operands(d: Draw, arguments: Arguments) -> Arguments:
    """Methods change where both are large and alike, but there a half's gradient is all noise."""
    shift = 0 if d.dtype.is_half else d.content.pick((0, 0, 0, 0, 0, 2, 25, 250))
    return _mostly(d, arguments, **dict.fromkeys(arguments, lambda x: abs(x * 1.0) + shift))


def _degrees(d: Draw, arguments: Arguments) -> Arguments:
    most = 4 if d.size == "huge" else d.content.pick((4, 10, 10, 40))
    degrees = mapped(arguments["n"], lambda n: scattered(d.content, n.size, most))
    x = arguments["x"]
    return {"x": mapped(x, _below_one) if d.content.chance(50) else x, "n": degrees}


def _of_two(name: str, *aliases: str, refine: Refinement, **fields: Any) -> Op:
    numbers = dict.fromkeys(fields.get("names", ("input", "other")), (2, 3.0))
    fields = {"sorts": SCALAR_EITHER, "mistakes": [changed(**numbers)]} | fields
    return pairwise(name, *aliases, invalid=COMPLEXES, refine=refine, **fields)


_REGULARISED = {
    "refine": _gamma_operands,
    "dtypes": FLOATS,
    "sorts": ["tensors"],
    "constants": ["input"],
}

OPS = [
    real_pointwise("erf", "special.erf", landmarks=_NORMAL_TAILS),
    real_pointwise("erfc", "special.erfc", landmarks=_NORMAL_TAILS),
    real_pointwise(
        "erfinv", "special.erfinv", landmarks=(0, 1, -1, 0.5, 0.7, -0.7), domain=(-1, 1)
    ),
    *(_special(name, _NORMAL_TAILS) for name in ("erfcx", "ndtr", "log_ndtr")),
    _special("ndtri", (0, 1, 0.5, 0.135, 0.865), domain=(0, 1)),
    real_pointwise("lgamma", "special.gammaln", landmarks=(*_POLES, -2.457)),
    _refined(
        real_pointwise(
            "mvlgamma",
            "special.multigammaln",
            dtypes=INTEGERS + FLOATS,
            options=lambda d: {"p": d.option("p", (2, 1, 3, 5))},
            landmarks=(0, 0.5, 1),
            mistakes=[changed(p=(0, -1))],
        ),
        _above_poles,
    ),
    _polygamma("polygamma", other_forms=[method("polygamma", "input.polygamma(n)")]),
    _polygamma("special.polygamma"),
    _of_two("special.zeta", refine=_zeta_operands, constants=["input"]),
    _of_two("igamma", "special.gammainc", **_REGULARISED),
    _of_two("igammac", "special.gammaincc", **_REGULARISED),
    _of_two("xlogy", "special.xlogy", refine=_logarithm_operands),
    _of_two("special.xlog1py", refine=_logarithm_operands),
    _special("entr", (0, 1, 0.368), domain=_POSITIVE),
    real_pointwise("i0", "special.i0", landmarks=_BESSEL_RANGES),
    *(_special(name, _BESSEL_RANGES) for name in ("i0e", "i1", "i1e")),
    *(_bessel(f"modified_bessel_i{n}") for n in (0, 1)),
    *(_bessel(f"modified_bessel_k{n}", _POSITIVE) for n in (0, 1)),
    *(_of_x(_bessel(f"scaled_modified_bessel_k{n}", _POSITIVE)) for n in (0, 1)),
    _of_x(_special("spherical_bessel_j0", (0, 0.5, -0.5, np.pi), derivatives=0)),
    *(
        _of_two(f"special.{name}", refine=_degrees, names=("x", "n"), derivatives=0)
        for name in _CHEBYSHEV + _OTHER_POLYNOMIALS.split()
    ),
]
