"""The reference's kernels and its judge, beside PyTorch's and SciPy's: `kernels.py [DEVICE]`.

Both sides allocate their results and may use all cores. The best of several tries counts.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable

import numpy as np
import scipy.special
import torch
from opparity.protocol.arrays import Array
from opparity.protocol.dtypes import DTYPES, DType, float32, float64
from opparity.protocol.processes import keep_freed_memory
from opparity.reference_impls.kernels.devices import on, placed
from opparity.reference_impls.ops.distances import cdist
from opparity.reference_impls.primitives import arithmetic, exponentials, special
from opparity.reference_impls.primitives.comparison import outside
from opparity.reference_impls.primitives.contraction import matrix_product
from opparity.reference_impls.primitives.extremes import extreme_of_rows
from opparity.reference_impls.primitives.reductions import sum_over
from opparity.reference_impls.readings import STRICT, Context, current
from opparity.reference_impls.tensor import Tensor

DEVICE = sys.argv[1] if len(sys.argv) > 1 else "cpu"
SIDES = (1000, 4000) if DEVICE == "cpu" else (4000, 16000)
DIRECT = "donot_use_mm_for_euclid_dist"
Work = Callable[[], object]
random = np.random.default_rng(0)


def best(*works: Work) -> list[float]:
    """In seconds. They take turns, so that a busy moment slows both."""
    times = [[] for _ in works]
    for _ in range(7):
        for work, taken in zip(works, times, strict=True):
            started = time.perf_counter()
            work()
            if DEVICE != "cpu":
                torch.cuda.synchronize()
            taken.append(time.perf_counter() - started)
            time.sleep(0.02)  # PyTorch's threads spin for a while after their work.
    return list(map(min, times))


def pair(*shape: int, dtype: DType = float32) -> tuple[Tensor, torch.Tensor]:
    values = random.uniform(0.1, 4, shape).astype(np.float32).astype(np.float64)
    return Tensor(dtype, shape, placed(values.ravel())), torch.tensor(values, device=DEVICE)


def kernels(n: int) -> dict[str, tuple[Work, Work]]:
    (a, ta), (b, tb) = pair(n, n), pair(n, n)
    (rows, trows), (m, tm) = pair(n // 4, 250), pair(1, n // 2, n // 2)
    wide, wide_a = (Tensor(float64, x.shape, x.values) for x in (m, a))
    works: dict[str, tuple[Work, Work]] = {
        "add": (lambda: arithmetic.add(a, b), lambda: ta + tb),
        "multiply": (lambda: arithmetic.multiply(a, b), lambda: ta * tb),
        "divide": (lambda: arithmetic.divide(a, b), lambda: ta / tb),
        "sqrt": (lambda: arithmetic.square_root(a), ta.sqrt),
        "exp": (lambda: exponentials.exp(a), ta.exp),
        "log": (lambda: exponentials.log(a), ta.log),
        "power": (lambda: arithmetic.power(a, 1.7), lambda: ta**1.7),
        "digamma": (lambda: special.digamma(a), ta.digamma),
        "sum of all": (lambda: sum_over(a, [0, 1]), ta.sum),
        "sum of all for float64": (lambda: sum_over(wide_a, [0, 1]), ta.sum),
        "sums of rows": (lambda: sum_over(a, [1]), lambda: ta.sum(1)),
        "sums of columns": (lambda: sum_over(a, [0]), lambda: ta.sum(0)),
        "maxima of rows": (lambda: extreme_of_rows(a, 1.0), lambda: ta.amax(1)),
        "matrix product": (lambda: matrix_product(m, m), lambda: tm @ tm),
    }
    for p in (2, 1, 3) if n == SIDES[0] else (2, 1):
        works[f"cdist, p={p}"] = (
            lambda p=p: cdist(rows, rows, p, DIRECT),
            lambda p=p: torch.cdist(trows, trows, p, DIRECT),
        )
    if n == SIDES[0]:
        works["matrix product for float64"] = lambda: matrix_product(wide, wide), lambda: tm @ tm
    return works


def print_kernels() -> None:
    for side in SIDES:
        print(f"\n| n = {side} | ms | PyTorch's float64, ms | times as long |\n|---|---|---|---|")
        for name, works in kernels(side).items():
            ours, theirs = best(*works)
            print(f"| {name} | {ours * 1e3:.2f} | {theirs * 1e3:.2f} | {ours / theirs:.1f} |")


def print_judging() -> None:
    print("\n| judging | M elements/s | `assert_close` | times as fast |\n|---|---|---|---|")
    for size in (side**2 for side in SIDES):
        for name in ("float32", "float16", "bfloat16"):
            got = torch.randn(size, device=DEVICE).to(getattr(torch, name))
            wanted, values = got.clone(), placed(got.double().cpu().numpy())
            expected = Tensor(DTYPES[name], (size,), values, abs(values) * 1e-6)
            result = Array(name, (size,), placed(got.view(torch.uint8).cpu().numpy()))
            ours, theirs = best(
                lambda r=result, e=expected: outside(r, e, signed_zeros=True).any(),
                lambda g=got, w=wanted: torch.testing.assert_close(g, w),
            )
            rates = f"{size / ours / 1e6:,.0f} | {size / theirs / 1e6:,.0f}"
            print(f"| {size:,} {name} | {rates} | {theirs / ours:.1f} |")


def print_special_functions() -> None:
    print("\n| one core | ns an element | SciPy |\n|---|---|---|")
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for low, high in ((-10, 10), (0, 10), (10, 1e4)):
        values = random.uniform(low, high, 2**18)
        x = Tensor(float32, values.shape, values)
        for name, works in {
            "digamma": (lambda x=x: special.digamma(x), lambda v=values: scipy.special.psi(v)),
            "trigamma": (
                lambda x=x: special.trigamma(x),
                lambda v=values: scipy.special.zeta(2, v),
            ),
        }.items():
            ours, theirs = (seconds / len(values) * 1e9 for seconds in best(*works))
            print(f"| {name} from {low:g} to {high:g} | {ours:.1f} | {theirs:.1f} |")


if __name__ == "__main__":
    keep_freed_memory()
    current.set(Context(STRICT))
    with on(DEVICE):
        print_kernels()
        print_judging()
    print_special_functions()
