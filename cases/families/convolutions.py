"""Convolutions."""

from __future__ import annotations

import math
from functools import partial

from ...protocol.arrays import Shape
from ...protocol.dtypes import COMPLEXES, FLOATS, bool_, int64
from ...reference_impls.primitives.windows import Window
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..forms import layer
from ..mistakes import changed, misshapen, of_rank, retyped
from ..moves import fixed
from ..windows import (
    any_window,
    bad_windows,
    image_shape,
    maybe_unbatched,
    spelled,
    window_options,
    windows_over,
    without_channels,
)


def _channels(d: Draw, inputs: int, outputs: int) -> tuple[int, int, int]:
    """The groups, and the inputs and outputs of each. Depthwise has kernels of its own."""
    how = d.deal("groups", ("one", "one", "depthwise", "several"))
    if how == "depthwise":
        return inputs, 1, min(outputs, 2)
    groups = 1 if how == "one" else d.between(2, 3)
    return groups, -(-inputs // groups), -(-outputs // groups)


def _operands(d: Draw, shape: Shape, windows: list[Window], is_transposed: bool) -> Arguments:
    batch, inputs, outputs, *lengths = shape
    groups, inputs, outputs = _channels(d, inputs, outputs)
    pair = (groups * inputs, outputs) if is_transposed else (groups * outputs, inputs)
    shapes = [
        maybe_unbatched(d, (batch, groups * inputs, *lengths)),
        (*pair, *(window.size for window in windows)),
        *[(groups * outputs,)] * d.chance(65),
    ]
    tensors = dict(zip(("input", "weight", "bias"), d.operands(shapes), strict=False))
    return tensors | d.optional(100 if groups > 1 else 20, groups=groups)


def _convolution(axes: int, d: Draw) -> Arguments:
    shape, padding = image_shape(d, axes, 3), d.deal("padding", (*[None] * 5, "same", "valid"))

    def window_for(length: int) -> Window:
        window = any_window(d, length)
        if padding == "same":
            return window._replace(stride=1, padding=window.span // 2)
        return window._replace(padding=0) if padding else window

    windows = windows_over(d, shape, axes, window_for)
    options = window_options(d, windows, stride=1, padding=0, dilation=1)
    return _operands(d, shape, windows, False) | options | ({"padding": padding} if padding else {})


def _transposed_convolution(axes: int, d: Draw) -> Arguments:
    shape = image_shape(d, axes, 3)
    windows = windows_over(d, shape, axes, partial(any_window, d), Window.transposed_count)
    options = window_options(d, windows, stride=1, padding=0, dilation=1)
    most = 3 if math.prod(shape) < 500 else 1 + (axes == 1)
    extras = spelled(d, [d.below(min(max(w.stride, w.dilation), most)) for w in windows])
    return _operands(d, shape, windows, True) | options | d.optional(60, output_padding=extras)


def _unfold(d: Draw) -> Arguments:
    shape = image_shape(d, 2)
    windows = windows_over(d, shape, 2, partial(any_window, d))
    size = spelled(d, [window.size for window in windows])
    options = window_options(d, windows, dilation=1, padding=0, stride=1)
    return {"input": d.tensor(maybe_unbatched(d, shape)), "kernel_size": size} | options


def _in_functions(mistake: Generator) -> Generator:
    """A module is made from its weight, so this mistake would be in making it."""

    def restricted(d: Draw) -> Arguments:
        d.skipped_styles.add("module")
        return mistake(d)

    return restricted


def _convolution_op(axes: int, is_transposed: bool) -> Op:
    def plain(d: Draw) -> Arguments:
        return {"input": d.tensor((2, 4, *[3] * axes)), "weight": d.tensor((4, 4, *[2] * axes))}

    name, module, generate = f"conv{axes}d", f"nn.Conv{axes}d", _convolution
    settings = "weight.shape[1] * groups, weight.shape[0], weight.shape[2:], stride, padding, "
    settings += "dilation, groups, bias is not None"
    own = [changed(plain, padding=["full", "same"], stride=[2]), changed(plain, dilation=[3, 4])]
    if is_transposed:
        name, module = f"conv_transpose{axes}d", f"nn.ConvTranspose{axes}d"
        generate = _transposed_convolution
        settings = "weight.shape[0], weight.shape[1] * groups, weight.shape[2:], stride, padding, "
        settings += "output_padding, groups, bias is not None, dilation"
        own = [changed(plain, stride=[2], output_padding=[2, -1]), changed(plain, padding=[3, 4])]
    spoilers = [
        of_rank("input", axes, axes + 3),
        of_rank("weight", axes + 1, axes + 3),
        misshapen("bias"),
        retyped("weight"),
        retyped("bias"),
        *bad_windows(axes, "stride", "padding", "dilation"),
    ]
    return Op(
        f"nn.functional.{name}",
        partial(generate, axes),
        (int64, *FLOATS, *COMPLEXES),
        [
            *own,
            misshapen("input", -axes - 1),
            changed(plain, groups=[3, 0, -1]),
            *map(_in_functions, spoilers),
        ],
        aliases=[name],
        other_forms=[layer(module, settings, "weight bias")],
    )


OPS = [
    *(
        _convolution_op(axes, is_transposed)
        for is_transposed in (False, True)
        for axes in (1, 2, 3)
    ),
    Op(
        "nn.functional.unfold",
        _unfold,
        (bool_, *FLOATS, *COMPLEXES),
        [
            of_rank("input", 2, 5),
            without_channels(2),
            fixed((2, 3, 3), kernel_size=[4, (2, 5)]),
            *bad_windows(2, "kernel_size", "stride", "padding", "dilation"),
        ],
        module="nn.Unfold",
    ),
]
