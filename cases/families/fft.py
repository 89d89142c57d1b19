"""Fourier transforms."""

from __future__ import annotations

from functools import partial

from ...protocol.dtypes import ALL, COMPLEXES
from ...reference_impls.ops.fft import TRANSFORMS
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..mistakes import bad_dim, changed, in_dtype, of_rank

_NORMS = ("backward", "forward", "ortho", "forward", "ortho", None)
_LONGEST = 4097


def _signal(d: Draw, least: int) -> tuple[list[int], int]:
    """A shape, and the axis that has the theme's length."""
    rank, axis = d.rank_and_axis([max(rank, least) for rank in (2, 1, 2, 3, 3, 4, 1)])
    shape = list(d.shape_of_rank(rank, axis))
    return [d.length(_LONGEST) if n > _LONGEST else n for n in shape], axis


def _resized(d: Draw, length: int, is_half: bool) -> int:
    """Of the signal. Mostly it pads or cuts a little; a half gives an odd or an even whole."""
    whole = 2 * (length - 1) if is_half else length
    return max(1, d.pick((whole + 1, whole, whole - 1, whole + 3, whole // 2, whole * 3 // 2, 1)))


def _along_one(takes_half: bool, d: Draw) -> Arguments:
    shape, axis = _signal(d, 1)
    options = d.optional(60 if axis == len(shape) - 1 else 100, dim=d.axis(axis, len(shape)))
    if shape[axis] <= takes_half or d.chance(55):
        options["n"] = _resized(d, shape[axis], takes_half) if d.chance(95) else None
    return {"input": d.tensor(tuple(shape)), **options, **d.optional(norm=d.deal("norm", _NORMS))}


def _along_several(takes_half: bool, usual: int | None, d: Draw) -> Arguments:
    """`usual` dims are transformed by default, or if that is None, all or as many as `s` has."""
    shape, axis = _signal(d, usual or 1)
    rank, has_lengths, options = len(shape), d.chance(55), {}
    axes = list(range(rank))[-(usual or (d.between(1, rank) if has_lengths else rank)) :]
    if d.chance(60):
        others = d.shuffled([k for k in range(rank) if k != axis])
        axes = d.shuffled([axis, *others[: 1 if usual and d.chance(85) else d.below(rank)]])
        options["dim"] = d.sequence(d.axis(k, rank) for k in axes)
    halves = [takes_half and k == axes[-1] for k in axes]
    if has_lengths or any(shape[k] <= half for k, half in zip(axes, halves, strict=True)):
        options["s"] = d.sequence(
            -1 if shape[k] > half and d.chance(15) else _resized(d, shape[k], half)
            for k, half in zip(axes, halves, strict=True)
        )
    if len(axes) == 1 and d.chance(30):
        options = {name: numbers[0] for name, numbers in options.items()}
    return {"input": d.tensor(tuple(shape)), **options, **d.optional(norm=d.deal("norm", _NORMS))}


def _of_matrix(**options: tuple[object, ...]) -> Generator:
    return changed(lambda d: {"input": d.tensor((d.between(2, 4), d.between(2, 5)))}, **options)


def _without_points(takes_half: bool, d: Draw) -> Arguments:
    return {"input": d.tensor((2, d.between(0, takes_half)))}


def _transform(name: str, suffix: str) -> Op:
    real = TRANSFORMS[name].real
    takes_half = real == "output"
    mistakes = [
        changed(norm=("Ortho", "none", "")),
        partial(_without_points, takes_half),
        *[in_dtype(COMPLEXES)] * (real == "input"),
    ]
    if suffix:
        generate = partial(_along_several, takes_half, 2 if suffix == "2" else None)
        mistakes += [
            _of_matrix(dim=((0, 2), (-3, 1))),
            _of_matrix(dim=((0, 0), (1, -1))),
            _of_matrix(s=((0, 2), (2, -2), (3, 0))),
            _of_matrix(s=((2,), (2, 2, 2)), dim=((0, 1),)),
            _of_matrix(s=((2, 2, 2),)),
            *[_of_matrix(dim=((),))] * (real != "neither"),
        ]
    else:
        generate = partial(_along_one, takes_half)
        mistakes += [bad_dim(), changed(n=(0, -1, -2)), of_rank("input", 0)]
    dtypes = [t for t in ALL if not (t.is_half or (t.is_complex and real == "input"))]
    return Op(f"fft.{name}{suffix}", generate, dtypes, mistakes, styles=["out"])


def _shifted(d: Draw) -> Arguments:
    rank, axis = d.rank_and_axis((2, 1, 2, 3, 4))
    axes = d.shuffled([d.axis(k, rank) for k in range(rank) if k == axis or d.chance(40)])
    dim = d.deal("dim", (axes[0], d.sequence(axes), d.sequence(axes), None))
    return {"input": d.tensor(d.shape_of_rank(rank, axis)), **d.optional(dim=dim)}


OPS = [
    *(_transform(name, suffix) for suffix in ("", "2", "n") for name in TRANSFORMS),
    *(Op(f"fft.{name}", _shifted, ALL, [bad_dim()]) for name in ("fftshift", "ifftshift")),
]
