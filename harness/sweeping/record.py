"""A sweep's measures as they are stored and shown."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import groupby

from ...protocol.dtypes import DType
from ...reference_impls.kernels.formats import ulps_in_one
from ...reports.model import SEVERITIES, Curve, FailingRange, Sweep, SweptInput
from ..example import digits_of
from .inputs import BINS, Inputs
from .measures import Failing, Measures, Place, Point, Sort, worse

_ASCENDING = [*reversed(range(BINS // 2, BINS)), *range(BINS // 2)]
"""The bins by value. The upper half has the sign bit."""
_TICKS = {15: (1e-3, 1.0, 1e3), 127: (1e-20, 1.0, 1e20)}
"""By a dtype's largest exponent."""


def sweep_of(inputs: Inputs, measures: Measures, judged: str) -> Sweep:
    tracked = [name for name in inputs.operands if name not in inputs.op.constants]
    names = ["the output", *(f"the gradient of {name}" for name in tracked)]
    curves = [
        _curve(inputs, measures, result, name)
        for result, name in enumerate(names)
        if measures.judged[result > 0]
    ]
    sizes = _TICKS[inputs.dtype.max_exponent]
    values = [*(-size for size in reversed(sizes)), 0.0, *sizes]
    ticks = {f"{value:g}": _position(value, inputs.dtype) for value in values}
    return Sweep(inputs.count, inputs.operands, judged, ticks, curves)


def _position(value: float, dtype: DType) -> float:
    """From 0 to 1, among all values of the dtype."""
    binades = math.log2(abs(value)) + dtype.max_exponent if value else 0.0
    return round(0.5 + math.copysign(binades, value) / (4 * (dtype.max_exponent + 1)), 4)


def _curve(inputs: Inputs, measures: Measures, result: int, subject: str) -> Curve:
    points = [measures.worst.get(Place(result, k)) for k in _ASCENDING]
    worst = max(filter(None, points), key=lambda point: point.ulps, default=None)
    sorts = sorted({sort for place, sort in measures.failing if place.result == result})
    ranges = [r for sort in sorts for r in _ranges(inputs, measures, result, sort)]
    return Curve(
        subject,
        worst and _shown(worst, inputs),
        [point and _short(point.ulps) for point in points],
        [point and _short(_allowed(point, inputs.dtype)) for point in points],
        sorted(ranges, key=lambda r: (SEVERITIES[r.kind] != "error", -r.inputs)),
    )


def _ranges(inputs: Inputs, measures: Measures, result: int, sort: Sort) -> Iterator[FailingRange]:
    """Neighbouring bins with such failures are one range."""
    bins = [measures.failing.get((Place(result, k), sort)) for k in _ASCENDING]
    for is_failing, group in groupby(range(BINS), lambda position: bins[position] is not None):
        positions = list(group)
        parts: list[Failing] = [part for k in positions if (part := bins[k])]
        if not is_failing:
            continue
        # Negative numbers fall as their bits rise.
        low = parts[0].last if positions[0] < BINS // 2 else parts[0].first
        high = parts[-1].first if positions[-1] < BINS // 2 else parts[-1].last
        worst = parts[0].worst
        for part in parts:
            worst = worse(worst, part.worst)
        yield FailingRange(
            _kind_of(result, sort),
            sort.is_special,
            _text(inputs.values(low)[0], inputs.dtype),
            _text(inputs.values(high)[0], inputs.dtype),
            sum(part.inputs for part in parts),
            (positions[0], positions[-1] + 1),
            _shown(worst, inputs),
        )


def range_at(curve: Curve, place: Place, sort: Sort) -> FailingRange:
    wanted, position = (_kind_of(place.result, sort), sort.is_special), _ASCENDING.index(place.bin)
    alike = (failing for failing in curve.ranges if (failing.kind, failing.is_special) == wanted)
    return next(failing for failing in alike if position in range(*failing.bins))


def _kind_of(result: int, sort: Sort) -> str:
    return {"wrong": "gradient" if result else "value"}.get(sort.explanation, sort.explanation)


def _shown(point: Point, inputs: Inputs) -> SweptInput:
    dtype, is_measured = inputs.dtype, point.ulps >= 0
    return SweptInput(
        [_text(value, dtype) for value in inputs.values(point.number)],
        _text(point.actual, dtype),
        _text(point.expected, dtype),
        _short(point.ulps) if is_measured else None,
        _short(_allowed(point, dtype)) if is_measured else None,
    )


def _allowed(point: Point, dtype: DType) -> float:
    return point.bound * ulps_in_one(point.expected, dtype.digits, dtype.max_exponent)


def _text(value: float, dtype: DType) -> str:
    return f"{value:.{digits_of(dtype)}g}"


def _short(number: float) -> float:
    return float(f"{min(number, 1e300):.3g}")
