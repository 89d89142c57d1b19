"""The time of sweeps against PyTorch: `python benchmarks/sweeps.py [DEVICE]`. Linux only."""

from __future__ import annotations

import sys
import tempfile
import time
from contextlib import closing

import numpy as np
from opparity.harness.backend import WorkerBackend
from opparity.harness.execution import Executor
from opparity.harness.known.entries import KnownOfOp
from opparity.harness.settings import Settings
from opparity.harness.sweeping.parts import Route, route_for
from opparity.harness.sweeping.sweep import swept_cell
from opparity.protocol.processes import keep_freed_memory
from speed import resident_megabytes, start

DEVICE = sys.argv[1] if len(sys.argv) > 1 else "cpu"
LONG = ("digamma", "float32"), ("clamp_min", "float16")


def print_cells(cells: list[tuple[str, str]]) -> None:
    """With findings, but with the worker started and the kernels compiled."""
    with closing(WorkerBackend(Settings("torch", DEVICE))) as backend:
        executor = Executor(backend, 20.0)
        route = Route() if DEVICE == "cpu" else route_for(None, executor)
        for op, dtype in cells:
            times = []
            for _ in range(4):
                started = time.perf_counter()
                swept_cell(
                    op, dtype, lambda tasks: (t(executor) for t in tasks), route, KnownOfOp()
                )
                times.append(time.perf_counter() - started)
            print(f"| `{op}` in {dtype}, {route} | {min(times[1:]):.3f} | |", flush=True)


def print_command(op: str, dtype: str) -> None:
    arguments = f"sweep torch --ops {op} --dtypes {dtype} --device {DEVICE}"
    with tempfile.TemporaryDirectory() as folder:
        started, process, peak = time.perf_counter(), start(arguments, folder), 0.0
        while process.poll() is None:
            peak = max(peak, resident_megabytes(process.pid))
            time.sleep(1)
        print(f"| `{arguments}` | {time.perf_counter() - started:.0f} | {peak:,.0f} |", flush=True)


if __name__ == "__main__":
    keep_freed_memory()
    np.seterr(all="ignore")
    print("| sweep | seconds | peak MB |\n|---|---|---|")
    print_cells([("digamma", "float16"), ("digamma", "bfloat16"), *LONG * (DEVICE != "cpu")])
    for cell in LONG:
        print_command(*cell)
