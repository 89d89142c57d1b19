"""Repeats, flips, rolls and shuffles."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from ...protocol.arrays import Array, Shape
from ...protocol.dtypes import float32, int32, int64
from ..axes import ROOM, along, dims_of, multipliers, some_axes, within
from ..declaration import Op
from ..draw import Arguments, Draw
from ..forms import method
from ..mistakes import bad_dim, changed, of_rank
from ..moves import any_tensor, fixed, move_op, one_by_one, only_as


def _repeat(name: str, d: Draw) -> Arguments:
    x = d.tensor(d.shape())
    count = d.between(0 if name == "dims" and d.chance(50) else len(x.shape), len(x.shape) + 2)
    return {"input": x, name: d.sequence(multipliers(d, count, math.prod(x.shape)))}


def _repeat_interleave(d: Draw) -> Arguments:
    x, axis = along(d, 0)
    size, has_dim = math.prod(x.shape), x.shape and d.chance(70)
    length, [most] = x.shape[axis] if has_dim else size, multipliers(d, 1, size)
    shape = d.deal("repeats", (None, None, (length,), (length,), (length,), (), (1,)))
    counts = np.full(length, most)
    if shape == (length,):
        counts = (np.abs(d.normals(length)) * 1e6).astype(int) % (most + 1)
    options = d.optional(30, output_size=int(counts.sum()))
    if shape == (length,) and d.dtype in (int32, int64) and d.chance(40):
        d.skipped_styles |= {"keywords", "method"}
        return {"input": d.array(counts, (length,), d.dtype)} | options
    values = counts if shape == (length,) else most
    repeats = most if shape is None else d.array(values, shape, d.pick((int64, int64, int32)))
    dim = {"dim": d.axis(axis, len(x.shape))} if has_dim else {}
    return {"input": x, "repeats": repeats} | dim | options


def _bad_repeats(d: Draw) -> Arguments:
    counts, dtype = d.pick(
        (([1, -1, 2], int64), ([1, 2], int64), ([[1, 1, 1]], int64), ([1, 1, 1], float32))
    )
    return {
        "input": d.tensor((2, 3)),
        "repeats": d.array(counts, np.shape(counts), dtype),
        "dim": 1,
    }


def _flip(d: Draw) -> Arguments:
    x, axis = along(d, 0)
    return {"input": x, "dims": dims_of(d, some_axes(d, axis, len(x.shape)), len(x.shape))}


def _roll(d: Draw) -> Arguments:
    x, axis = along(d, 0)
    rank = len(x.shape)

    def shift(length: int) -> int:
        return d.pick(
            (1, -1, 0, length, d.between(-length, length), d.between(-3 * length, 3 * length))
        )

    how = d.deal("dims", ("one", "several", "none")) if rank else "none"
    if how == "none":
        amount = shift(math.prod(x.shape))
        return {"input": x, "shifts": d.pick((amount, (amount,)))}
    if how == "one":
        return {"input": x, "shifts": shift(x.shape[axis]), "dims": d.axis(axis, rank)}
    axes = [axis, *(d.below(rank) for _ in range(d.below(3)))]
    shifts = d.sequence(shift(x.shape[a]) for a in axes)
    return {"input": x, "shifts": shifts, "dims": dims_of(d, axes, rank)}


def _rot90(d: Draw) -> Arguments:
    x = d.tensor(d.shape(2, 5))
    dims = dims_of(d, d.shuffled(range(len(x.shape)))[:2], len(x.shape))
    return {"input": x} | d.optional(80, k=d.between(-5, 6), dims=dims)


def _shuffle(name: str, powers: dict[int, int], d: Draw) -> Arguments:
    """Each axis in `powers` is a multiple of that power of the factor."""
    factor = d.pick((2, 1, 2, 3, 4))

    def scaled(shape: Shape) -> Shape:
        exponents = {axis % len(shape): power for axis, power in powers.items()}
        return tuple(n * factor ** exponents.get(axis, 0) for axis, n in enumerate(shape))

    shape = within(d.shape(3, 5), lambda shape: math.prod(scaled(shape)), ROOM // 2)
    return {"input": d.tensor(scaled(shape)), name: factor}


def _shuffle_op(name: str, factor: str, powers: dict[int, int], module: str) -> Op:
    return move_op(
        f"nn.functional.{name}",
        partial(_shuffle, factor, powers),
        fixed((4, 4), **{factor: [1, 2]}),
        fixed((2, 4, 4, 6), **{factor: [0, -2, 3, 3]}),
        styles=[],
        aliases=[name],
        module=module,
    )


def _vectors(d: Draw, may_be_0d: bool) -> tuple[Array, ...]:
    count = d.pick((2, 1, 2, 3, 4))
    lengths = within(d.shape_of_rank(count), lambda shape: count * math.prod(shape))
    shapes = [() if n == 1 and may_be_0d and d.chance(50) else (n,) for n in lengths]
    return tuple(d.operands(shapes))


def _meshgrid(d: Draw) -> Arguments:
    vectors = _vectors(d, True)
    tensors = (list(vectors),) if d.chance(25) else vectors
    return {"tensors": tensors} | d.optional(85, indexing=d.pick(("ij", "xy")))


def _combinations(d: Draw) -> Arguments:
    r = d.pick((2, 1, 2, 3, 4, 0))
    shape = within(d.shape(1, 1), lambda shape: shape[0] ** max(r, 1), 5000)
    count = {} if r == 2 and d.chance(50) else {"r": r}
    return {"input": d.tensor(shape)} | count | d.optional(with_replacement=d.chance(60))


_BAD_VECTORS = [
    lambda d: {"tensors": (d.tensor((2,)), d.tensor((2, 2)))},
    lambda d: {"tensors": (d.tensor((2,)), d.tensor((2,), int32 if d.dtype is int64 else int64))},
    lambda d: {"tensors": ()},
]

OPS = [
    move_op(
        "repeat",
        partial(_repeat, "repeats"),
        fixed((2, 3), repeats=[(2,), ()]),
        fixed((2, 3), repeats=[(2, -1), (-2, 1, 1)]),
        **only_as(method("repeat"), one_by_one("repeat", "repeats")),
    ),
    move_op(
        "tile",
        partial(_repeat, "dims"),
        fixed((2, 3), dims=[(-1,), (-2, 1, 1)]),
        other_forms=[one_by_one("tile", "dims")],
    ),
    move_op(
        "repeat_interleave",
        _repeat_interleave,
        *[_bad_repeats] * 3,
        fixed((2, 3), repeats=[-1]),
        fixed((2, 3), repeats=[2], dim=[2, -3]),
        fixed((2, 3), repeats=[2], output_size=[11, 13]),
        indices=["repeats"],
    ),
    move_op(
        "flip",
        _flip,
        bad_dim("dims"),
        fixed((2, 3), dims=[(0, 0), (1, -1)]),
        other_forms=[one_by_one("flip", "dims")],
    ),
    move_op("fliplr", partial(any_tensor, min_rank=2), of_rank("input", 0, 1)),
    move_op("flipud", partial(any_tensor, min_rank=1), of_rank("input", 0)),
    move_op(
        "roll",
        _roll,
        fixed((2, 3), shifts=[1], dims=[2, -3]),
        fixed((2, 3), shifts=[(1, 1), ()], dims=[(), 0, (0, 1, 1)]),
    ),
    move_op(
        "rot90",
        _rot90,
        fixed((3,)),
        fixed((2, 3, 2), dims=[(0,), (0, 1, 2), (1, 1), (2, -1)]),
        fixed((2, 3), dims=[(0, 2), (-3, 0)]),
    ),
    _shuffle_op("pixel_shuffle", "upscale_factor", {-3: 2}, "nn.PixelShuffle"),
    _shuffle_op("pixel_unshuffle", "downscale_factor", {-2: 1, -1: 1}, "nn.PixelUnshuffle"),
    _shuffle_op("channel_shuffle", "groups", {1: 1}, "nn.ChannelShuffle"),
    move_op(
        "meshgrid",
        _meshgrid,
        *_BAD_VECTORS,
        changed(indexing=["ji"]),
        styles=[],
        returns_views=lambda _: None,
    ),
    move_op(
        "cartesian_prod",
        lambda d: {"tensors": _vectors(d, False)},
        *_BAD_VECTORS,
        styles=[],
        returns_views=lambda arguments: None if len(arguments["tensors"]) == 1 else False,
    ),
    move_op("combinations", _combinations, of_rank("input", 0, 2), changed(r=[-1]), styles=[]),
]
