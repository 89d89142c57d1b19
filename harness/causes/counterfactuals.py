"""Taking a trigger out of the calls that fail with it. One that still fails has a second cause.

Without this, a bug for NaN would hide behind one for negative values, which most cases have.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...protocol.dtypes import DType
from ..execution import Executor
from ..shrinking import tensors
from ..shrinking.calls import Change, in_form, on_tensors, on_values, retried, without_argument
from ..shrinking.moves import VALUE_CLASSES, without_class, without_signs
from ..shrinking.search import quick_verdict
from .cause import Cause
from .survey import Survey
from .symptoms import Failure
from .traits import ELEMENTS, LENGTH, NOT_FINITE

_ENOUGH = {"crash": 3, "timeout": 3}
"""Failures to find. Any other kind is cheap, and goes on to 12."""


def still_failing(cause: Cause, survey: Survey, executor: Executor) -> list[Failure]:
    found: list[Failure] = []
    by_case = {f.case: f for f in reversed(cause.failures) if not f.source}
    # Each variant may have to be compiled.
    most = executor.backend.limits.shapes
    for case, failure in list(by_case.items())[: most and most // 2]:
        if cause.severity != "error" or len(found) == _ENOUGH.get(cause.kind, 12):
            break
        removals = list(_removals(cause, failure, survey.dtype))
        trial = retried(failure.trial, removals[case % len(removals)]) if removals else None
        if trial is None or not survey.domain(failure).has(trial.call):
            continue
        variant = Failure(trial, failure.fault, case, source=failure.trial.check)
        if not cause.explains(trial.call, survey.traits(variant)):
            survey.variants.append(variant)
            if fault := cause.symptom.fault_in(quick_verdict(trial, cause.symptom, executor)):
                found.append(variant._replace(fault=fault))
    return found


def _removals(cause: Cause, failure: Failure, dtype: DType) -> Iterator[Change]:
    """Each takes one condition of the trigger away, and as little else as it can."""
    call = failure.trial.call
    for name in cause.trigger:
        if name in VALUE_CLASSES:
            yield on_values(None, dtype, without_class(name))
        elif name == NOT_FINITE:
            yield on_values(None, dtype, lambda x, plain: np.where(np.isfinite(x), x, plain))
        elif name == "with a negative value":
            yield on_values(None, dtype, without_signs)
        elif name == "with a whole number":
            yield on_values(
                None, dtype, lambda x, _: np.where(x == np.rint(x), x + 0.25 * (x != 0), x)
            )
        elif name.endswith(("non-contiguous", "a storage offset")):
            yield on_tensors(lambda _, x: x.dense())
        elif name in (ELEMENTS, LENGTH):
            yield on_tensors(lambda _, x: tensors.cut(x, range(len(x.shape)), slice(2)))
        elif name == "with mixed dtypes":
            yield on_tensors(lambda _, x: tensors.converted(x, dtype))
        elif name.startswith(("in the ", "as ")):
            yield in_form(failure.trial.op.forms[0])
        for parameter in call.signature.defaults.keys() & call.arguments.keys():
            if name.startswith((f"with {parameter}=", f"with another {parameter} ")):
                yield without_argument(parameter)
