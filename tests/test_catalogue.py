"""What every op is held to. No test here knows any op. `OPS=a,b pytest ...` chooses some."""

import math
from collections import Counter
from functools import lru_cache

import numpy as np
import pytest
from helpers import CHOSEN, array, plans_of
from opparity.cases.case import make_case, seeded_choices
from opparity.cases.catalogue import FAMILIES, OPS
from opparity.cases.draw import Draw
from opparity.harness.judge import Judge
from opparity.harness.known.stored_calls import restored, stored
from opparity.harness.oracle import OUTPUTS, gradients_of
from opparity.harness.planning import derivatives_of, plan_case
from opparity.protocol.arrays import map_arrays, named_arrays
from opparity.protocol.calls import Outcome
from opparity.protocol.dialect import NO_LIMITS
from opparity.protocol.dtypes import bfloat16, complex64, complex128, float64
from opparity.reference_impls.elements import widened
from opparity.reference_impls.evaluation import Evaluation
from opparity.reference_impls.ops import REFERENCES
from opparity.reference_impls.rules import Refusal, Unspecified
from opparity.reference_impls.tensor import bounds_of
from opparity.reports.model import SEVERITIES

DAMAGE = {"zeroed": lambda x: x * 0, "scaled": lambda x: x * 1.25}


@pytest.fixture(scope="module", params=CHOSEN, ids=lambda op: op.name)
def op(request):
    return request.param


@lru_cache(maxsize=1)
def default_plans(op):
    return list(plans_of(op, op.main_dtype, op.default_cases))


def ordinary_plans(op, dtype, count, size="small"):
    """Valid, with operands of one dtype."""
    for index in range(count):
        choices = seeded_choices(op, dtype, 1, index, NO_LIMITS)
        try:
            plan = plan_case(make_case(op, dtype, choices, size=size, kind="ordinary"))
        except Unspecified:
            continue
        if plan.oracle and all(
            x.dtype == dtype.name for x in op.differentiable(plan.case.arguments)
        ):
            yield plan


def test_each_op_is_declared_once_under_names_of_its_own():
    declared = [op for family in FAMILIES.values() for op in family]
    assert sorted(op.name for op in declared) == sorted(REFERENCES)
    functions = Counter(name for op in declared for name in (op.name, *op.aliases))
    assert [name for name, count in functions.items() if count > 1] == []
    assert all({*op.indices, *op.constants, *op.updates} <= {*op.parameters} for op in OPS.values())


def test_a_default_run_meets_every_form_and_argument(op):
    valid = [plan for plan in default_plans(op) if plan.oracle]
    assert {check.call.form for plan in valid for check in plan.checks} >= set(op.forms)
    given = [op.signature.defaults | plan.case.arguments for plan in default_plans(op)]
    for name, default in op.signature.defaults.items():
        is_fixed = op.words.get(name) == (default,)
        assert is_fixed or any(repr(arguments[name]) != repr(default) for arguments in given), name
    for name, words in op.words.items():
        assert {arguments[name] for arguments in given} >= set(words), name


def test_a_default_run_meets_sizes_layouts_and_special_values(op):
    valid = [plan for plan in default_plans(op) if plan.oracle]
    tensors = [x for plan in valid for x in named_arrays(plan.case.arguments).values()]
    results = [y for plan in valid for y in plan.oracle.strict.outputs]
    if any(x.shape for x in tensors + results):
        assert max(math.prod(x.shape) for x in tensors + results) >= 1000
    if any(x.shape for x in tensors):
        assert len({x.layout.name for x in tensors if x.layout}) >= 3
    operands = [x for plan in default_plans(op) for x in op.differentiable(plan.case.arguments)]
    if operands and op.main_dtype.inexact:
        assert not all(np.isfinite(widened(x)).all() for x in operands)


def test_cases_are_repeatable_and_can_be_stored(op):
    again = plans_of(op, op.main_dtype, 8)
    for plan, twin in zip(default_plans(op), again, strict=False):
        assert repr(plan.calls) == repr(twin.calls)
        if plan.case.draw.size == "small":
            record = stored(plan.checks[-1].call)
            assert stored(restored(op, record).call) == record


def test_valid_cases_are_valid_and_each_mistake_is_refused(op):
    meant = [plan for plan in default_plans(op) if plan.case.draw.size != "invalid"]
    assert np.mean([bool(plan.oracle) for plan in meant]) >= 0.85
    for position, mistake in enumerate(op.mistakes):
        assert any(is_refused(op, mistake, index) for index in range(8)), position


def is_refused(op, mistake, index):
    dtype = op.main_dtype
    draw = Draw(seeded_choices(op, dtype, 2, index, NO_LIMITS), dtype, size="invalid")
    draw.generate = op.generate
    try:
        Evaluation(op.signature, mistake(draw))
    except (Refusal, Unspecified) as error:
        return isinstance(error, Refusal)
    return False


@pytest.mark.parametrize("dtype", [float64, complex128], ids=repr)
def test_derivatives_agree_with_differences(op, dtype):
    if dtype not in op.dtypes or not derivatives_of(op, dtype):
        return
    calls = [plan.checks[0].call for plan in ordinary_plans(op, dtype, 14)]
    calls = [call for call in calls if call.upstream]
    calls = [call for call in calls if {x.dtype for x in call.upstream}.isdisjoint(NARROW)]
    calls = [
        call for call in calls if all((abs(widened(x)) < 1e4).all() for x in call.differentiate)
    ]
    verdicts = [verdict for call in calls for verdict in slopes_agree(op, call)]
    assert all(agrees for agrees, _ in verdicts), [what for agrees, what in verdicts if not agrees]
    assert verdicts or not calls


NARROW = ("float16", "bfloat16", "float32", "complex64")


def slopes_agree(op, call):
    """Along one random direction. Nothing comes of a kink, where two step sizes disagree."""
    random, inputs = np.random.default_rng(0), call.differentiate
    start = Evaluation(op.signature, call.arguments, inputs)
    if {"second", "forward"} <= set(start.context.lacking):
        return  # PyTorch defines this gradient, which is not the derivative.

    def like(x):
        """Zeros may be a structure, as in a triangle. So is symmetry, if tangents are lacking."""
        values, parts = widened(x).reshape(x.shape), random.normal(size=(2, *x.shape))
        v = parts[0] * (values.real != 0) + 1j * parts[1] * (values.imag != 0)
        is_square = len(x.shape) > 1 and x.shape[-1] == x.shape[-2]
        if is_square and "forward" in start.context.lacking:
            v = v + v.swapaxes(-1, -2).conj()
        return array(v if "complex" in x.dtype else v.real, x.dtype)

    directions, others = list(map(like, inputs)), list(map(like, inputs))
    # Outputs on the side, such as running statistics, pass no gradient on.
    upstream = [
        g if y.serial or k == 0 else g._replace(data=bytes(len(g.data)))
        for k, (g, y) in enumerate(zip(call.upstream, start.outputs, strict=True))
    ]
    call = call._replace(upstream=tuple(upstream))
    seeds = [g for g in call.upstream if "float" in g.dtype or "complex" in g.dtype]

    def evaluated(step):
        moved = {
            id(x): array((widened(x) + step * widened(v)).reshape(x.shape), x.dtype)
            for x, v in zip(inputs, directions, strict=True)
        }
        arguments = map_arrays(lambda x: moved.get(id(x), x), call.arguments)
        # For CTC, the second legal answer is the true gradient.
        return Evaluation(op.signature, arguments, list(moved.values()), takes_alternative=True)

    def weighted(results, weights):
        pairs = list(zip(results, weights, strict=False))
        total = sum(np.vdot(widened(w), y.values).real for y, w in pairs)
        return total, sum(abs(widened(w)) @ bounds_of(y) for y, w in pairs)

    def of_outputs(evaluation):
        return weighted([y for y in evaluation.outputs if y.dtype.inexact], seeds)

    def of_gradients(evaluation):
        return weighted(evaluation.gradients(call.upstream), others)

    try:
        here, *around = (evaluated(step) for step in (0.0, 1e-6, -1e-6, 3e-7))
    except (Refusal, Unspecified):
        return
    claims = [
        ("first", of_outputs, weighted(here.gradients(call.upstream), directions)),
        ("forward", of_outputs, weighted(here.gradients(directions, "forward"), seeds)),
    ]
    if op.derivatives > 1:
        second = here.gradients([*call.upstream, *others], "second")
        claims.append(("second", of_gradients, weighted(second, directions)))
    for name, measure, (slope, bound) in claims:
        (centre, noise), (up, _), (down, _), (near, _) = map(measure, [here, *around])
        central, room = (up - down) / 2e-6, bound + noise * 1e7 + 1e-9 * abs(centre) + 1e-7
        is_smooth = abs((near - centre) / 3e-7 - central) <= 1e-3 * abs(central) + room
        # Beside a pole, or a singular matrix, the step is far too long.
        is_measured = abs(slope) + abs(central) < 1e6 and noise * 1e7 < 0.1 * (abs(central) + 1)
        if is_smooth and is_measured and np.isfinite(room) and name not in here.context.lacking:
            yield abs(slope - central) <= 1e-3 * abs(central) + room, (name, slope, central, call)


def test_bounds_pass_right_results_and_fail_damaged_ones(op):
    caught = Counter()
    for dtype in dict.fromkeys([op.main_dtype, *{bfloat16, complex64}.intersection(op.dtypes)]):
        plans = [*ordinary_plans(op, dtype, 8), *ordinary_plans(op, dtype, 4, "medium")]
        for plan in plans:
            further = [c for c in plan.checks if c.call.derivative != "first"]
            for check in (plan.checks[0], *further):
                assert not errors_of(plan, check), check.call
                subjects = [OUTPUTS] * (check is plan.checks[0])
                for subject in subjects + [gradients_of(check.call)] * bool(check.call.upstream):
                    if any(map(can_be_damaged, plan.oracle.expected(subject))):
                        for damage in DAMAGE.values():
                            is_caught = bool(errors_of(plan, check, subject, damage))
                            caught[dtype.is_half, subject.gradients, is_caught] += 1
    for is_half, backward, _ in list(caught):
        hits, misses = (caught[is_half, backward, is_caught] for is_caught in (True, False))
        assert hits >= (0.6 if is_half else 0.85) * (hits + misses), (is_half, backward, caught)


def can_be_damaged(y):
    sizes = abs(y.values * 1.0)
    is_known = bounds_of(y) < np.inf
    return (is_known & (sizes > (1e-3 if y.dtype.inexact else 3)) & (sizes < y.dtype.max)).any()


def errors_of(plan, check, subject=None, damage=None):
    """Of a backend that rounds the reference's values, and maybe damages some."""

    def results(of):
        change = damage if of == subject else lambda x: x
        expected = plan.oracle.expected(of)
        return tuple(array(change(y.values).reshape(y.shape), y.dtype.name) for y in expected)

    call, outputs = check.call, results(OUTPUTS)
    gradients = results(gradients_of(call)) if call.upstream else None
    outcome = Outcome(outputs, plan.oracle.strict.is_sequence, (None,) * len(outputs), gradients)
    faults = Judge(plan.case.op, plan.oracle).verdict(check, outcome).faults
    return [fault for fault in faults if SEVERITIES[fault.kind] == "error"]
