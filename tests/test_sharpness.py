"""A bound that is too wide looks like a pass, so each op's bounds are shown to be narrow."""

import numpy as np
import pytest
from decisive import LONG, SHORT, measure, ordinary_cases
from helpers import FOUNDING_OPERATORS, array
from opparity.cases.catalogue import OPS
from opparity.harness.judge import Judge
from opparity.harness.oracle import GRADIENTS, OUTPUTS
from opparity.harness.planning import plan_case
from opparity.protocol.calls import Outcome
from opparity.protocol.dtypes import FLOATS
from opparity.reference_impls.tensor import bounds_of
from opparity.reports.model import SEVERITIES

CELLS = [
    (op, dtype) for op in map(OPS.get, FOUNDING_OPERATORS) for dtype in op.dtypes if dtype.inexact
]
DAMAGE = {"zeroed": lambda x: x * 0, "NaN": lambda x: x * np.nan, "scaled": lambda x: x * 1.1}


@pytest.mark.parametrize("sizes", [SHORT, LONG], ids=["short", "long"])
def test_ordinary_elements_are_decisive(sizes):
    shares = {}
    for op in map(OPS.get, FOUNDING_OPERATORS):
        for dtype in FLOATS:
            elements, _, decisive = measure(op, dtype, sizes).sum(0)
            shares[op.name, dtype.name] = decisive / elements
    assert np.mean(list(shares.values())) >= 0.95
    assert {cell: share for cell, share in shares.items() if share < 0.35} == {}


def outcome_of(plan, subject=None, damage=None):
    """What a backend would give that rounds the reference's values, and maybe damages some."""

    def results(of):
        change = damage if of == subject else lambda x: x
        expected = plan.oracle.expected(of)
        return tuple(array(change(y.values).reshape(y.shape), y.dtype.name) for y in expected)

    views = (plan.case.op.returns_views,) * len(plan.oracle.strict.outputs)
    return Outcome(results(OUTPUTS), plan.oracle.strict.is_sequence, views, results(GRADIENTS))


def has_something_to_damage(results):
    return any(
        ((abs(y.values) > 1e-4) & (abs(y.values) < y.dtype.max) & (bounds_of(y) < np.inf)).any()
        for y in results
    )


@pytest.mark.parametrize(("op", "dtype"), CELLS, ids=lambda value: value.name)
def test_damaged_results_are_errors(op, dtype):
    plans = [
        plan for plan in map(plan_case, ordinary_cases(op, dtype, SHORT + LONG, 120)) if plan.oracle
    ]

    def faults(plan, *damage):
        return (
            Judge(plan.case.op, plan.oracle)
            .verdict(plan.checks[0], outcome_of(plan, *damage))
            .faults
        )

    assert not any(map(faults, plans))
    for subject in (OUTPUTS, GRADIENTS):
        telling = [plan for plan in plans if has_something_to_damage(plan.oracle.expected(subject))]
        for name, damage in DAMAGE.items():
            found = [faults(plan, subject, damage) for plan in telling]
            assert np.mean([bool(each) for each in found]) >= 0.95, (subject, name)
            errors = [any(SEVERITIES[fault.kind] == "error" for fault in each) for each in found]
            # 10% is within what rounding at every step does to some cancelling bfloat16 sums.
            least = 0.5 if name == "scaled" and dtype.name == "bfloat16" else 0.8
            assert np.mean(errors) >= least, (subject, name)
