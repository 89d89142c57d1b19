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
SOME = "clamp*,digamma,*softmax,*dist*,std,var,*stack"
WHOLE = "run torch"
RUNS = (
    f"run torch --ops {SOME}",
    f"run torch --ops {SOME} --jobs 1",
    f"run numpy --ops {SOME}",
    "run torch --ops digamma --dtypes float32",
    "run torch --ops digamma --dtypes float32 --cases 10000",
    "--help",
    WHOLE,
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


def seconds(arguments: str, folder: str, cache: str = "") -> float:
    started = time.perf_counter()
    if start(arguments, folder, cache).wait() > 1:
        sys.exit(f"opparity {arguments} failed")
    return time.perf_counter() - started


def watched(arguments: str, folder: str) -> tuple[float, float]:
    """Seconds, and peak megabytes. Watching takes time, and so is seldom done on the long run."""
    started, process, peak = time.perf_counter(), start(arguments, folder), 0.0
    while process.poll() is None:
        peak = max(peak, resident_megabytes(process.pid))
        time.sleep(1 if arguments == WHOLE else 0.1)
    return time.perf_counter() - started, peak


def row(arguments: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        taken, peak = watched(arguments, folder)
        if arguments != WHOLE:
            taken = statistics.median(seconds(arguments, folder) for _ in range(3))
        if not (stored := Path(folder, "opparity-run/run.json")).exists():
            return f"{taken:.1f} | | | |"
        run = json.loads(stored.read_text())
    counts = f"{run['cases']:,} | {run['checks']:,} | {run['cases'] / taken:,.0f}"
    return f"{taken:.1f} | {counts} | {peak:,.0f}"


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        print(f"With no kernel compiled, the first takes {seconds(RUNS[0], cache, cache):.1f} s.\n")
    print("| `opparity ...` | seconds | cases | checks | cases a second | peak MB |")
    print("|---" * 6 + "|")
    for arguments in RUNS:
        print(f"| `{arguments}` | {row(arguments)} |", flush=True)


if __name__ == "__main__":
    main()
