"""How well findings are grouped, shrunk and recognised, on the planted bugs.

`python benchmarks/causes.py [seeds | pairs | few-shapes] [NAME...]`, with `tests` on PYTHONPATH.
"""

from __future__ import annotations

import itertools
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from opparity.harness.known.entries import read_known
from opparity.reports.model import Finding, Run
from planted import BUGS
from planted.pairs import can_pair
from trials import Trials, accepted, dtypes_of, failing

OTHER_SEEDS = (11, 12, 13)
PAIRS = 100
PYTORCH = read_known(Path(__file__).parents[1] / "known/pytorch-2.13-cpu.toml")


def findings(run: Run) -> list[Finding]:
    return [finding for cell in run.cells for finding in cell.findings]


def describe(finding: Finding) -> str:
    arguments = str((finding.example or {}).get("arguments"))[:200]
    return f"{finding.kind} x{finding.cases} [{finding.only}] {finding.grown} {arguments}"


def first_sign(trials: Trials, bug: Any) -> tuple[str, Run, list[Finding]]:
    """The first dtype in which the bug shows, that cell's run, and the findings that it adds."""
    for dtype in dtypes_of(bug):
        own = {finding.id for finding in findings(trials.run([], bug.op, [dtype]))}
        run = trials.run([bug], bug.op, [dtype])
        if added := [f for f in findings(run) if f.kind in bug.kinds and f.id not in own]:
            return dtype, run, added
    return dtype, run, []


def seeds(trials: Trials, bugs: list[Any]) -> Counter[str]:
    counts = Counter[str]()
    for bug in bugs:
        dtype, run, added = first_sign(trials, bug)
        print(bug.name, dtype, *map(describe, added), sep="\n    ", flush=True)
        counts["bugs"] += 1
        counts["one finding for each kind"] += len(added) == len({f.kind for f in added}) > 0
        counts["at most 16 elements"] += any(f.elements <= 16 for f in added)
        known = accepted(trials.run([bug], bug.op, [dtype], known=PYTORCH), PYTORCH)
        for seed in (trials.seed, *OTHER_SEEDS):
            other = trials.run([bug], bug.op, [dtype], seed, known)
            for finding in failing(other):
                print(f"  NEW on seed {seed}: {describe(finding)}")
            which = "its seed" if seed == trials.seed else "other seeds"
            counts[f"runs on {which}"] += 1
            counts[f"failed on {which}"] += bool(failing(other))
            gone = set(other.cells[0].gone) & {finding.cause for finding in added}
            counts["wrongly announced as fixed"] += bool(gone)
        ids = {finding.id for finding in findings(trials.run([bug], bug.op, [dtype], seed))}
        counts["same id on another seed"] += any(finding.id in ids for finding in added)
        gone = trials.run([], bug.op, [dtype], seed, known).cells[0].gone
        counts["announced once fixed"] += all(finding.cause in gone for finding in added)
        print(*(f"  NOT ANNOUNCED: {f.id}\n" for f in added if f.cause not in gone), end="")
    return counts


def pairs(trials: Trials, bugs: list[Any]) -> Counter[str]:
    counts = Counter[str]()
    candidates = [pair for pair in itertools.permutations(bugs, 2) if can_pair(*pair)]
    random.Random(0).shuffle(candidates)
    for old, new in candidates:
        dtype = next((d for d in dtypes_of(new) if d in dtypes_of(old)), None)
        if dtype is None or "timeout" in old.kinds + new.kinds or counts["pairs"] == PAIRS:
            continue
        alone = accepted(trials.run([old], old.op, [dtype], known=PYTORCH), PYTORCH)
        for seed in (trials.seed, OTHER_SEEDS[0]):
            if not all(failing(trials.run([b], b.op, [dtype], seed, PYTORCH)) for b in (old, new)):
                break
            both = trials.run([old, new], old.op, [dtype], seed, alone)
            which = "pairs" if seed == trials.seed else "pairs on another seed"
            counts[which] += 1
            counts[f"{which}: second bug fails the run"] += bool(failing(both))
            if not failing(both):
                print(f"MISSED on seed {seed}: {new.name} behind {old.name}", flush=True)
            if seed == trials.seed:
                found = findings(trials.run([old, new], old.op, [dtype]))
                own = {entry.id for entry in PYTORCH.contents.finding if dtype in entry.dtypes}
                added = [f for f in found if f.severity != "warning" and f.cause not in own]
                counts["pairs: two or more findings"] += len(added) > 1
                if len(added) < 2:
                    print(f"ONE FINDING: {old.name}, {new.name}", *map(describe, added), flush=True)
    return counts


def few_shapes(trials: Trials, bugs: list[Any]) -> Counter[str]:
    """With the cases that JAX gets, though PyTorch compiles nothing."""
    whole = trials.backend.describe()
    counts = Counter[str]()
    trials.backend._description = whole._replace(limits=whole.limits._replace(shapes=10))
    for bug in bugs:
        is_caught = bool(trials.first_catch(bug))
        counts.update(["bugs", *["caught"] * is_caught])
        print(*[f"MISSED: {bug.name}\n"] * (not is_caught), end="", flush=True)
    return counts


if __name__ == "__main__":
    measure = {"seeds": seeds, "pairs": pairs, "few-shapes": few_shapes}[sys.argv[1]]
    chosen = [
        bug
        for name, bug in BUGS.items()
        if not sys.argv[2:] or name.startswith(tuple(sys.argv[2:]))
    ]
    with tempfile.TemporaryDirectory() as folder:
        for what, count in measure(Trials(Path(folder)), chosen).items():
            print(f"{count:5} {what}")
