"""How sharp the bounds are on ordinary inputs: `python benchmarks/decisive.py`.

Ordinary inputs are standard normal values in one dtype, under all of an op's options. An element
counts if it has a relative margin to be off by: it is specified, and in the dtype's normal range.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import numpy as np
from helpers import FOUNDING_OPERATORS
from opparity.cases.case import Case
from opparity.cases.catalogue import OPS
from opparity.cases.choices import SeededChoices
from opparity.cases.declaration import Op
from opparity.cases.draw import Draw
from opparity.harness.bounds import decisive_margin, error_threshold
from opparity.harness.oracle import GRADIENTS, OUTPUTS, Oracle
from opparity.harness.planning import plan_case
from opparity.protocol.dtypes import FLOATS, DType
from opparity.reference_impls.tensor import bounds_of

SHORT, LONG = ("small", "medium", "wide"), ("long",)
_SPECIAL = {"coinciding operands", "same tensor twice", "mixed dtypes", "stride 0"}


def ordinary_cases(op: Op, dtype: DType, sizes: tuple[str, ...], tries: int) -> Iterator[Case]:
    for index in range(tries):
        draw = Draw(SeededChoices(f"ordinary/{op.name}/{dtype.name}", index), dtype)
        if draw.size in sizes:
            draw.kind, draw.scale = "ordinary", 1.0
            arguments = op.generate(draw)
            if not _SPECIAL & draw.triggers:
                yield Case(op, arguments, draw)


def counts(oracle: Oracle) -> np.ndarray:
    """For outputs and gradients: all elements, those flagged at the margin, the decisive."""
    totals = np.zeros((2, 3))
    for row, subject in zip(totals, (OUTPUTS, GRADIENTS), strict=True):
        for position, y in enumerate(oracle.expected(subject)):
            sizes, bounds = np.abs(y.values), bounds_of(y)
            counted = (
                (sizes >= y.dtype.smallest_normal) & (sizes <= y.dtype.max) & (bounds < np.inf)
            )
            margins = decisive_margin(y.dtype) * sizes
            decisive = error_threshold(oracle, subject, position) < margins
            row += [counted.sum(), (counted & (bounds < margins)).sum(), (counted & decisive).sum()]
    return totals


def measure(op: Op, dtype: DType, sizes: tuple[str, ...] = SHORT, tries: int = 400) -> np.ndarray:
    with np.errstate(all="ignore"):
        plans = map(plan_case, ordinary_cases(op, dtype, sizes, tries))
        return sum((counts(plan.oracle) for plan in plans if plan.oracle), np.zeros((2, 3)))


def main() -> None:
    for title, sizes in (("Lengths up to 129", SHORT), ("Lengths from 129 to 2,049", LONG)):
        print(f"\n{title}: percent decisive, of outputs / gradients\n")
        print("| op |", " | ".join(dtype.name for dtype in FLOATS), "|\n|---" + "|---" * 4 + "|")
        pooled = np.zeros(3)
        for op in (OPS[name] for name in FOUNDING_OPERATORS):
            results = [measure(op, dtype, sizes) for dtype in FLOATS]
            pooled += sum(result.sum(0) / result[:, 0].sum() for result in results)
            cells = [" / ".join(f"{100 * d / n:.0f}" for n, _, d in result) for result in results]
            print(f"| `{op.name}` |", " | ".join(cells), "|")
        flagged, decisive = 100 * pooled[1:] / pooled[0]
        print(f"\nMean of cells: {decisive:.1f}% decisive, {flagged:.1f}% at least a warning.")


if __name__ == "__main__":
    main()
