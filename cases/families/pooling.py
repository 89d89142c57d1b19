"""Pooling."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from ...protocol.calls import Form
from ...protocol.dtypes import COMPLEXES, FLOATS, INTEGERS, int32, int64
from ...reference_impls.primitives.windows import Window
from ..declaration import Op
from ..draw import Arguments, Draw
from ..forms import layer
from ..mistakes import changed, in_dtype, misshapen, of_rank, retyped
from ..moves import fixed
from ..windows import (
    any_window,
    bad_windows,
    image_shape,
    maybe_unbatched,
    resampled_lengths,
    spelled,
    window_options,
    windows_over,
    without_channels,
)


def _pool(d: Draw, axes: int, **defaults: int) -> Arguments:
    shape, ceil_mode = image_shape(d, axes), d.option("ceil_mode", (False, False, True))
    window_for = partial(any_window, d, pools=True, dilates="dilation" in defaults)
    windows = windows_over(d, shape, axes, window_for, lambda w, n: w.count(n, ceil_mode))
    size = spelled(d, [window.size for window in windows])
    options = window_options(d, windows, stride=None, padding=0, **defaults)
    options |= d.optional(100 if ceil_mode else 30, ceil_mode=ceil_mode)
    return {"input": d.tensor(maybe_unbatched(d, shape)), "kernel_size": size} | options


def _average_pool(axes: int, d: Draw) -> Arguments:
    options = d.optional(60, count_include_pad=d.chance(30))
    divisor = d.optional(25 * (axes > 1), divisor_override=d.pick((1, 2, 3, 7, -2, None)))
    return _pool(d, axes) | options | divisor


def _max_pool(axes: int, d: Draw) -> Arguments:
    return _pool(d, axes, dilation=1) | d.optional(55, return_indices=d.chance(85))


def _adaptive_pool(axes: int, d: Draw) -> Arguments:
    shape = image_shape(d, axes)
    counts: list[int | None] = [*resampled_lengths(d, shape, axes)]
    if axes > 1 and d.chance(15):
        counts[d.below(axes)] = None
    if d.size == "empty" and d.chance(30):
        shape, counts[0] = (2, *shape[1:]), 0
    return {"input": d.tensor(maybe_unbatched(d, shape)), "output_size": spelled(d, counts)}


def _adaptive_max_pool(axes: int, d: Draw) -> Arguments:
    return _adaptive_pool(axes, d) | d.optional(55, return_indices=d.chance(85))


def _max_unpool(axes: int, d: Draw) -> Arguments:
    """Mostly with distinct indices. Windows that overlap give repeated ones."""
    shape = maybe_unbatched(d, image_shape(d, axes))
    window_for = partial(any_window, d, pools=True, dilates=False)
    windows = windows_over(d, shape, axes, window_for, Window.transposed_count)
    lengths = list(map(Window.transposed_count, windows, shape[-axes:]))
    options = window_options(d, windows, stride=None, padding=0)
    if d.chance(40):
        lengths = [n + d.below(min(w.stride, 2)) for n, w in zip(lengths, windows, strict=True)]
        leading = shape[:2] if len(shape) == axes + 2 and d.chance(50) else ()
        options["output_size"] = d.sequence((*leading, *lengths))
    rows, limit = (math.prod(shape[:-axes]), math.prod(shape[-axes:])), math.prod(lengths)
    is_distinct = rows[1] <= limit and d.chance(85)
    places = d.distinct_indices(rows, limit) if is_distinct else d.indices(rows, limit)
    indices = d.array(np.frombuffer(places.data, np.int64), shape, int64)
    size = spelled(d, [window.size for window in windows])
    return {"input": d.tensor(shape), "indices": indices, "kernel_size": size} | options


def _stray_index(axes: int, d: Draw) -> Arguments:
    shape = (2, *[1] * axes)
    indices = d.array([0, d.pick((-1, 2**axes))], shape, int64)
    return {"input": d.tensor(shape), "indices": indices, "kernel_size": 2}


def _ops(axes: int) -> list[Op]:
    image, rank = (2, 2, *[3] * axes), of_rank("input", axes, axes + 3)
    of_windows = [
        rank,
        without_channels(axes),
        fixed(image, kernel_size=[4, 5]),
        fixed(image, kernel_size=[2, 3], padding=[2]),
        *bad_windows(axes, "kernel_size", "stride", "padding"),
    ]
    of_adaptive = [
        fixed(image[2:], output_size=[2]),
        fixed((2, *image), output_size=[2]),
        fixed((*image[:-1], 0), output_size=[2]),
        changed(output_size=[-1, (2,) * (axes + 1)]),
    ]
    average, maximum = f"avg_pool{axes}d", f"max_pool{axes}d"
    settings = "kernel_size, stride, padding, dilation"
    return [
        Op(
            f"nn.functional.{average}",
            partial(_average_pool, axes),
            (int64, *FLOATS),
            of_windows + [changed(divisor_override=[0])] * (axes > 1),
            aliases=[average] * (axes == 1),
            module=f"nn.AvgPool{axes}d",
            other_forms=[Form("out", f"nn.functional.{average}")] * (axes > 1),
        ),
        Op(
            f"nn.functional.{maximum}",
            partial(_max_pool, axes),
            INTEGERS * (axes > 1) + FLOATS,
            [*of_windows, *bad_windows(axes, "dilation"), in_dtype(COMPLEXES)],
            other_forms=[
                layer(f"nn.MaxPool{axes}d", f"{settings}, return_indices, ceil_mode", ""),
                Form("function", maximum, expression=f"{{path}}(input, {settings}, ceil_mode)"),
            ],
        ),
        Op(
            f"nn.functional.adaptive_{average}",
            partial(_adaptive_pool, axes),
            FLOATS,
            of_adaptive,
            aliases=[f"adaptive_{average}"] * (axes == 1),
            module=f"nn.AdaptiveAvgPool{axes}d",
        ),
        Op(
            f"nn.functional.adaptive_{maximum}",
            partial(_adaptive_max_pool, axes),
            FLOATS,
            [*of_adaptive, in_dtype(COMPLEXES)],
            module=f"nn.AdaptiveMaxPool{axes}d",
        ),
        Op(
            f"nn.functional.max_unpool{axes}d",
            partial(_max_unpool, axes),
            FLOATS,
            [
                partial(_stray_index, axes),
                misshapen("indices"),
                retyped("indices", (int32, int64)),
                changed(output_size=[(999,) * axes, (2,) * (axes + 1)]),
            ],
            indices=["indices"],
            other_forms=[
                layer(
                    f"nn.MaxUnpool{axes}d",
                    "kernel_size, stride, padding",
                    "",
                    "input, indices, output_size",
                )
            ],
        ),
    ]


OPS = [op for kind in zip(*map(_ops, (1, 2, 3)), strict=True) for op in kind]
