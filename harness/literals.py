"""Numbers as the text of a Python list, in scripts and exported tests."""

from __future__ import annotations

import base64
import textwrap
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from ..protocol.dtypes import DType

_MOST_WRITTEN_OUT = 600
_LONGEST_PERIOD = 22
_WIDTH = 80


def period_of(values: np.ndarray) -> int:
    """After how many the values repeat, if soon and often; else how many there are."""
    bits, size = values.tobytes(), values.itemsize
    periods = range(1, min((len(values) - 1) // 2, _LONGEST_PERIOD) + 1)
    return next((k for k in periods if bits[size * k :] == bits[: -size * k]), len(values))


def listed(values: np.ndarray, text_of: Callable[[Any], str] = repr) -> str:
    """An expression for a list. The script defines `nan`, `inf` and `unpack`."""
    count, period = len(values), period_of(values)
    if period < count and count > 12:
        repeated = f"{listed(values[:period], text_of)} * {-(-count // period)}"
        return f"({repeated})[:{count}]" if count % period else repeated
    if count > _MOST_WRITTEN_OUT:
        packed = base64.b64encode(zlib.compress(values.tobytes(), 1)).decode()
        return f"unpack({values.dtype.str!r}, {packed!r})"
    if values.dtype.kind == "c":
        items = [f"complex({text_of(z.real)},{text_of(z.imag)})" for z in values.tolist()]
    else:
        items = list(map(text_of, values.tolist()))
    lines = textwrap.wrap(", ".join(items), _WIDTH, break_on_hyphens=False, break_long_words=False)
    if len(lines) < 2:
        return f"[{''.join(lines)}]"
    return "[\n" + textwrap.indent("\n".join(lines), "    ") + ",\n]"


def shortest_in(dtype: DType) -> Callable[[Any], str]:
    """For values of this dtype: text that gives the same once it is converted to it."""

    def by_way_of_float32(value: float) -> str:
        return str(np.float32(value)) if 1e-30 < abs(value) < 1e30 else repr(value)

    return by_way_of_float32 if dtype.inexact and dtype.real.itemsize < 8 else repr
