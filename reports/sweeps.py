"""What reports say of a sweep, in words and as a plot."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .model import Cell, Curve, FailingRange, Sweep, SweptInput
from .text import counted

WIDTH, HEIGHT = 512, 120
_LEAST = 0.1
"""ULPs. Smaller errors lie on the plot's floor."""
_MOST_RANGES = 4


def input_text(sweep: Sweep, swept: SweptInput) -> str:
    return ", ".join(f"{n} = {x}" for n, x in zip(sweep.operands, swept.operands, strict=False))


def worst_text(sweep: Sweep, swept: SweptInput | None) -> str:
    if swept is None:
        return "no finite error to measure"
    if swept.ulps == 0:
        return "exact"
    size = "" if swept.ulps is None else f"{swept.ulps:g} ULPs ({swept.allowed:g} allowed) "
    return f"{size}at {input_text(sweep, swept)}: {swept.actual}, not {swept.expected}"


def range_text(sweep: Sweep, failing: FailingRange) -> str:
    span = (
        f"= {failing.low}"
        if failing.low == failing.high
        else f"from {failing.low} to {failing.high}"
    )
    what = "with a special value wrong" if failing.is_special else "out of bounds"
    return f"{counted(failing.inputs, 'input')} {what}, {sweep.operands[0]} {span}"


def lines_of(cell: Cell) -> Iterator[str]:
    """A heading, and then details."""
    if sweep := cell.sweep:
        share = f"{cell.cases:,} of {sweep.inputs:,} inputs"
        yield f"{cell.op} in {cell.dtype}: {share}, judged {sweep.judged}"
        for curve in sweep.curves:
            yield f"worst in {curve.subject}: {worst_text(sweep, curve.worst)}"
            yield from (f"{r.kind}: {range_text(sweep, r)}" for r in curve.ranges[:_MOST_RANGES])
            if more := curve.ranges[_MOST_RANGES:]:
                yield f"and {counted(len(more), 'more range')} in the report"


class Plot(NamedTuple):
    """In SVG's terms. The height is logarithmic."""

    errors: str
    allowed: str
    levels: list[tuple[str, float]]


def plot_of(curve: Curve) -> Plot:
    sizes = [x for x in curve.errors if x is not None and _LEAST < x < math.inf]
    decades = max(3, math.ceil(math.log10(max(sizes, default=1) / _LEAST) + 0.2))

    def height(ulps: float) -> float:
        share = math.log10(ulps / _LEAST) / decades if ulps > _LEAST else 0.0
        return round(HEIGHT * (1 - min(share, 1.0)), 1)

    def steps(values: Sequence[float | None]) -> str:
        """A line that breaks where there is no value."""
        moves, step = [], WIDTH / max(len(values), 1)
        for k, value in enumerate(values):
            if value is not None:
                is_joined = k > 0 and values[k - 1] is not None
                start = f"V{height(value):g}" if is_joined else f"M{k * step:g} {height(value):g}"
                moves.append(f"{start}h{step:g}")
        return "".join(moves)

    powers = [_LEAST * 10.0**k for k in range(1, min(decades, 300) + 1, -(-decades // 5))]
    return Plot(steps(curve.errors), steps(curve.allowed), [(f"{p:g}", height(p)) for p in powers])
