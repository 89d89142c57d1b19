"""Functions of two operands."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...protocol.dtypes import COMPLEXES, FLOATS, INTEGERS, REALS, float32, float64
from ..declaration import Op
from ..draw import Arguments, Draw
from ..mistakes import retyped
from .comparisons import with_zeros
from .pairs import SCALAR_SECOND, Refinement, mapped, pairwise

_REAL: dict[str, Any] = {"invalid": COMPLEXES}
_NOT_IN_PLACE: dict[str, Any] = {"dtypes": FLOATS, "styles": ("method", "out")}


def _exponents(d: Draw, arguments: Arguments) -> Arguments:
    """Mostly integers, which are small or reach across the dtype's whole range."""
    c, shape = d.content, arguments["other"].shape
    if d.chance(35):
        return arguments
    dtype = d.pick([t for t in (d.dtype, *INTEGERS[2:]) if d.scope.has_dtypes(d.dtype, t)])
    spread = c.pick((3, 3, max(d.dtype.max_exponent, 40)))
    other = d.tensor(shape, dtype, transform=lambda x: np.rint(c.normals(x.size) * spread))
    return arguments | {"other": other}


def _moduli(d: Draw, arguments: Arguments) -> Arguments:
    return arguments | {"abs": mapped(arguments["abs"], np.abs)}


def _from_components(name: str, *names: str, refine: Refinement | None = None) -> Op:
    return pairwise(
        name,
        dtypes=(float32, float64),
        others=(),
        invalid=INTEGERS + COMPLEXES,
        names=names,
        refine=refine,
        mistakes=[retyped(names[1])],
        styles=("out",),
    )


OPS = [
    pairwise("atan2", "arctan2", **_REAL),
    pairwise("hypot", dtypes=FLOATS, **_REAL),
    pairwise("copysign", sorts=SCALAR_SECOND, **_REAL),
    pairwise("nextafter", dtypes=FLOATS, **_REAL),
    pairwise("logaddexp", others=REALS, **_NOT_IN_PLACE),
    pairwise("logaddexp2", others=REALS, **_NOT_IN_PLACE),
    pairwise("ldexp", refine=_exponents),
    pairwise(
        "heaviside", names=("input", "values"), others=(), refine=with_zeros, derivatives=0, **_REAL
    ),
    _from_components("complex", "real", "imag"),
    _from_components("polar", "abs", "angle", refine=_moduli),
]
