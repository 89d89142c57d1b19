"""Products of vectors and matrices, and linear layers."""

from __future__ import annotations

import math
from itertools import pairwise

from ...protocol.arrays import Shape
from ...protocol.dtypes import ALL, COMPLEXES, FLOATS, INTEGERS, bool_, float32, float64
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..forms import layer, method, operator
from ..mistakes import axis_beyond, changed, in_dtype, misshapen, of_rank, retyped

NUMBERS = INTEGERS + FLOATS + COMPLEXES
_STYLES = ("method", "out")


def lengths(d: Draw, count: int, inner: int = -2) -> Shape:
    """Of a product's loops. Kernels block and pack only if several of them are long at once."""
    shape = list(d.shape_of_rank(count, inner if d.chance(60) or d.size == "huge" else None))
    if d.size in ("medium", "wide", "long", "large") and d.chance(40):
        terms = 2**18 if d.chance(12) else 2**14
        for axis in d.shuffled(range(count)[-3:]):
            room = terms * shape[axis] // math.prod(shape)
            if shape[axis] < 8 and room > 2:
                shape[axis] = d.length(min(room, 65))
    elif d.size == "huge":
        shape[d.below(count)] += d.below(2)
    return tuple(shape)


def named(d: Draw, names: str, *shapes: Shape) -> Arguments:
    return dict(zip(names.split(), d.operands(shapes), strict=True))


def _promoting(d: Draw, names: str, *shapes: Shape) -> Arguments:
    dtypes = [d.dtype, *map(d.other_dtype, shapes[1:])]
    return dict(zip(names.split(), d.operands(shapes, dtypes), strict=True))


def _matmul_shapes(d: Draw) -> tuple[Shape, Shape]:
    ranks = d.deal("ranks", [(m, n) for m in (2, 3, 1) for n in (2, 3, 1)] + [(3, 3)] * 3)
    batch_rank = d.between(1, 3) if 3 in ranks else 0
    has_rows, has_columns = ranks[0] > 1, ranks[1] > 1
    loops = lengths(d, batch_rank + has_rows + 1 + has_columns, -1 - has_columns)
    batch, core = loops[:batch_rank], loops[batch_rank:]
    batches = d.broadcasting(batch, 2) if ranks == (3, 3) else [batch * (n == 3) for n in ranks]
    return batches[0] + core[: has_rows + 1], batches[1] + core[has_rows:]


def _shapes(d: Draw, spelling: str) -> list[Shape]:
    """Such as `mk kn`. The axis k is summed over."""
    letters = list(dict.fromkeys(spelling.replace(" ", "")))
    length = dict(zip(letters, lengths(d, len(letters), letters.index("k")), strict=True))
    return [tuple(length[letter] for letter in term) for term in spelling.split()]


def _mistakes(first: str, second: str, *ranks: int) -> list[Generator]:
    return [misshapen(first), of_rank(second, *ranks), retyped(second)]


def _product(name: str, second: str, spelling: str, *more: Generator) -> Op:
    rank = len(spelling.split()[1])
    mistakes = [*_mistakes("input", second, rank - 1, rank + 1), of_rank("input", 4), *more]
    return Op(
        name,
        lambda d: named(d, f"input {second}", *_shapes(d, spelling)),
        NUMBERS,
        mistakes,
        _STYLES,
    )


def _coefficient(d: Draw) -> complex:
    c, dtype = d if d.limits.compiled else d.content, d.dtype
    if dtype is bool_:
        return c.pick((True, False, 0, 1, 2))
    if c.chance(40):
        return c.pick((0, 0.0, 1, -1) if dtype.inexact else (0, 1))
    if dtype.is_complex and c.chance(60):
        return complex(c.between(-20, 20) / 8, c.between(1, 20) / c.pick((10, -4)))
    if dtype.inexact and c.chance(70):
        return c.between(-30, 30) / 10
    return c.between(-4, 4) if dtype.signed else c.between(0, 40)


def _added(name: str, first: str, second: str, spelling: str, *more: Generator) -> Op:
    """The spelling is of the two factors and the result."""
    make = _promoting if name == "addr" else named

    def generate(d: Draw) -> Arguments:
        *factors, result = _shapes(d, spelling)
        shapes = result if d.chance(60) else d.part_of(result), *factors
        coefficients = d.optional(60, beta=_coefficient(d), alpha=_coefficient(d))
        tensors = make(d, f"input {first} {second}", *shapes)
        if any(tensors["input"] is tensors[factor] for factor in (first, second)):
            d.skipped_styles.add("in-place")  # It would overwrite a factor that it still reads.
        return tensors | coefficients

    rank = len(spelling.split()[1])
    mistakes = [misshapen("input"), of_rank("input", 4), of_rank(second, rank + 1), *more]
    mistakes.append(in_dtype((float32, float64), changed(alpha=[1j])))
    if make is named:
        mistakes += [misshapen(first), retyped("input"), retyped(second)]
    return Op(name, generate, NUMBERS if make is named else ALL, mistakes, (*_STYLES, "in-place"))


def _inner(d: Draw) -> Arguments:
    if d.chance(12):
        return _promoting(d, "input other", *d.shuffled([d.shape(), ()]))
    *free, length = lengths(d, d.between(1, 5), -1)
    cut = d.between(0, len(free))
    return named(d, "input other", (*free[:cut], length), (*free[cut:], length))


def _kron(d: Draw) -> Arguments:
    axes = d.shape(0, 6)
    cut = d.between(max(0, len(axes) - 4), min(4, len(axes)))
    return _promoting(d, "input other", axes[:cut], axes[cut:])


def _cross(d: Draw, default: int | None = -1) -> Arguments:
    whole = d.shape(0, 3)
    axis = d.pick((len(whole), d.between(0, len(whole))))
    parts = [(1,) * (len(whole) - len(part)) + part for part in d.broadcasting(whole, 2)]
    shapes = [(*part[:axis], 3, *part[axis:]) for part in parts]
    is_default = axis == (shapes[0].index(3) if default is None else len(whole))
    dim = {} if is_default and d.chance(60) else {"dim": d.axis(axis, len(whole) + 1)}
    return named(d, "input other", *shapes) | dim


def _dim_beyond(d: Draw) -> Arguments:
    arguments = d.generate(d)
    rank = max(len(x.shape) for name, x in arguments.items() if name != "dim")
    return arguments | {"dim": axis_beyond(d, rank)}


def _vecdot(d: Draw) -> Arguments:
    rank, axis = d.rank_and_axis((2, 1, 2, 3, 4))
    shapes = d.broadcasting(d.shape_of_rank(rank, axis), 2)
    rank = max(map(len, shapes))
    dim = d.optional(40 if axis >= rank - 1 else 100, dim=d.axis(min(axis, max(rank - 1, 0)), rank))
    return named(d, "x y", *shapes) | dim


def _chain(d: Draw) -> Arguments:
    shapes: list[Shape] = list(pairwise(lengths(d, d.pick((4, 3, 4, 5, 6)))))
    if d.chance(25):
        shapes[0] = shapes[0][1:]
    if d.chance(25):
        shapes[-1] = shapes[-1][:1]
    return {"tensors": d.sequence(d.operands(shapes))}


def _chain_of(*shapes: Shape) -> Generator:
    return lambda d: {"tensors": d.operands(shapes)}


def _vander(d: Draw) -> Arguments:
    x = d.tensor(d.shape(1, 3))
    if math.prod(x.shape) * x.shape[-1] < 2**12 and d.chance(40):
        return {"x": x}
    most = max(2, min(40, 2**13 // max(1, math.prod(x.shape))))
    return {"x": x, "N": d.between(0 if d.chance(10) else 2, d.pick((min(most, 5), most)))}


def _linear(d: Draw) -> Arguments:
    if d.chance(8):
        *batch, features = lengths(d, d.between(1, 3), -1)
        d.skipped_styles.add("nn.Linear")
        return named(d, "input weight", (*batch, features), (features,))
    *batch, features, outputs = lengths(d, d.pick((3, 2, 3, 4, 4, 5)))
    shapes = (*batch, features), (outputs, features), (outputs,) if d.chance(92) else ()
    arguments = named(d, "input weight bias", *shapes)
    if not shapes[2]:
        d.skipped_styles.add("nn.Linear")
    return _with_bias(d, arguments)


def _with_bias(d: Draw, arguments: Arguments) -> Arguments:
    bias = arguments.pop("bias")
    return arguments | d.optional(75, bias=bias if d.chance(90) else None)


def _bilinear(d: Draw) -> Arguments:
    *batch, first, second, outputs = lengths(d, d.pick((4, 3, 4, 5)))
    outputs = min(outputs, 33)  # Kernels loop over them.
    if not first * second * outputs:
        d.skipped_styles.add("nn.Bilinear")  # Its docs want features.
    shapes = (*batch, first), (*batch, second), (outputs, first, second), (outputs,)
    return _with_bias(d, named(d, "input1 input2 weight bias", *shapes))


_MATMUL_MISTAKES = [
    *_mistakes("input", "other", 0),
    lambda d: named(d, "input other", (2, 3, 3), (d.between(3, 4), 3, 3)),
]
_CROSS_MISTAKES = [
    lambda d: named(d, "input other", *[(2, d.pick((2, 4)))] * 2),
    of_rank("other", 5),
    retyped("other"),
    _dim_beyond,
]
_CHAIN_MISTAKES = [
    _chain_of((2, 2)),
    _chain_of((2, 2), (2,), (2, 2)),
    _chain_of((2, 2, 2), (2, 2)),
    _chain_of((2, 3), (3, 2), (3, 2)),
]

OPS = [
    Op(
        "matmul",
        lambda d: named(d, "input other", *_matmul_shapes(d)),
        NUMBERS,
        _MATMUL_MISTAKES,
        _STYLES,
        aliases=["linalg.matmul"],
        other_forms=[operator("input @ other")],
    ),
    Op(
        "__rmatmul__",
        lambda d: named(d, "other input", *_matmul_shapes(d)),
        NUMBERS,
        [misshapen("other"), *_MATMUL_MISTAKES[1:]],
        other_forms=[method("__rmatmul__")],
        is_function=False,
    ),
    _product("mm", "mat2", "mk kn"),
    _product("bmm", "mat2", "bmk bkn", misshapen("mat2", 0)),
    _product("mv", "vec", "mk k"),
    _product("dot", "tensor", "k k"),
    _product("vdot", "other", "k k"),
    _added("addmm", "mat1", "mat2", "mk kn mn"),
    _added("addmv", "mat", "vec", "mk k m"),
    _added("addbmm", "batch1", "batch2", "bmk bkn mn", misshapen("batch2", 0)),
    _added("baddbmm", "batch1", "batch2", "bmk bkn bmn", misshapen("batch2", 0)),
    _added(
        "addr",
        "vec1",
        "vec2",
        "m k mk",
        in_dtype(INTEGERS, changed(beta=[0.5])),
        in_dtype((float32,), changed(alpha=[True])),
    ),
    Op("inner", _inner, NUMBERS, [misshapen("input"), retyped("other")], _STYLES),
    Op(
        "outer",
        lambda d: _promoting(d, "input vec2", *_shapes(d, "m k")),
        ALL,
        [of_rank("input", 0, 2), of_rank("vec2", 0, 2)],
        _STYLES,
        aliases=["ger"],
    ),
    Op("kron", _kron, ALL, styles=_STYLES),
    Op("cross", lambda d: _cross(d, None), NUMBERS, _CROSS_MISTAKES, _STYLES),
    Op("linalg.cross", _cross, NUMBERS, _CROSS_MISTAKES, ["out"]),
    Op(
        "linalg.vecdot",
        _vecdot,
        FLOATS + COMPLEXES,
        [lambda d: named(d, "x y", (2, 3), (2, 4)), retyped("y"), in_dtype(INTEGERS), _dim_beyond],
        ["out"],
    ),
    Op("linalg.multi_dot", _chain, NUMBERS, _CHAIN_MISTAKES, ["out"]),
    Op("linalg.vander", _vander, (*INTEGERS, float32, float64, *COMPLEXES), [changed(N=[-1])]),
    Op(
        "nn.functional.linear",
        _linear,
        NUMBERS,
        [*_mistakes("input", "weight", 3), misshapen("bias"), of_rank("input", 0)],
        other_forms=[layer("nn.Linear", "weight.shape[-1], weight.shape[0]", "weight bias")],
    ),
    Op(
        "nn.functional.bilinear",
        _bilinear,
        INTEGERS + FLOATS,
        [*_mistakes("input1", "weight", 2), misshapen("input2", 0), misshapen("bias")],
        other_forms=[
            layer(
                "nn.Bilinear", "*weight.shape[1:], weight.shape[0]", "weight bias", "input1, input2"
            )
        ],
    ),
]
