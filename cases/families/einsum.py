"""Sums of products over named axes."""

from __future__ import annotations

from ...protocol.arrays import Shape
from ...protocol.calls import Form
from ...protocol.dtypes import int64
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..mistakes import axis_beyond, changed, retyped
from .products import NUMBERS, lengths, named


def _term(d: Draw, letters: list[str], has_ellipsis: bool) -> list[str]:
    place = d.pick((0, d.between(0, len(letters))))
    return [*letters[:place], *["..."] * has_ellipsis, *letters[place:]]


def _einsum(d: Draw) -> Arguments:
    count, unnamed = d.deal("operands", (2, 2, 2, 1, 2, 3, 3, 4)), d.pick((0, 0, 0, 1, 2))
    loops = lengths(d, unnamed + d.between(1, 4))
    length = dict(zip(d.shuffled("ijkbAZ"), loops[unnamed:], strict=False))
    # A narrow integer's sum that is not a product's has no specified dtype.
    may_sum_alone = d.dtype.inexact or d.dtype is int64
    batches = d.broadcasting(loops[:unnamed], count) if unnamed else [()] * count
    terms: list[list[str]] = []
    shapes: list[Shape] = []
    for batch in batches:
        letters = d.shuffled([k for k in length if d.chance(70)])
        if letters and length[letters[0]] < 20 and d.size != "huge" and d.chance(15):
            letters.insert(d.between(0, len(letters)), letters[0])
        own = {k: (1 if may_sum_alone and d.chance(5) else n,) for k, n in length.items()}
        terms.append(_term(d, letters, bool(batch) or d.chance(5)))
        shapes.append(tuple(n for k in terms[-1] for n in own.get(k, batch)))
    users = {k: sum(k in term for term in terms) for k in length}
    kept = [
        k for k, n in users.items() if n and d.chance(35 if n > 1 else 80 if may_sum_alone else 100)
    ]
    output = _term(
        d, d.shuffled(kept), d.chance(90 if may_sum_alone else 100) if unnamed else False
    )
    space = " " * d.chance(15)
    equation = f",{space}".join(map("".join, terms))
    if d.chance(80):
        equation += f"{space}->{space}{''.join(output)}"
    return {"equation": equation, "operands": d.operands(shapes)}


def _bad(equations: str, *shapes: Shape) -> Generator:
    return lambda d: {"equation": d.pick(equations.split()), "operands": d.operands(shapes)}


def _tensordot(d: Draw) -> Arguments:
    count = d.deal("contracted", (1, 2, 1, 2, 0, 3))
    loops = lengths(d, max(1, count + d.between(0, 3)), 0)
    inner, cut = loops[:count], d.between(count, len(loops))
    a = [*loops[count:cut], *inner]
    b = [*(1 if d.chance(5) else n for n in inner), *loops[cut:]]
    if d.chance(35):
        dims = d.array([count], (1,), int64) if d.chance(10) else count
        return named(d, "a b", tuple(a), tuple(b)) | d.optional(
            30 if count == 2 else 100, dims=dims
        )
    first, second = d.shuffled(range(len(a))), d.shuffled(range(len(b)))
    axes = (
        [d.axis(first.index(len(a) - count + k), len(a)) for k in range(count)],
        [d.axis(second.index(k), len(b)) for k in range(count)],
    )
    dims = d.array(axes, (2, count), int64) if count and d.chance(10) else d.sequence(axes)
    return named(d, "a b", tuple(a[k] for k in first), tuple(b[k] for k in second)) | {"dims": dims}


def _cubes(d: Draw) -> Arguments:
    return named(d, "a b", (2, 2, 2), (2, 2, 2))


OPS = [
    Op(
        "einsum",
        _einsum,
        NUMBERS,
        [
            _bad("ij,jk ij,ij->i", (2, 3), (2, 4)),
            _bad("ii ii->i", (2, 3)),
            _bad("i ijk ijk... ij,jk", (2, 2)),
            _bad("ij->k ij->ii i1 i.j ...i... ij->i->j", (2, 2)),
        ],
        returns_views=lambda arguments: None if len(arguments["operands"]) == 1 else False,
        other_forms=[
            Form("function", "einsum", expression="{path}(equation, *operands)"),
            Form("keywords", "einsum", expression="{path}(equation, operands)"),
        ],
        is_function=False,
    ),
    Op(
        "tensordot",
        _tensordot,
        NUMBERS,
        [
            changed(_cubes, dims=[-1, 4, ([0], [0, 1]), ([0, 0], [0, 1]), ([0, 1], [2, -1])]),
            lambda d: _cubes(d) | {"dims": ([0], [axis_beyond(d, 3)])},
            lambda d: named(d, "a b", (2, 3), (d.pick((2, 4)), 3)) | {"dims": 1},
            retyped("b"),
        ],
        ["out"],
    ),
]
