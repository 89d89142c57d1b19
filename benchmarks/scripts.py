"""Are a run's findings the framework's own? `python benchmarks/scripts.py RUN [COUNT]`.

Runs the scripts of errors and warnings, drawn at random, under the run's interpreter; each must
exit 1. Then replays the same calls on PyTorch, in eager mode: one that is still there is PyTorch's
fault too, or the reference's.
"""

from __future__ import annotations

import random
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from opparity.harness.backend import WorkerBackend
from opparity.harness.execution import Executor
from opparity.harness.replay import replay
from opparity.harness.settings import Settings
from opparity.reports.store import RunFolder


def main(path: Path, count: int) -> None:
    run = RunFolder.open(path).load()
    stored = {f.cause: (cell, f) for cell in run.cells for f in cell.findings if f.example}
    causes = sorted(name for name, (_, finding) in stored.items() if finding.severity != "gap")
    chosen = [stored[name] for name in random.Random(0).sample(causes, min(count, len(causes)))]
    shown = 0
    for _, finding in chosen:
        command = [run.python or sys.executable, path / finding.repro]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        said = (result.stdout.strip() or result.stderr.strip()).rpartition("\n")[2]
        shown += result.returncode == 1
        print(f"exit {result.returncode} {finding.id}\n  found: {finding.message[:150]}")
        print(f"  script: {said[:150]!a}", flush=True)
    for _, finding in chosen:
        assert finding.example
        finding.example.pop("unknown_axes", None)
    with closing(WorkerBackend(Settings("torch"))) as backend:
        shared = [r for r in replay(run, chosen, Executor(backend, run.timeout)) if r.problem]
    for finding, problem in shared:
        print(f"in PyTorch too: {finding.id}: {problem[:150]}")
    print(f"{shown} of {len(chosen)} scripts exit 1; PyTorch passes {len(chosen) - len(shared)}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 20)
