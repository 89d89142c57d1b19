"""Time and memory of whole runs, as users start them: `python benchmarks/speed.py`. Linux only."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMAND = Path(sys.executable).with_name("opparity")
RUNS = (
    "run torch",
    "run torch --jobs 1",
    "run numpy",
    "run torch --ops digamma --dtypes float32",
    "run torch --ops digamma --dtypes float32 --cases 10000",
    "--help",
)


def resident_megabytes(pid: int) -> float:
    """Of a process and all its descendants, with each shared page counted once."""
    try:
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0.0
    own = sum(int(line.split()[1]) for line in rollup.splitlines() if line.startswith("Pss:"))
    return own / 1024 + sum(resident_megabytes(int(child)) for child in children)


def start(arguments: str, folder: str, cache: str = "") -> subprocess.Popen[bytes]:
    environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if cache else {})
    command = [COMMAND, *arguments.split()]
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)


def seconds(arguments: str, folder: str, cache: str) -> float:
    started = time.perf_counter()
    if start(arguments, folder, cache).wait() > 1:
        sys.exit(f"opparity {arguments} failed")
    return time.perf_counter() - started


def peak_megabytes(arguments: str, folder: str, cache: str) -> float:
    """In a run of its own, as watching takes time from it."""
    process, peak = start(arguments, folder, cache), 0.0
    while process.poll() is None:
        peak = max(peak, resident_megabytes(process.pid))
        time.sleep(0.1)
    return peak


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        print(f"First run, compiling the kernels: {seconds(RUNS[0], cache, cache):.1f} s\n")
        print("| `opparity ...` | seconds | cases | checks | cases a second | peak MB |")
        print("|---" * 6 + "|")
        for arguments in RUNS:
            with tempfile.TemporaryDirectory() as folder:
                median = statistics.median(seconds(arguments, folder, cache) for _ in range(3))
                counts = "| | |"
                if (stored := Path(folder, "opparity-run/run.json")).exists():
                    run = json.loads(stored.read_text())
                    peak = peak_megabytes(arguments, folder, cache)
                    counts = f"{run['cases']:,} | {run['checks']:,} | "
                    counts += f"{run['cases'] / median:,.0f} | {peak:,.0f}"
                print(f"| `{arguments}` | {median:.1f} | {counts} |", flush=True)


if __name__ == "__main__":
    main()
