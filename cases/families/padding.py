"""Padding."""

from __future__ import annotations

import math
from functools import partial

from ...protocol.arrays import Shape
from ...protocol.dtypes import ALL
from ...reference_impls.ops.padding import MODULE_MODES
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..mistakes import changed, of_rank

_BORDER_MODES = ("reflect", "replicate", "circular")


def _amounts(d: Draw, shape: Shape, axes: int, mode: str) -> list[int]:
    """Valid amounts for the last `axes` axes, often at the mode's limit."""
    amounts: list[int] = []
    size = math.prod(shape)
    crops = d.chance(30)
    # These two modes have no limit, so one side may be far wider than the input.
    widens = mode in ("constant", "replicate") and size < 300 and d.chance(25)
    for length in shape[: -axes - 1 : -1]:
        pair: list[int | None] = [None, None]
        kept = length
        for side in d.shuffled((0, 1)):
            if crops and kept and d.chance(50):
                spare = kept if mode == "constant" and d.size == "small" else kept - 1
                pair[side] = crop = -d.pick(
                    (min(1, spare), d.between(0, min(spare, 5)), spare // 2)
                )
                kept += crop
        unlimited = 2 if widens else min(length + 2, 8)
        limit = {"reflect": length - 1, "circular": kept}.get(mode, unlimited)
        if size > 1500:
            limit = min(limit, 2 if length > 8 else int(size < 10_000))
        for amount in pair:
            wanted = d.pick((1, 0, 2, limit, d.between(0, limit)))
            amounts.append(min(wanted, limit) if amount is None else amount)
        size = size // max(length, 1) * (length + amounts[-1] + amounts[-2])
    if widens and amounts and amounts[side := d.below(len(amounts))] >= 0:
        amounts[side] = d.pick((9, 17, 33, 33, 65, 129))
    return amounts


def _image(d: Draw, axes: int) -> Shape:
    """Channels and `axes` more, with or without a batch, which alone may be empty."""
    if d.size == "empty":
        return d.fitted((0, *(d.between(1, 4) for _ in range(axes + 1))))
    rank = d.rank((axes + 1, axes + 2), axes + 1, axes + 2)
    return d.shape_of_rank(rank, -d.between(1, axes))


def _with_constant(d: Draw) -> Arguments:
    x = d.tensor(d.shape(0, 5))
    amounts = _amounts(d, x.shape, d.between(min(len(x.shape), 1), len(x.shape)), "constant")
    return {"input": x, "pad": d.sequence(amounts)}


def _value(d: Draw) -> float:
    """The parameter is a C double, so a larger integer has no defined way through."""
    value = d.scalar()
    return value if isinstance(value, float) or abs(value) <= 2**53 else 2**40 + 1


def _pad(d: Draw) -> Arguments:
    mode = d.option("mode", ("constant", *_BORDER_MODES, "constant", "reflect"))
    if mode == "constant":
        return _with_constant(d) | d.optional(mode=mode, value=_value(d))
    axes = min(len(d.fixed.get("pad", ())) // 2, 3) or d.pick((1, 2, 2, 3))
    x = d.tensor(_image(d, axes))
    return {"input": x, "pad": d.sequence(_amounts(d, x.shape, axes, mode)), "mode": mode}


def _constant_pad_nd(d: Draw) -> Arguments:
    return _with_constant(d) | d.optional(value=d.number())


def _module_call(mode: str, axes: int, has_value: bool, d: Draw) -> Arguments:
    x = d.tensor(_image(d, axes))
    amounts = _amounts(d, x.shape, axes, mode)
    uniform = max(min(amounts), -((min(x.shape[-axes:]) - 1) // 2))
    padding = uniform if d.chance(25) else tuple(amounts)
    return {"input": x, "padding": padding} | ({"value": _value(d)} if has_value else {})


def _too_wide(mode: str, axes: int | None = None) -> Generator:
    """One side is padded by the least that the mode forbids, or a little more."""

    def mistake(d: Draw) -> Arguments:
        count = axes or d.between(1, 3)
        x = d.tensor(_image(d, count))
        amounts = [d.between(0, n - 1) for n in x.shape[: -count - 1 : -1] for _ in range(2)]
        side = d.below(2 * count)
        amounts[side] = x.shape[-1 - side // 2] + (mode == "circular") + d.pick((0, 0, 0, 2))
        return {"input": x, "pad": tuple(amounts), "mode": mode}

    return mistake


def _wrong_rank(d: Draw, axes: int | None = None) -> Arguments:
    axes = axes or d.between(1, 2)
    shape = tuple(d.between(2, 3) for _ in range(axes + d.pick((0, 3))))
    return {"input": d.tensor(shape), "pad": (1,) * (2 * axes), "mode": d.pick(_BORDER_MODES)}


def _no_channels(d: Draw, axes: int = 2) -> Arguments:
    mode = d.pick(("reflect", "replicate"))
    return {"input": d.tensor((2, 0, *[3] * axes)), "pad": (1, 1) * axes, "mode": mode}


def _cropped_away(d: Draw) -> Arguments:
    x = d.tensor(d.shape(1, 3))
    return {"input": x, "pad": (-x.shape[-1], -1)}


def _as_module(mistake: Generator) -> Generator:
    def adapted(d: Draw) -> Arguments:
        arguments = mistake(d)
        return {"input": arguments["input"], "padding": arguments["pad"]}

    return adapted


def _small_image(d: Draw) -> Arguments:
    return {"input": d.tensor((2, 3, 4)), "pad": (1, 1)}


def _module_op(kind: str, mode: str, axes: int) -> Op:
    name = f"nn.{kind}Pad{axes}d"
    mistakes = [of_rank("input", axes - 1)]
    if mode != "constant":
        mistakes = [_as_module(partial(_wrong_rank, axes=axes))]
    if mode in ("reflect", "circular"):
        mistakes[:0] = [_as_module(_too_wide(mode, axes))] * 4
    if mode in ("reflect", "replicate"):
        mistakes.append(_as_module(partial(_no_channels, axes=axes)))
    return Op(
        name, partial(_module_call, mode, axes, kind == "Constant"), ALL, mistakes, module=name
    )


OPS = [
    Op(
        "nn.functional.pad",
        _pad,
        ALL,
        mistakes=[
            *[_too_wide("reflect")] * 3,
            _too_wide("circular"),
            _wrong_rank,
            _no_channels,
            _cropped_away,
            changed(_small_image, pad=[(1,), (1, 1, 1)]),
            changed(_small_image, pad=[(1,) * 8]),
            changed(_small_image, mode=["mirror"]),
            changed(_small_image, mode=_BORDER_MODES, value=[1.0]),
        ],
    ),
    Op(
        "constant_pad_nd",
        _constant_pad_nd,
        ALL,
        [_cropped_away, changed(_small_image, pad=[(1,), (1, 1, 1), (1,) * 8])],
    ),
    *(
        _module_op(kind, mode, axes)
        for kind, mode in (MODULE_MODES | {"Constant": "constant"}).items()
        for axes in (1, 2, 3)
    ),
]
