"""Ops that treat each element alone."""

from __future__ import annotations

from ...protocol.dtypes import COMPLEXES, REALS
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..mistakes import in_dtype, not_broadcasting
from .pointwise import STYLES, real_pointwise


def _one_tensor(d: Draw) -> Arguments:
    return {"input": d.tensor(d.shape(0, 5))}


def _limited(d: Draw, *names: str) -> Arguments:
    """Limits are all scalars or all tensors: PyTorch has no overload for one of each."""
    shape = d.shape(0, 5)
    sorts = {d.scope.types.get(name) for name in names} - {None}
    if any(d.fixed.get(name) is not None for name in ("min", "max")):
        sorts = {"scalar"}
    if d.deal("limits", sorted(sorts, key=str) or ("scalar", "tensor")) == "tensor":
        shapes = d.broadcasting(shape, 1 + len(names))
        tensors = d.operands(shapes, [d.dtype, *(d.other_dtype(s, REALS) for s in shapes[1:])])
        return dict(zip(("input", *names), tensors, strict=True))
    x = d.tensor(shape)
    limits = [d.scalar(x) for _ in names]
    limits = limits if d.chance(25) else sorted(limits)
    return {"input": x, **dict(zip(names, limits, strict=True))}


def _clamp(d: Draw) -> Arguments:
    names = d.pick((("min", "max"),) * 4 + (("min",), ("max",)))
    arguments = _limited(d, *(n for n in ("min", "max") if n in names or n in d.scope.types))
    return arguments | d.optional(30, **{n: None for n in ("min", "max") if n not in arguments})


def _limit_op(name: str, generate: Generator, limit: str, *more: Generator, alias: str = "") -> Op:
    complex_input = in_dtype(COMPLEXES, lambda d: _one_tensor(d) | {limit: 1.0})
    mistakes = [not_broadcasting("input", limit), complex_input, *more]
    return Op(name, generate, REALS, mistakes, STYLES, alias.split(), elementwise=True, core_axes=0)


OPS = [
    _limit_op("clamp", _clamp, "max", _one_tensor, not_broadcasting("input", "min"), alias="clip"),
    _limit_op("clamp_min", lambda d: _limited(d, "min"), "min"),
    _limit_op("clamp_max", lambda d: _limited(d, "max"), "max"),
    real_pointwise("digamma", "special.digamma", "special.psi"),
]
