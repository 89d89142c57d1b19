"""The ranges in which a sweep's errors are known. A trigger says too little of a single number."""

from __future__ import annotations

from collections.abc import Sequence

from ...reports.model import SEVERITIES, Curve, FailingRange, Run
from ..causes.symptoms import GROWTH
from .entries import KnownRange, Sweeps


def is_known(curve: Curve, failing: FailingRange, known: Sequence[KnownRange]) -> bool:
    now = _recorded(curve, failing)
    return any(
        (now.subject, now.kind, now.special) == (was.subject, was.kind, was.special)
        # Either end may be NaN.
        and not (float(now.low) < float(was.low) or float(now.high) > float(was.high))
        and now.inputs <= was.inputs + was.inputs // 100
        and now.ulps <= GROWTH * was.ulps
        for was in known
    )


def accepted_ranges(run: Run, old: Sweeps) -> Sweeps:
    """A cell that was not swept, or in which nothing could be judged, keeps its ranges."""
    sweeps = {op: dict(ranges) for op, ranges in old.items()}
    for cell in run.cells:
        if cell.sweep and cell.cases:
            pairs = [(c, r) for c in cell.sweep.curves for r in c.ranges]
            errors = [pair for pair in pairs if SEVERITIES[pair[1].kind] == "error"]
            was = sweeps.setdefault(cell.op, {}).get(cell.dtype, [])
            # What a range already covers must not widen it, or each accept would loosen it.
            now = [next((k for k in was if is_known(*x, [k])), _recorded(*x)) for x in errors]
            sweeps[cell.op][cell.dtype] = [k for at, k in enumerate(now) if k not in now[:at]]
    kept = {op: {d: listed for d, listed in own.items() if listed} for op, own in sweeps.items()}
    return {op: own for op, own in kept.items() if own}


def _recorded(curve: Curve, failing: FailingRange) -> KnownRange:
    return KnownRange(
        subject=curve.subject,
        kind=failing.kind,
        special=failing.is_special,
        low=failing.low,
        high=failing.high,
        inputs=failing.inputs,
        ulps=failing.worst.ulps or 0.0,
    )
