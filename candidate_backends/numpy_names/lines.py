"""What the tables are made from."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from ...protocol.calls import Style
from ..spelling import Spelling

Table = dict[str, Spelling | list[Spelling]]

METHOD: tuple[Style, ...] = ("method",)
OUT: tuple[Style, ...] = ("out",)
BOTH = METHOD + OUT


def alike(
    module: str, arguments: str, names: str, styles: Collection[Style] = (), **fields: Any
) -> Table:
    """Functions with one argument list. Each of `names` is `op=function`, or an op whose last
    part names the function."""
    pairs = (name.partition("=") for name in names.split())
    return {
        op: Spelling(f"{module}.{own or op.rpartition('.')[2]}", arguments, styles, **fields)
        for op, _, own in pairs
    }


def axes(name: str) -> str:
    """NumPy takes no list of axes, and says None for all of them where PyTorch says ()."""
    return f"{{{name} if type({name}) is int else tuple({name} or ()) or None}}"


def ranks(**of: int) -> str:
    """Keeps a general function to the calls of the special op that it stands for."""
    return " and ".join(f"len({name}.shape) == {rank}" for name, rank in of.items())


def aligned(*names: str) -> str:
    """That tensors differ in length only along `dim`. Elsewhere NumPy broadcasts, and PyTorch
    cuts."""
    rests = (f"{x}.shape[:dim] + {x}.shape[dim:][1:]" for x in names)
    return " == ".join(rests)


def is_tensor(name: str) -> str:
    return f"hasattr({name}, 'shape')"
