"""Padding. NumPy takes a pair of widths for each axis, and PyTorch those of the last ones first."""

from __future__ import annotations

from functools import partial
from typing import Any

from ..errors import Inexpressible
from ..spelling import Spelling
from .lines import Table

_MODES = {"replicate": "edge", "circular": "wrap"}
_MODULES = {
    "Zero": "constant",
    "Constant": "constant",
    "Reflection": "reflect",
    "Replication": "replicate",
    "Circular": "circular",
}


def _pad(given: dict[str, Any]) -> str:
    rank, pad, mode = len(given["input"].shape), given["pad"], given.get("mode", "constant")
    if len(pad) % 2 or len(pad) > 2 * rank or not rank:
        raise Inexpressible("pad takes one pair of widths for each of at least one axis")
    pairs = [tuple(pad[k : k + 2]) for k in range(0, len(pad), 2)]
    widths = [(0, 0)] * (rank - len(pairs)) + pairs[::-1]
    fill = "" if given.get("value") is None else ", constant_values=value"
    return f"input, {widths}, {_MODES.get(mode, mode)!r}{fill}"


def _module(mode: str, axes: int, given: dict[str, Any]) -> str:
    padding = given["padding"]
    pad = (padding,) * 2 * axes if isinstance(padding, int) else padding
    return _pad(given | {"pad": pad, "mode": mode})


NAMES: Table = {
    "nn.functional.pad": Spelling("np.pad", _pad),
    "constant_pad_nd": Spelling("np.pad", _pad),
    **{
        f"nn.{name}Pad{axes}d": Spelling("np.pad", partial(_module, mode, axes))
        for name, mode in _MODULES.items()
        for axes in (1, 2, 3)
    },
}
