"""From causes to findings: naming each, and trying its example in the op's other dtypes."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import msgspec

from ..protocol.arrays import named_arrays
from ..protocol.dtypes import DType
from ..reports.model import Finding
from .causes.cause import Cause, identifier
from .causes.diagnosis import SHRINK_SECONDS
from .causes.symptoms import Failure, error_size, printable, widest
from .causes.triggers import code_paths, common, from_words, in_words
from .example import Example, make_example
from .execution import Executor
from .known.stored_calls import LARGEST_STORAGE, stored
from .shrinking.calls import in_dtype, retried
from .trial import remembered_verdict


@dataclass(frozen=True)
class Draft:
    """A finding as far as some batches of its cell have shown it."""

    finding: Finding
    example: Example

    def merged(self, other: Draft) -> Draft:
        a, b = self.finding, other.finding
        best = min(
            self, other, key=lambda d: (d.finding.known, not d.finding.example, d.example.size)
        )
        finding = replace(
            best.finding,
            checks=a.checks + b.checks,
            cases=a.cases + b.cases,
            forms=list(dict.fromkeys(a.forms + b.forms)),
            trigger=in_words(common([from_words(a.trigger), from_words(b.trigger)])),
            spares=[form for form in a.spares if form in b.spares],
            error=widest(a.error, b.error),
        )
        return Draft(finding, best.example)


def drafts_of(
    causes: list[Cause], dtype: DType, executor: Executor
) -> Iterator[tuple[Cause, Draft]]:
    taken: set[str] = set()
    for cause in sorted(causes, key=lambda cause: (not cause.entry, -len(cause.cases))):
        name = next(name for name in _names(cause) if name not in taken)
        taken.add(name)
        yield cause, _draft(cause, name, dtype, executor)


def _names(cause: Cause) -> Iterator[str]:
    """The first depends on as little of the sample as can be, so that other seeds give it too."""
    op, entry, pattern = cause.example.trial.op.name, cause.entry, cause.symptom.pattern
    if entry and (entry.kind, entry.symptom) == (cause.kind, pattern):
        yield entry.id
    is_named_by_message = cause.symptom.kind in ("raised", "accepted", "missing")
    needs = sorted(
        cause.needs if cause.is_predictable and not is_named_by_message else code_paths(cause.needs)
    )
    yield identifier(op, cause.kind, pattern, [] if cause.symptom.is_failed_check else needs)
    for salt in range(100):
        yield identifier(op, cause.kind, pattern, sorted(cause.trigger), salt)


def _draft(cause: Cause, name: str, dtype: DType, executor: Executor) -> Draft:
    failure, trial = cause.example, cause.example.trial
    op, example = trial.op, make_example(failure, cause.note, executor.backend, cause.window)
    own = (op.name, f"{op.name}_", op.module)
    forms = [f.trial.call.form for f in sorted(cause.failures or [failure], key=lambda f: f.case)]
    can_be_stored = (
        cause.is_repeatable and max(trial.elements, trial.result_size) <= LARGEST_STORAGE
    )
    elsewhere = _in_each_dtype(cause, dtype, executor) if can_be_stored else {}
    identity = name.replace(f"{op.name}-", f"{op.name}-{dtype.name}-", 1)
    finding = Finding(
        id=identity,
        cause=name,
        form=trial.call.form.style,
        kind=cause.kind,
        message=printable(example.message),
        repro=f"repro/{identity}.py",
        checks=len(cause.checks),
        forms=list(
            dict.fromkeys(f.style if f.path in own else f"{f.style} {f.path}" for f in forms)
        ),
        call=example.call_text,
        inputs=example.inputs_text,
        evidence=example.evidence,
        cases=len(cause.cases),
        symptom=cause.symptom.pattern,
        trigger=in_words(cause.trigger),
        spares=sorted(cause.spared),
        error=error_size([*cause.failures, failure]),
        elements=trial.elements,
        example=msgspec.to_builtins(stored(trial.call, trial.earlier)) if elsewhere else None,
        example_dtypes=list(elsewhere),
        example_errors={
            name: error.absolute
            for name, other in elsewhere.items()
            if cause.is_steady and (error := other.error) and 0 < error.absolute < math.inf
        },
        known=bool(cause.entry and not cause.grown),
        reason=cause.entry.reason if cause.entry else "",
        grown=cause.grown,
    )
    return Draft(finding, example)


def _in_each_dtype(cause: Cause, dtype: DType, executor: Executor) -> dict[str, Failure]:
    """A rare fault shows in a few dtypes by luck. Its example tells which ones have it."""
    example, found = cause.example, {dtype.name: cause.example}
    has_dtype = any(x.dtype == dtype.name for x in named_arrays(example.trial.call.inputs).values())
    if cause.severity == "warning" or (cause.entry and not cause.grown) or not has_dtype:
        return found
    deadline = time.monotonic() + SHRINK_SECONDS
    for other in example.trial.op.dtypes:
        if other is not dtype and time.monotonic() < deadline:
            trial = retried(example.trial, in_dtype(dtype, other))
            fault = trial and cause.symptom.fault_in(remembered_verdict(trial, executor))
            if trial and fault:
                found[other.name] = Failure(trial, fault)
    return found
