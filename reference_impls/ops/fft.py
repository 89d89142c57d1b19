"""Fourier transforms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ...protocol.dtypes import complex64
from ..kernels.devices import COMPLEX, placed
from ..primitives.arithmetic import multiply
from ..primitives.casts import cast
from ..primitives.complexes import real_part
from ..primitives.fourier import fourier
from ..primitives.indexing import gather
from ..primitives.movement import extend, narrow
from ..promotion import promote_types
from ..rules import (
    AXIS_OUT_OF_RANGE,
    COMPLEX_INPUT,
    REPEATED_AXIS,
    SIZES,
    Cause,
    Unspecified,
    axis_of,
    require,
)
from ..tensor import Tensor
from .registry import reference

Norm = Literal["backward", "forward", "ortho"]
Numbers = int | Sequence[int]

NO_POINTS = Cause("a transform has no points", rf"{SIZES}|points|number|positive")
NO_AXIS = Cause("a real transform has no dim", r"axis|axes|dim")
UNPAIRED_LENGTHS = Cause("s has not one length for each dim", SIZES)
BAD_NORM = Cause("norm is not a known mode", r"norm|mode")


def _listed(numbers: Numbers) -> list[int]:
    return [numbers] if isinstance(numbers, int) else list(numbers)


def _axes(x: Tensor, dim: Numbers) -> list[int]:
    """In the order given. A 0-d tensor has none."""
    require(x.ndim or not _listed(dim), AXIS_OUT_OF_RANGE)
    return [axis_of(k, x.ndim) for k in _listed(dim)]


def _with_length(x: Tensor, axis: int, length: int) -> Tensor:
    kept = min(length, x.shape[axis])
    return extend(narrow(x, axis, 0, kept), axis, 0, length - kept, 0)


def _doubled_pairs(x: Tensor, axis: int, n: int) -> Tensor:
    """Half of a Hermitian signal, whose terms also stand for their conjugates in the other half."""
    weights = np.full(n // 2 + 1, 2, COMPLEX)
    weights[0], weights[-1] = 1, 1 + (n % 2 and n > 1)
    shape = (len(weights), *[1] * (x.ndim - axis - 1))
    return multiply(_with_length(x, axis, len(weights)), Tensor(x.dtype, shape, placed(weights)))


class Transform(NamedTuple):
    sign: int
    """Of the exponent. It is positive in the inverse transforms."""
    real: Literal["input", "output", "neither"]
    """The other side is Hermitian, and only half of its last dim is stored."""

    def along_one(
        self, input: Tensor, n: int | None = None, dim: int = -1, norm: Norm | None = None
    ) -> Tensor:
        require(n != -1, NO_POINTS)
        return self.along_many(input, n, dim, norm)

    def along_two(
        self,
        input: Tensor,
        s: Numbers | None = None,
        dim: Numbers = (-2, -1),
        norm: Norm | None = None,
    ) -> Tensor:
        return self.along_many(input, s, dim, norm)

    def along_many(
        self,
        input: Tensor,
        s: Numbers | None = None,
        dim: Numbers | None = None,
        norm: Norm | None = None,
    ) -> Tensor:
        require(not (self.real == "input" and input.dtype.is_complex), COMPLEX_INPUT)
        if input.dtype.is_half:
            raise Unspecified("it would compute in complex32, which opparity does not cover")
        lengths = self._lengths(input, s, dim)
        require(norm in (None, "backward", "forward", "ortho"), BAD_NORM)
        x = cast(input, promote_types(input.dtype, complex64))
        if not lengths:
            raise Unspecified("a transform along no dim may or may not make a copy")
        last, count = [*lengths][-1], math.prod(lengths.values())
        if self.real == "output":
            x = _doubled_pairs(x, last, lengths[last])
        for axis, length in lengths.items():
            x = _with_length(x, axis, length)
        divides = (norm == "forward") == (self.sign < 0)
        scale = count**-0.5 if norm == "ortho" else 1 / count if divides else 1.0
        y = fourier(x, [*lengths], self.sign, scale)
        if self.real == "input":
            return narrow(y, last, 0, lengths[last] // 2 + 1)
        return real_part(y) if self.real == "output" else y

    def _lengths(self, x: Tensor, s: Numbers | None, dim: Numbers | None) -> dict[int, int]:
        """Of the whole signal, by axis. In `s`, -1 stands for the default."""
        if dim is None:
            count = x.ndim if s is None else len(_listed(s))
            require(count <= x.ndim, UNPAIRED_LENGTHS)
            dim = range(x.ndim - count, x.ndim)
        axes = _axes(x, dim)
        given = [-1] * len(axes) if s is None else _listed(s)
        require(len(set(axes)) == len(axes), REPEATED_AXIS)
        require(len(given) == len(axes), UNPAIRED_LENGTHS)
        require(axes or self.real == "neither", NO_AXIS)
        lengths = {k: x.shape[k] if n == -1 else n for k, n in zip(axes, given, strict=True)}
        if self.real == "output" and given[-1] == -1:
            lengths[axes[-1]] = 2 * (lengths[axes[-1]] - 1)
        require(all(n > 0 for n in lengths.values()), NO_POINTS)
        return lengths


TRANSFORMS = {
    "fft": Transform(-1, "neither"),
    "ifft": Transform(1, "neither"),
    "rfft": Transform(-1, "input"),
    "irfft": Transform(1, "output"),
    "hfft": Transform(-1, "output"),
    "ihfft": Transform(1, "input"),
}
for _name, _transform in TRANSFORMS.items():
    reference(f"fft.{_name}")(_transform.along_one)
    reference(f"fft.{_name}2")(_transform.along_two)
    reference(f"fft.{_name}n")(_transform.along_many)


def _rolled_by_half(x: Tensor, dim: Numbers | None, direction: int) -> Tensor:
    axes = _axes(x, range(x.ndim) if dim is None else dim)
    if not axes:
        raise Unspecified("there is no dim to shift")
    for axis in axes:
        length = x.shape[axis]
        x = gather(x, axis, (np.arange(length) - direction * (length // 2)) % max(length, 1))
    return x


@reference("fft.fftshift")
def fftshift(input: Tensor, dim: Numbers | None = None) -> Tensor:
    """Moves frequency 0 to the middle."""
    return _rolled_by_half(input, dim, 1)


@reference("fft.ifftshift")
def ifftshift(input: Tensor, dim: Numbers | None = None) -> Tensor:
    return _rolled_by_half(input, dim, -1)
