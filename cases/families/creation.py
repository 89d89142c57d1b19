"""Making tensors."""

from __future__ import annotations

import math
from typing import Any

from ...protocol.dtypes import ALL, COMPLEXES, FLOATS, INTEGERS, DType, int32, int64
from ...reference_impls.promotion import DEFAULT_FLOAT, result_type
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..forms import method
from ..mistakes import changed, in_dtype

_NEGATIVE_SIZES = ((-1,), (2, -3), [0, -1])


def in_own_dtype(d: Draw, arguments: Arguments, default: DType = DEFAULT_FLOAT) -> Arguments:
    """With the cell's dtype, which is often left out where it is the default."""
    if d.dtype is not default or d.chance(40):
        return arguments | {"dtype": d.dtype}
    d.skipped_styles.add("out")  # It would set the dtype.
    return arguments | d.optional(20, dtype=None)


def _size(d: Draw) -> Arguments:
    return {"size": d.sequence(d.shape(0, 5))}


def _full(d: Draw) -> Arguments:
    value = d.number()
    return in_own_dtype(d, _size(d) | {"fill_value": value}, result_type(value))


def _like(d: Draw) -> Arguments:
    x = d.tensor(d.shape(0, 5))
    return {"input": x} | d.optional(50, dtype=d.other_dtype(x.shape, percent=60))


def _new(d: Draw) -> Arguments:
    x = d.tensor((d.between(0, 3),) * d.below(3))
    return {"input": x, **_size(d)} | d.optional(50, dtype=d.other_dtype(x.shape, percent=30))


def _filled(generate: Generator) -> Generator:
    def with_value(d: Draw) -> Arguments:
        arguments = generate(d)
        own, d.dtype = d.dtype, arguments.get("dtype", d.dtype)
        arguments["fill_value"], d.dtype = d.number(), own
        return arguments

    return with_value


def _fill(d: Draw) -> Arguments:
    x = d.tensor(d.shape(0, 5))
    is_tensor = d.deal("value", (False, False, True))
    return {
        "input": x,
        "value": d.tensor((), d.other_dtype((), percent=12)) if is_tensor else d.number(),
    }


def _unstorable(name: str) -> Generator:
    def mistake(d: Draw) -> Arguments:
        arguments = in_dtype(INTEGERS)(d)
        arguments |= {"dtype": d.dtype} if "dtype" in arguments else {}
        return arguments | {
            name: d.pick((1e19, -1e30, math.nan, math.inf, 1 + 2j, d.dtype.max + 1.0))
        }

    return mistake


def _sides(d: Draw) -> tuple[int, int]:
    if d.size == "wide":
        return d.length(), d.length()
    first, second = d.shuffled([d.length(), d.between(1, 2 if d.size == "huge" else 6)])
    return first, second


def _eye(d: Draw) -> Arguments:
    n, m = _sides(d)
    return in_own_dtype(d, {"n": n} if n < 200 and d.chance(40) else {"n": n, "m": m})


def _triangle(d: Draw) -> Arguments:
    row, col = _sides(d)
    if row * col > 2**17:
        row, col = (row, 1) if row > col else (1, col)
    offset = d.pick(
        (0, 1, -1, d.between(-row - 2, col + 2), col, -row, col - 1, 1 - row, 2**33, -(2**33))
    )
    return in_own_dtype(d, {"row": row, "col": col} | d.optional(80, offset=offset), int64)


def _steps_of_floats(d: Draw) -> tuple[float, float]:
    scale = d.pick((1.0, 1.0, 1.0, 1e-3, 100.0, d.dtype.max / 2**22))
    step = d.pick((1, 0.5, 0.1, 2, 0.25, 0.3, 1e-3, 3)) * d.pick((1, 1, -1))
    start = d.pick((0, 1, -3, 0.1, -2.5, 1000.7, -7 * step))
    return (start, step) if scale == 1.0 else (start * scale, step * scale)


def _arange(d: Draw) -> Arguments:
    length, dtype = d.length(), d.dtype
    if dtype.inexact:
        start, step = _steps_of_floats(d)
    else:
        start = int(d.pick((0, 1, 5, dtype.min, dtype.max - 9, dtype.min // 2, dtype.max // 2)))
        step = int(d.pick((1, 1, 2, 3, 7, dtype.max // 8)) * d.pick((1, 1, -1)))
    given = d.deal("parameters", ("start end step",) * 3 + ("start end", "end"))
    start, step = start if "start" in given else 0, step if "step" in given else 1
    if not dtype.inexact:
        length = min(length, int((dtype.max if step > 0 else dtype.min) - start) // step)
    end = start + length * step
    if length and abs(end) < 2**52 and d.chance(40):
        end -= step * 0.5 if dtype.inexact or d.chance(25) else step // 2 * (step > 0)
    numbers = {"start": start, "end": end, "step": step}
    arguments = {name: numbers[name] for name in given.split()}
    if given == "end" and d.chance(70):  # It stands in the first place.
        arguments = {"start": end}
        d.skipped_styles.add("keywords")
    return in_own_dtype(d, arguments, result_type(start, end, step))


def _between(d: Draw, start: complex, end: complex) -> Arguments:
    """Either end may be a tensor."""
    if d.dtype.is_complex and d.chance(70):
        start, end = start + d.pick((0.5j, -2j, 0)), end * d.pick((1 - 1j, 0.1 + 1j))
    default = result_type(0.0, start, end)

    def given(x: complex) -> Any:
        is_tensor = d.chance(20) and (d.dtype.inexact or type(x) is int)
        return d.array(x, (), d.dtype if type(x) is complex else d.dtype.real) if is_tensor else x

    steps = d.pick((d.length(),) * 7 + (1,))
    return in_own_dtype(d, {"start": given(start), "end": given(end), "steps": steps}, default)


def _linspace(d: Draw) -> Arguments:
    c = d if d.limits.compiled else d.content
    start = d.scalar()
    if not d.dtype.min <= start <= d.dtype.max or c.chance(15):
        start = c.pick((0, d.dtype.max, d.dtype.min))
    return _between(d, start, c.pick((d.scalar(), d.scalar(), 1, 120, start)))


def _logspace(d: Draw) -> Arguments:
    base = d.pick((10.0, 2, 2.0, math.e, 0.5, 1.5, 7))
    reach = math.log(d.dtype.max) / abs(math.log(base)) * d.pick((0.1, 0.3, 1.0, 1.1))
    start, end = (d.between(-10 * d.dtype.inexact, 10) / 10 * reach for _ in range(2))
    if not d.dtype.inexact or d.chance(40):
        start, end = (round(x) * (-1 if base < 1 and d.dtype.signed else 1) for x in (start, end))
    return _between(d, start, end) | d.optional(40 if base == 10 else 100, base=base)


def _tensor_end(d: Draw) -> Arguments:
    return d.generate(d) | {d.pick(("start", "end")): d.tensor((d.between(1, 2),))}


def _maker(
    name: str, generate: Generator, *mistakes: Generator, dtypes: Any = ALL, **fields: Any
) -> Op:
    return Op(name, generate, dtypes, mistakes, derivatives=0, **fields)


def _factory(name: str, generate: Generator, *mistakes: Generator, **fields: Any) -> Op:
    return _maker(name, generate, *mistakes, styles=["out"], **fields)


def _method(name: str, generate: Generator, *mistakes: Generator) -> Op:
    negative = changed(size=_NEGATIVE_SIZES)
    return _maker(
        name, generate, negative, *mistakes, is_function=False, other_forms=[method(name)]
    )


def _space(name: str, generate: Generator) -> Op:
    mistakes = (
        changed(steps=(-1, -4)),
        _tensor_end,
        in_dtype(FLOATS, changed(generate, end=(1j,), dtype=FLOATS)),
    )
    return _factory(name, generate, *mistakes, dtypes=(*INTEGERS, *FLOATS, *COMPLEXES))


def _bad_range(*triples: tuple[float, float, float]) -> Generator:
    return lambda d: dict(
        zip(("start", "end", "step"), d.pick(triples), strict=True), dtype=d.dtype
    )


OPS = [
    *(
        _factory(name, lambda d: in_own_dtype(d, _size(d)), changed(size=_NEGATIVE_SIZES))
        for name in ("zeros", "ones")
    ),
    _factory(
        "full",
        _full,
        changed(size=_NEGATIVE_SIZES),
        changed(_size, fill_value=(1e19, math.nan, 2j, 2.0**63), dtype=INTEGERS),
    ),
    _maker("zeros_like", _like),
    _maker("ones_like", _like),
    _maker("full_like", _filled(_like), _unstorable("fill_value")),
    _method("new_zeros", _new),
    _method("new_ones", _new),
    _method("new_full", _filled(_new), _unstorable("fill_value")),
    _maker("scalar_tensor", lambda d: in_own_dtype(d, {"s": d.number()}), _unstorable("s")),
    Op(
        "fill",
        _fill,
        ALL,
        [_unstorable("value"), lambda d: _fill(d) | {"value": d.tensor((d.between(1, 2),))}],
        ["in-place"],
    ),
    _factory("eye", _eye, changed(n=(-1, -3)), changed(m=(-1, -2))),
    *(
        _maker(name, _triangle, changed(row=(-1, -3)), changed(col=(-1, -2)), dtypes=(int32, int64))
        for name in ("tril_indices", "triu_indices")
    ),
    _factory(
        "arange",
        _arange,
        _bad_range((0, 5, 0), (1.0, 1.0, 0.0)),
        _bad_range((5, 0, 1), (0, 5, -1), (-1.0, -2.0, 2.0)),
        _bad_range((0, math.inf, 1), (math.nan, 3, 1), (-math.inf, 0, 1)),
        dtypes=(*INTEGERS, *FLOATS),
    ),
    _space("linspace", _linspace),
    _space("logspace", _logspace),
]
