"""Padding. A negative amount crops."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from ..primitives.indexing import gather
from ..primitives.movement import extend, narrow, reshape
from ..promotion import AnyScalar, Scalar, fits, scalar_tensor
from ..readings import allow_refusal
from ..rules import SCALAR_OVERFLOW, SIZES, Cause, Unspecified, require
from ..tensor import Tensor
from .registry import Reference, reference

Mode = Literal["constant", "reflect", "replicate", "circular"]
MODULE_MODES: dict[str, Mode] = {
    "Zero": "constant",
    "Reflection": "reflect",
    "Replication": "replicate",
    "Circular": "circular",
}

ODD_LENGTH = Cause("pad has an odd length", r"pad")
TOO_MANY_AXES = Cause("pad covers more dims than the input has", r"pad|dim")
UNKNOWN_MODE = Cause("the mode is unknown", r"mode", ("RuntimeError", "ValueError"))
VALUE_WITHOUT_CONSTANT = Cause("only constant padding takes a value", r"value")
WRONG_RANK = Cause("this mode needs one or two dims before the 1 to 3 padded ones", r"dim|\dD|pad")
EMPTY_AXIS = Cause("a dim other than the batch is empty", rf"{SIZES}|zero|empty")
CROPPED_AWAY = Cause("more is cropped than there is", rf"{SIZES}|negative|small|pad")
REFLECTS_TWICE = Cause("reflect padding is not smaller than the size", r"pad")
WRAPS_TWICE = Cause("circular padding is larger than the size", r"pad|wrap")


@reference("nn.functional.pad")
def pad(
    input: Tensor, pad: Sequence[int], mode: Mode = "constant", value: Scalar | None = None
) -> Tensor:
    """`pad` holds (before, after) for the last axis, then for the one before it, and so on."""
    amounts = _amounts(input, pad)
    if mode == "constant":
        return _pad_with_constant(input, amounts, 0 if value is None else value)
    require(mode in _SOURCES, UNKNOWN_MODE)
    require(not value, VALUE_WITHOUT_CONSTANT)
    require(1 <= len(amounts) <= 3 and input.ndim - len(amounts) in (1, 2), WRONG_RANK)
    require(mode == "circular" or all(input.shape[-len(amounts) - 1 :]), EMPTY_AXIS)
    # One gather over all padded axes, as its gradient adds all copies of a corner in one sum.
    leading, sources = input.shape[: -len(amounts)], np.zeros((), np.int64)
    for axis, before, after in reversed(amounts):
        length = input.shape[axis]
        require(length + before + after >= 0, CROPPED_AWAY)
        if length + before + after == 0:
            allow_refusal()  # PyTorch gives an empty result for some ranks and refuses others.
        positions = np.arange(-before, length + after)
        sources = sources[..., None] * length + _SOURCES[mode](positions, length, before, after)
    rows = reshape(input, (*leading, math.prod(input.shape[len(leading) :])))
    return reshape(gather(rows, len(leading), sources.ravel()), (*leading, *sources.shape))


@reference("constant_pad_nd")
def constant_pad_nd(input: Tensor, pad: Sequence[int], value: AnyScalar = 0) -> Tensor:
    return _pad_with_constant(input, _amounts(input, pad), value)


def _register_modules(axes: int) -> None:
    def sides(padding: int | Sequence[int]) -> Sequence[int]:
        return (padding,) * (2 * axes) if isinstance(padding, int) else padding

    def in_mode(mode: Mode) -> Reference:
        def op(input: Tensor, padding: int | Sequence[int]) -> Tensor:
            if mode == "circular":
                require(input.ndim - axes in (1, 2), WRONG_RANK.raised_as("ValueError"))
            return pad(input, sides(padding), mode)

        return op

    @reference(f"nn.ConstantPad{axes}d")
    def _(input: Tensor, padding: int | Sequence[int], value: Scalar) -> Tensor:
        return pad(input, sides(padding), value=value)

    for name, mode in MODULE_MODES.items():
        reference(f"nn.{name}Pad{axes}d")(in_mode(mode))


for _axes in (1, 2, 3):
    _register_modules(_axes)


def _amounts(x: Tensor, pad: Sequence[int]) -> list[tuple[int, int, int]]:
    """Each axis, with what goes before and after it."""
    require(len(pad) % 2 == 0, ODD_LENGTH)
    require(len(pad) <= 2 * x.ndim, TOO_MANY_AXES)
    return [(x.ndim - 1 - k // 2, pad[k], pad[k + 1]) for k in range(0, len(pad), 2)]


def _pad_with_constant(x: Tensor, amounts: list[tuple[int, int, int]], value: AnyScalar) -> Tensor:
    if not fits(value, x.dtype):
        allow_refusal()
        if not x.dtype.inexact:
            require(all(max(sides) <= 0 for _, *sides in amounts), SCALAR_OVERFLOW)
            value = 0
    fill = scalar_tensor(value, x.dtype).values[0].item()
    for axis, before, after in amounts:
        start, stop = max(-before, 0), x.shape[axis] + min(after, 0)
        require(start <= stop, CROPPED_AWAY)
        x = extend(narrow(x, axis, start, stop), axis, max(before, 0), max(after, 0), fill)
    return x


def _reflected(positions: np.ndarray, length: int, before: int, after: int) -> np.ndarray:
    require(max(before, after) < length, REFLECTS_TWICE)
    return length - 1 - abs(length - 1 - abs(positions))


def _replicated(positions: np.ndarray, length: int, before: int, after: int) -> np.ndarray:
    return np.maximum(np.minimum(positions, length - 1), 0)


def _wrapped(positions: np.ndarray, length: int, before: int, after: int) -> np.ndarray:
    """Unlike the other modes, this one wraps what is left after cropping."""
    require(max(before, after) <= length, WRAPS_TWICE)
    start, kept = max(-before, 0), length + min(before, 0) + min(after, 0)
    if max(before, after, 0) > kept:
        raise Unspecified("circular padding is larger than what cropping leaves")
    return start + (positions - start) % max(kept, 1)


_SOURCES = {"reflect": _reflected, "replicate": _replicated, "circular": _wrapped}
