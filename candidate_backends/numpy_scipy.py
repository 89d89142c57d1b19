"""NumPy with SciPy. An op that they could only compose is a gap: an adapter does not compute."""

from __future__ import annotations

import platform
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy
import scipy.spatial.distance
import scipy.special

from ..protocol.arrays import Array, Layout, Shape
from ..protocol.calls import Call, Dialect
from .adapter import Adapter, Inexpressible, Unavailable

Speller = Callable[[dict[str, Any]], str]
"""From a call's arguments, defaults included, to the arguments as NumPy takes them."""

_PAD_MODES = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def _pad_widths(x: Array, pad: tuple[int, ...]) -> str:
    if len(pad) % 2 or len(pad) > 2 * len(x.shape) or not x.shape:
        raise Inexpressible("np.pad takes one pair of widths for each of at least one axis")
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


_STACKS = ("column_stack", "vstack", "hstack", "dstack")

# An op's function, its arguments, and the forms that it has beyond the function.
_OPS: dict[str, tuple[str, str | Speller, tuple[str, ...]]] = {
    "clamp": ("np.clip", "input, min, max", ("method", "out")),
    "clamp_min": ("np.clip", "input, min, None", ("method", "out")),
    "clamp_max": ("np.clip", "input, None, max", ("method", "out")),
    "digamma": ("scipy.special.digamma", "input", ("out",)),
    "nn.functional.pad": ("np.pad", _pad, ()),
    "nn.ReflectionPad2d": ("np.pad", _reflection_pad_2d, ("module",)),
    "cdist": ("scipy.spatial.distance.cdist", _cdist, ()),
    "std": ("np.std", _spread, ("method", "out")),
    "var": ("np.var", _spread, ("method", "out")),
    **{name: (f"np.{name}", "tensors", ()) for name in _STACKS},
    **{f"atleast_{n}d": (f"np.atleast_{n}d", "*tensors", ()) for n in (1, 2, 3)},
}


class NumpyScipy(Adapter):
    device = "cpu"
    namespace = {"np": np, "scipy": scipy}
    dialect = Dialect(
        imports="import scipy.spatial.distance\nimport scipy.special",
        tensor="np.array({values}, np.dtype({dtype!r}))",
        reshape="{flat}.reshape({shape})",
        view="np.lib.stride_tricks.as_strided({flat}[{offset}:], {shape}, {byte_strides})",
        to_numpy="np.array({tensor})",
        dtype_name="{tensor}.dtype.name",
        address='{tensor}.__array_interface__["data"][0]',
        is_on_device="isinstance({tensor}, (np.ndarray, np.generic))",
    )

    def __init__(self, device: str) -> None:
        if device != "cpu":
            raise Unavailable(f"numpy runs on the CPU only, not on {device!r}")

    def describe(self) -> dict[str, str]:
        extensions = getattr(np.__config__, "CONFIG", {}).get("SIMD Extensions", {})
        return {
            "version": f"{np.__version__} with SciPy {scipy.__version__}",
            "commit": np.version.git_revision,
            "path": np.__file__,
            "instruction_set": " ".join(extensions.get("found", ())) or platform.machine(),
        }

    def spell(self, call: Call) -> str:
        op, (style, path, _) = call.signature.op, call.form
        if op not in _OPS:
            raise Inexpressible(f"NumPy and SciPy have no counterpart of {op}")
        function, arguments, styles = _OPS[op]
        if path != op or style not in ("function", *styles):
            raise Inexpressible(f"{function} has no such form")
        if call.resizes_out:
            raise Inexpressible("NumPy does not resize `out`")
        given = call.signature.defaults | call.arguments
        if call.signature.variadic and any(type(x) is list for x in given["tensors"]):
            raise Inexpressible(f"{function} would read a list as one array")
        listed = arguments if isinstance(arguments, str) else arguments(given)
        if style == "method":
            return f"input.{function.removeprefix('np.')}({listed.removeprefix('input, ')})"
        return f"{function}({listed}{', out=out' if style == 'out' else ''})"

    def from_numpy(self, bits: np.ndarray, dtype: str, resizable: bool) -> np.ndarray:
        if dtype == "bfloat16":
            raise Inexpressible("NumPy has no dtype bfloat16")
        return bits

    def view(self, flat: np.ndarray, shape: Shape, layout: Layout) -> np.ndarray:
        return layout.view(flat, shape)

    def device_of(self, value: Any) -> str | None:
        return "cpu" if isinstance(value, np.ndarray | np.generic) else None

    def dtype_of(self, tensor: np.ndarray) -> str:
        return tensor.dtype.name

    def to_numpy(self, tensor: np.ndarray) -> np.ndarray:
        return tensor

    def address(self, tensor: np.ndarray) -> int:
        return tensor.__array_interface__["data"][0]
