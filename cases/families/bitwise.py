"""Bitwise ops, divisors and multiples."""

from __future__ import annotations

from typing import Any

from ...protocol.dtypes import COMPLEXES, FLOATS, INTEGERS, bool_
from ..declaration import Op
from ..draw import Arguments, Draw
from .pairs import SCALAR_EITHER, mapped, number_first_is_plain, pairwise, reflected

_BITS: dict[str, Any] = {
    "dtypes": (bool_, *INTEGERS),
    "invalid": FLOATS + COMPLEXES,
    "derivatives": 0,
}
_WHOLE: dict[str, Any] = _BITS | {"dtypes": INTEGERS}
_SYMBOLS = {"and": "&", "or": "|", "xor": "^"}


def _bitwise(name: str, symbol: str) -> Op:
    return pairwise(
        f"bitwise_{name}",
        symbol=symbol,
        in_place=f"i{name}",
        sorts=SCALAR_EITHER,
        refine=number_first_is_plain,
        **_BITS,
    )


def _counts(d: Draw, arguments: Arguments) -> Arguments:
    """Mostly up to the dtype's width, or just past it."""
    limit = 8 * d.dtype.itemsize + d.content.pick((0, 0, 2))
    if d.dtype in INTEGERS and d.content.chance(80):
        arguments["other"] = mapped(arguments["other"], lambda x: x % limit)
    return number_first_is_plain(d, arguments)


def _shift(side: str, symbol: str) -> Op:
    return pairwise(
        f"bitwise_{side}_shift",
        symbol=symbol,
        in_place=f"i{side[0]}shift",
        sorts=SCALAR_EITHER,
        refine=_counts,
        **_WHOLE,
    )


OPS = [
    *(_bitwise(name, symbol) for name, symbol in _SYMBOLS.items()),
    *(reflected(f"__r{name}__", symbol, **_BITS) for name, symbol in _SYMBOLS.items()),
    _shift("left", "<<"),
    _shift("right", ">>"),
    pairwise("gcd", **_WHOLE),
    pairwise("lcm", **_WHOLE),
]
