"""Keeps the known findings of PyTorch: `python tests/pytorch_known.py RUN_FOLDER...`.

It accepts the runs' errors and gaps, gives each entry its evidence, and lists those that have none.
"""

import re
import sys
from collections import defaultdict
from contextlib import closing, suppress

import numpy as np
from helpers import ROOT
from msgspec.structs import replace
from opparity.cases.catalogue import OPS
from opparity.harness.backend import WorkerBackend
from opparity.harness.causes.symptoms import passes
from opparity.harness.causes.triggers import common, from_words, in_words
from opparity.harness.example import message_of
from opparity.harness.execution import Executor
from opparity.harness.known.accepting import accept
from opparity.harness.known.entries import WorstError, read_known
from opparity.harness.known.examples import Examples
from opparity.harness.known.writing import write_known
from opparity.harness.settings import DEFAULT_TIMEOUT, Settings
from opparity.harness.shrinking.calls import in_form, on_tensors, retried
from opparity.harness.shrinking.tensors import converted
from opparity.harness.trial import verdict_of
from opparity.protocol.dtypes import DTYPES, complex128, float64
from opparity.reports.model import SEVERITIES
from opparity.reports.store import RunFolder
from torch_faults import fault_behind

PATH = ROOT / "known/pytorch-2.13-cpu.toml"
NO_KERNEL = "PyTorch has no CPU kernel or formula for it. Evidence: it says so."
CONTRADICTION = "Evidence: PyTorch gets the example right with dense tensors in double precision."


def failure_of(entry, executor):
    with suppress(ValueError):  # The reference has come to leave that call unspecified.
        return entry.example and Examples(executor).replayed(entry, entry.example.dtype).failure


def text_of(entry, failure):
    """What the `when` of a fault is searched in."""
    example = [entry.example.form, *entry.example.arguments] if entry.example else []
    message = message_of(failure)[0] if failure else ""
    return " | ".join([entry.symptom, message, *entry.trigger, *example, " ".join(entry.dtypes)])


def plainly(call):
    """With the same values: as a function of dense tensors in double precision."""

    def plain(_, x):
        dtype = DTYPES[x.dtype]
        wide = complex128 if dtype.is_complex else float64
        return converted(x.dense(), wide) if dtype.inexact else x.dense()

    return on_tensors(plain)(in_form(OPS[call.signature.op].forms[0])(call))


def contradicts_itself(failure, executor):
    trial = retried(failure.trial._replace(earlier=()), plainly)
    executor.backend.refresh()
    return bool(trial) and passes(verdict_of(trial, executor))


def with_evidence(entry, executor):
    """None if it has none. A reason is worked out anew, as `accept` lets entries inherit them."""
    if SEVERITIES[entry.kind] != "error":
        return replace(entry, reason=NO_KERNEL) if SEVERITIES[entry.kind] == "gap" else entry
    if entry.reason and not entry.example:
        return entry
    failure = None if entry.kind == "timeout" else failure_of(entry, executor)
    text = text_of(entry, failure)
    is_of_the_heap = entry.kind in ("state", "timeout") or (
        entry.kind == "crash" and (not failure or "SIGABRT" in text)
    )
    if entry.example and not (failure or is_of_the_heap):
        return None
    if fault := fault_behind(entry.op, entry.kind, text):
        entry = replace(entry, reason=f"{fault.reason} Evidence: {fault.test}.")
    elif failure and contradicts_itself(failure, executor):
        entry = replace(entry, reason=CONTRADICTION)
    else:
        return None
    # Such an example would pass by chance, and the entry then seem to be fixed.
    if is_of_the_heap or re.search("unset variable|whatever was in memory", entry.reason):
        return replace(entry, example=None)
    if entry.example and entry.worst_error and re.search("memory|misreads", entry.reason):
        # What a stray read gives can be the same twice, and yet be any number the next time.
        example = replace(entry.example, error={})
        return replace(entry, example=example, worst_error=WorstError(relative=1.0))
    return entry


def with_runs(contents, folders):
    """New warnings stay out: they fail no run, and there are a thousand."""
    for folder in folders:
        run, listed = RunFolder.open(folder).load(), {entry.id for entry in contents.finding}
        for cell in run.cells:
            cell.findings = [
                f for f in cell.findings if f.cause in listed or f.severity != "warning"
            ]
        contents = accept(run, contents, "").contents
    return contents


def widened(entries):
    """Of one fault's entries for an op and symptom, the broadest gets what they have in common."""
    groups = defaultdict(list)
    for entry in entries:
        is_named = "Evidence: test_" in entry.reason or entry.reason == NO_KERNEL
        groups[(entry.op, entry.kind, entry.symptom, entry.reason) if is_named else entry.id] += [
            entry
        ]
    for group in groups.values():
        first, *rest = sorted(group, key=lambda entry: (len(entry.trigger), -len(entry.dtypes)))
        yield from rest
        errors = [entry.worst_error.relative for entry in group if entry.worst_error]
        yield (
            first
            if not rest
            else replace(
                first,
                trigger=in_words(common(from_words(entry.trigger) for entry in group)),
                dtypes=[name for name in DTYPES if any(name in entry.dtypes for entry in group)],
                spares=[
                    form for form in first.spares if all(form in entry.spares for entry in rest)
                ],
                worst_error=WorstError(relative=max(errors)) if errors else None,
            )
        )


if __name__ == "__main__":
    np.seterr(all="ignore")
    old = read_known(PATH).contents
    contents, entries = with_runs(old, map(ROOT.joinpath, sys.argv[1:])), []
    before = {entry.id: entry for entry in old.finding}
    with closing(WorkerBackend(Settings("torch"))) as backend:
        executor = Executor(backend, DEFAULT_TIMEOUT)
        for entry in contents.finding:
            if SEVERITIES[entry.kind] == "warning":
                # The tests hold evidence for the example that it has, not for any that a run finds.
                entry = replace(entry, example=before[entry.id].example)
            # A run may have given an entry an example that has no evidence.
            versions = filter(None, (entry, before.get(entry.id)))
            if kept := next(filter(None, (with_evidence(e, executor) for e in versions)), None):
                entries.append(kept)
            else:
                print("left out:", entry.id, re.sub(r"\s+", " ", text_of(entry, None))[:400])
    entries = sorted(widened(entries), key=lambda entry: entry.id)
    write_known(PATH, replace(contents, finding=entries))
