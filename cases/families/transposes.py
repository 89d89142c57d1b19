"""Reordering and broadcasting axes."""

from __future__ import annotations

from functools import partial

from ...protocol.calls import Form
from ..axes import along, dims_of, some_axes
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..forms import method
from ..mistakes import bad_dim, not_broadcasting, of_rank
from ..moves import any_tensor, copying, fixed, one_by_one, only_as, view_op


def _permute(d: Draw) -> Arguments:
    x = d.tensor(d.shape(0, 6))
    return {"input": x, "dims": dims_of(d, d.shuffled(range(len(x.shape))), len(x.shape))}


def _transpose(d: Draw) -> Arguments:
    x, axis = along(d, 0)
    rank = max(len(x.shape), 1)
    other = (axis + d.between(1, rank)) % rank
    return {"input": x, "dim0": d.axis(axis, rank), "dim1": d.axis(other, rank)}


def _movedim(d: Draw) -> Arguments:
    x, axis = along(d, 0)
    rank = max(len(x.shape), 1)
    source = dims_of(d, some_axes(d, axis, rank), rank)
    destination = dims_of(d, d.shuffled(range(rank))[: len(source)], rank)
    if source and d.chance(50):
        source, destination = source[0], destination[0]
    return {"input": x, "source": source, "destination": destination}


def _matrices(max_rank: int, d: Draw) -> Arguments:
    """A 0-d tensor counts as one, but a vector does not."""
    is_0d = d.size == "small" and d.chance(8)
    return {"input": d.tensor(())} if is_0d else any_tensor(d, 2, max_rank)


def _property(name: str, generate: Generator, *mistakes: Generator) -> Op:
    return view_op(name, generate, *mistakes, **only_as(method(name, f"input.{name}")))


def _expand(name: str, d: Draw) -> Arguments:
    shape = d.shape(0, 5)
    x = d.tensor(d.part_of(shape))
    d.triggers.add("broadcasting")
    if name == "other":
        return {"input": x, "other": d.tensor(shape, d.other_dtype(shape))}
    pairs = zip((None,) * (len(shape) - len(x.shape)) + x.shape, shape, strict=True)
    return {"input": x, "size": d.sequence(-1 if m == n and d.chance(35) else n for m, n in pairs)}


def _broadcast_tensors(d: Draw) -> Arguments:
    shapes = d.broadcasting(d.shape(), 2 if d.size == "huge" else d.between(1, 4))
    return {"tensors": tuple(d.operands(shapes, [d.dtype, *map(d.other_dtype, shapes[1:])]))}


_BAD_SIZES = [
    fixed((2, 3), size=[(2, 4), (4, 3), (2, 1), (2, 0)]),
    fixed((1, 3), size=[(3,), ()]),
    fixed((1, 3), size=[(-1, 1, 3), (-2, 3)]),
]
_WITH_COPIES = [
    view_op(
        "permute",
        _permute,
        fixed((2, 3, 2), dims=[(0, 1), (0, 1, 2, 3)]),
        fixed((2, 3, 2), dims=[(0, 1, 1), (2, 0, -1)]),
        fixed((2, 3, 2), dims=[(0, 1, 3), (-4, 1, 2)]),
        other_forms=[one_by_one("permute", "dims")],
    ),
    view_op(
        "transpose",
        _transpose,
        bad_dim("dim0"),
        bad_dim("dim1"),
        aliases=["swapdims"],
        other_forms=[Form("function", "swapaxes"), method("swapaxes")],
    ),
    view_op("t", partial(any_tensor, max_rank=2), of_rank("input", 3, 4)),
    view_op(
        "expand",
        partial(_expand, "size"),
        *_BAD_SIZES,
        **only_as(method("expand"), one_by_one("expand", "size")),
    ),
]

OPS = [
    *_WITH_COPIES,
    *map(copying, _WITH_COPIES),
    _property("T", any_tensor),
    _property("H", partial(_matrices, 2), of_rank("input", 1, 3)),
    _property("mT", partial(_matrices, 5), of_rank("input", 1)),
    view_op(
        "mH",
        partial(_matrices, 5),
        of_rank("input", 1),
        aliases=["adjoint"],
        **only_as(method("mH", "input.mH"), Form("function", "adjoint"), method("adjoint")),
    ),
    view_op(
        "movedim",
        _movedim,
        fixed((2, 3), source=[2, -3], destination=[0]),
        fixed((2, 3), source=[0], destination=[2, -3]),
        fixed((2, 3, 2), source=[(0, 1)], destination=[(0,), (2, -1), (0, 1, 2)]),
        fixed((2, 3, 2), source=[(1, 1), (0, -3)], destination=[(0, 1)]),
        aliases=["moveaxis"],
    ),
    view_op("broadcast_to", partial(_expand, "size"), *_BAD_SIZES),
    view_op(
        "expand_as",
        partial(_expand, "other"),
        not_broadcasting("input", "other"),
        lambda d: {"input": d.tensor((2, 3)), "other": d.tensor(d.pick(((3,), (1, 3))))},
        constants=["other"],
        **only_as(method("expand_as")),
    ),
    view_op(
        "broadcast_tensors",
        _broadcast_tensors,
        lambda d: {"tensors": tuple(not_broadcasting("a", "b")(d).values())},
        styles=[],
    ),
]
