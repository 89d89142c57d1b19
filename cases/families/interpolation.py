"""Interpolation."""

from __future__ import annotations

import math
from functools import partial
from typing import get_args

from ...protocol.calls import Form
from ...protocol.dtypes import FLOATS, uint8
from ...reference_impls.ops.interpolation import MODE_RANKS, Mode
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..forms import layer
from ..moves import fixed
from ..windows import WORK, image_shape, resampled_lengths

_MODES = (*get_args(Mode), "nearest", "bilinear", "bilinear", "bicubic")


def _resampling(mode: str, d: Draw) -> Arguments:
    """A factor seldom gives a whole length, so it differs from the ratio of the lengths."""
    axes = MODE_RANKS[mode] - 2 if mode in MODE_RANKS else d.rank((3, 4, 4, 5), 3, 5) - 2
    shape = image_shape(d, axes)
    name, numbers = "size", resampled_lengths(d, shape, axes)
    if d.chance(50):
        most = max((WORK / max(math.prod(shape), 1)) ** (1 / axes), 1.25)
        factors = [
            min(d.pick((2, 0.5, 2.0, 1.5, 3, 1, d.between(3, 30) / 10)), most) for _ in numbers
        ]
        factors = [factors[0]] * axes if d.chance(50) else factors
        pairs = zip(factors, shape[2:], strict=True)
        name, numbers = "scale_factor", [f if f * n >= 1 else 1.0 for f, n in pairs]
    is_one = len(set(numbers)) == 1 and d.chance(70)
    return {"input": d.tensor(shape), name: numbers[0] if is_one else tuple(numbers)}


def _interpolate(d: Draw) -> Arguments:
    mode = d.option("mode", _MODES if d.dtype.inexact else ("nearest", "nearest-exact"))
    arguments = _resampling(mode, d) | d.optional(50 if mode == "nearest" else 100, mode=mode)
    if mode == "lanczos" or (MODE_RANKS.get(mode) == 4 and d.chance(30)):
        arguments |= {"antialias": True} | d.optional(50, align_corners=False)
    elif mode in MODE_RANKS:
        arguments |= d.optional(align_corners=d.chance(55))
    if "scale_factor" in arguments:
        arguments |= d.optional(40, recompute_scale_factor=d.chance(60))
    return arguments


def _mistakes(*others: Generator) -> list[Generator]:
    return [
        fixed(_IMAGE),
        fixed(_IMAGE, size=[4], scale_factor=[2.0]),
        fixed(_IMAGE, size=[(4,), (4, 4, 4)]),
        fixed(_IMAGE, size=[0, (4, -1)]),
        fixed(_IMAGE, scale_factor=[0.1, (2.0,)]),
        fixed((2, 3), size=[4]),
        fixed((2, 0, 3, 3), size=[4]),
        *others,
    ]


_IMAGE = (1, 2, 3, 3)
_SETTINGS = "size, scale_factor, mode, align_corners"

OPS = [
    Op(
        "nn.functional.interpolate",
        _interpolate,
        (uint8, *FLOATS),
        _mistakes(
            fixed(_IMAGE, size=[4], mode=["linear", "trilinear", "cubic", "lanczos"]),
            fixed(_IMAGE, size=[4], mode=["nearest", "area"], align_corners=[False, True]),
            fixed(_IMAGE, size=[4], mode=["nearest", "area"], antialias=[True]),
            fixed(_IMAGE, size=[4], recompute_scale_factor=[True]),
        ),
        other_forms=[
            layer("nn.Upsample", f"{_SETTINGS}, recompute_scale_factor", ""),
            Form("function", "nn.functional.upsample", expression=f"{{path}}(input, {_SETTINGS})"),
        ],
    ),
    Op(
        "nn.functional.upsample_nearest",
        partial(_resampling, "nearest"),
        (uint8, *FLOATS),
        _mistakes(),
        module="nn.UpsamplingNearest2d",
    ),
    Op(
        "nn.functional.upsample_bilinear",
        partial(_resampling, "bilinear"),
        FLOATS,
        _mistakes(fixed((1, 2, 3), size=[4])),
        module="nn.UpsamplingBilinear2d",
    ),
]
