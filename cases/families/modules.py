"""What all modules do."""

from __future__ import annotations

from ...protocol.calls import MODULE_STATE
from ...protocol.dtypes import FLOATS, float32
from ...reference_impls.ops.module_state import KEYS
from ..declaration import Op
from ..draw import Arguments, Draw

_KEYS = list(KEYS)
_STRANGERS = ("extra", "linear.extra", "norm.extra", "third.weight", "linear.weight.extra")


def _module(d: Draw) -> Arguments:
    inputs, outputs = d.between(1, 4), d.between(2, 5)
    if d.size == "empty":
        d.triggers.discard("empty")  # A layer with no features would test its constructor.
    elif d.size not in ("small", "invalid"):
        inputs, outputs = d.length(33) if d.size == "wide" else 1, d.length()
    shapes = [(outputs, inputs), *[(outputs,)] * (len(KEYS) - 1)]
    dtypes = [d.other_dtype(shape, FLOATS, 0 if d.size == "invalid" else 3) for shape in shapes]
    input = d.tensor((2, inputs), kind="ordinary").dense()
    return {"input": input, "state": d.operands(shapes, dtypes)}


def _may_distribute(d: Draw) -> bool:
    """A process group takes seconds to start, so only one dtype's cases need it."""
    return d.dtype is float32


def _load(d: Draw) -> Arguments:
    arguments = _module(d)
    how = d.deal("load", ("plain", "plain", "missing", "unexpected", "both", "distributed"))
    if how == "distributed" and _may_distribute(d):
        return arguments | {"distributed": True}
    if how in ("missing", "both"):
        arguments |= {"missing": d.pick(_KEYS), "strict": False}
    if how in ("unexpected", "both"):
        arguments |= {"unexpected": d.pick(_STRANGERS), "strict": False}
    return arguments


def _wrong_shape(d: Draw) -> Arguments:
    """Also the shapes that a copy would broadcast, or that have the right number of elements."""
    arguments, position = _module(d), d.below(len(KEYS))
    shape = arguments["state"][position].shape
    wrong = d.pick(((shape[0] + 1, *shape[1:]), (1, *shape[1:]), (1, *shape), (*shape, 1), ()))
    replacement = {"replaced": _KEYS[position], "by": d.tensor(wrong)}
    return arguments | replacement | d.optional(40, strict=False)


def _not_a_tensor(d: Draw) -> Arguments:
    replacement = {"replaced": d.pick(_KEYS), "by": d.pick((1.5, "text", None))}
    return _module(d) | replacement | d.optional(40, strict=False)


def _other_sort(distributed: bool, d: Draw) -> Arguments:
    if not _may_distribute(d):
        return _wrong_shape(d)
    return _module(d) | {"distributed": distributed, "other_sort": d.pick(_KEYS)}


_MISTAKES = [
    *[lambda d: _module(d) | {"missing": d.pick(_KEYS)}] * 3,
    *[lambda d: _module(d) | {"unexpected": d.pick(_STRANGERS)}] * 2,
    *[_wrong_shape] * 4,
    *[_not_a_tensor] * 2,
    lambda d: _other_sort(True, d),
    lambda d: _other_sort(False, d),
]

OPS = [Op(MODULE_STATE, _load, FLOATS, _MISTAKES, is_procedure=True)]
