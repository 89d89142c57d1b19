"""The trigger of each fault in PyTorch 2.13, to hold against every failed check one by one.

`python tests/pytorch_faults.py SEED...` counts the failed checks by fault on any seeds.
"""

import math
import sys
from collections import Counter

import numpy as np
from helpers import FOUNDING
from opparity.cases.case import seeded_case
from opparity.cases.catalogue import OPS
from opparity.harness.backend import WorkerBackend
from opparity.harness.execution import Executor
from opparity.harness.judge import Judge
from opparity.harness.planning import plan_case
from opparity.harness.settings import DEFAULT_TIMEOUT, Settings
from opparity.protocol.dtypes import DTYPES
from opparity.reference_impls.elements import widened
from opparity.reports.model import SEVERITIES


def has_norm_below_eps(a):
    operands = np.broadcast_arrays(*(widened(x).reshape(x.shape) for x in (a["x1"], a["x2"])))
    norms = [np.sqrt((np.atleast_1d(x) ** 2.0).sum(a["dim"])) for x in operands]
    return any(((norm > 0) & (norm < a["eps"])).any() for norm in norms)


def has_nine_digits(miss):
    wanted = miss.expected.values[miss.flags]
    return (abs(miss.actual[miss.flags] / wanted - 1) < 1e-7).all()


def fault_of(op, a, fault):
    """The name of the fault whose trigger this failed check has, or None."""
    kind = fault.kind
    if op.startswith("clamp"):
        limits = [a.get("min"), a.get("max")]
        if a["input"].dtype == "uint8" and any(type(x) is int and x < 0 for x in limits):
            return "clamp wraps a negative limit"
        if op == "clamp" and fault.in_backward and "the broadcast shape" in fault.message:
            return "clamp cannot differentiate limits that broadcast"
        if kind == "gradient" and limits[0] is limits[1]:
            return "clamp to one tensor"
    elif op == "digamma" and kind == "gradient" and a["input"].dtype == "float64":
        return "trigamma has nine digits" if has_nine_digits(fault.miss) else None
    elif op == "cdist" and a["p"] == math.inf and "loses a NaN" in fault.message:
        return "cdist drops a NaN"
    elif op == "dist" and kind == "raised" and fault.in_backward:
        if a["p"] == 0 or ("complex" in a["input"].dtype) != ("complex" in a["other"].dtype):
            return "dist cannot be differentiated"
    elif op.endswith("cosine_similarity"):
        if kind == "gradient" and has_norm_below_eps(a):
            return "cosine_similarity below eps"
        if kind == "dtype" and () in (a["x1"].shape, a["x2"].shape):
            return "cosine_similarity promotes a 0-d operand"
    elif "ctc" in op.lower():
        layout = a["targets"].layout
        if layout and len(layout.strides) == 1 and layout.strides != (1,):
            return "ctc_loss with stepped targets"
    elif op.endswith("stack") and kind == "value" and "out" in a:
        is_lone = sum(bool(x.data) for x in a["tensors"]) == 1
        if is_lone and a["out"].layout and 1 in a["out"].shape:
            return "joining one tensor into out"
    return None


def errors_by_fault(seed, dtypes=DTYPES):
    """Counts of failed checks. One with no known trigger is counted under its own description."""
    counts, backend = Counter(), WorkerBackend(Settings("torch"))
    executor = Executor(backend, DEFAULT_TIMEOUT)
    for op in (OPS[name] for name in FOUNDING):
        executor.turn_to(op.name)
        for dtype in (dtype for dtype in op.dtypes if dtype.name in dtypes):
            plans = [plan_case(seeded_case(op, dtype, seed, k)) for k in range(op.default_cases)]
            for plan, outcomes in executor.outcomes(plans):
                judge = Judge(op, plan.oracle)
                for check, outcome in zip(plan.checks, outcomes, strict=False):
                    arguments = op.signature.defaults | check.call.arguments
                    counts.update(
                        fault_of(op.name, arguments, fault)
                        or f"NEW: {op.name} {dtype} {seed}/{plans.index(plan)} {fault.message}"
                        for fault in judge.verdict(check, outcome).faults
                        if SEVERITIES[fault.kind] == "error"
                    )
    backend.close()
    return counts


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        total = sum((errors_by_fault(int(seed)) for seed in sys.argv[1:]), Counter())
    print(*(f"{count:6} {name}" for name, count in total.most_common()), sep="\n")
