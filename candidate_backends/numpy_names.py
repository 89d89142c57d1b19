"""The ops that NumPy's API spells otherwise than PyTorch's, for all frameworks that share it.

An op that they could only compose is left out, and so is a gap: an adapter does not compute.
"""

from __future__ import annotations

from typing import Any

from ..protocol.arrays import Array
from .errors import Inexpressible
from .spelling import Spelling

_PAD_MODES = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def numpy_names(np: str, scipy: str) -> dict[str, str | Spelling]:
    """`np` and `scipy` are what the framework calls its counterparts of these modules."""
    forms = ("method", "out")
    return {
        "clamp": Spelling(f"{np}.clip", "input, min, max", forms),
        "clip": Spelling(f"{np}.clip", "input, min, max", forms),
        "clamp_min": Spelling(f"{np}.clip", "input, min, None", forms),
        "clamp_max": Spelling(f"{np}.clip", "input, None, max", forms),
        "digamma": Spelling(f"{scipy}.special.digamma", "input", ["out"]),
        "special.digamma": Spelling(f"{scipy}.special.digamma", "input", ["out"]),
        "special.psi": Spelling(f"{scipy}.special.psi", "input", ["out"]),
        **{
            name: Spelling(f"{scipy}.special.{name}", "input, axis=dim")
            for name in ("softmax", "log_softmax")
        },
        "nn.functional.pad": Spelling(f"{np}.pad", _pad),
        "nn.ReflectionPad2d": Spelling(f"{np}.pad", _reflection_pad_2d),
        "cdist": Spelling(f"{scipy}.spatial.distance.cdist", _cdist),
        "std": Spelling(f"{np}.std", _spread, forms),
        "var": Spelling(f"{np}.var", _spread, forms),
        **{f"atleast_{n}d": Spelling(f"{np}.atleast_{n}d", _each_tensor) for n in (1, 2, 3)},
    }


def _pad_widths(x: Array, pad: tuple[int, ...]) -> str:
    if len(pad) % 2 or len(pad) > 2 * len(x.shape) or not x.shape:
        raise Inexpressible("pad takes one pair of widths for each of at least one axis")
    pairs = [tuple(pad[k : k + 2]) for k in range(0, len(pad), 2)]
    return repr([(0, 0)] * (len(x.shape) - len(pairs)) + pairs[::-1])


def _pad(given: dict[str, Any]) -> str:
    mode = _PAD_MODES.get(given["mode"], given["mode"])
    fill = "" if given["value"] is None else ", constant_values=value"
    return f"input, {_pad_widths(given['input'], given['pad'])}, {mode!r}{fill}"


def _reflection_pad_2d(given: dict[str, Any]) -> str:
    padding = given["padding"]
    pad = (padding,) * 4 if isinstance(padding, int) else padding
    return f"input, {_pad_widths(given['input'], pad)}, 'reflect'"


def _cdist(given: dict[str, Any]) -> str:
    if given["compute_mode"] != "use_mm_for_euclid_dist_if_necessary":
        raise Inexpressible("SciPy's cdist has no compute_mode")
    return "x1, x2, 'minkowski', p=p"


def _spread(given: dict[str, Any]) -> str:
    dim = given["dim"]
    axis = dim if isinstance(dim, int) else tuple(dim) if dim else None
    ddof = given["correction"] if given["unbiased"] is None else int(given["unbiased"])
    return f"input, axis={axis}, ddof={1 if ddof is None else ddof}, keepdims=keepdim"


def _each_tensor(given: dict[str, Any]) -> str:
    if any(type(x) is list for x in given["tensors"]):
        raise Inexpressible("a list would be read as one array")
    return "*tensors"
