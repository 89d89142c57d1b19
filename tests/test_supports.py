"""Cases stay inside a `supports` declaration, and none is lost to it."""

import numpy as np
import pytest
from helpers import each_operator
from opparity.cases.case import seeded_choices
from opparity.cases.catalogue import OPS
from opparity.harness.declarations import checked_supports
from opparity.harness.planning import Terms, draw_plan
from opparity.protocol.arrays import dense_strides, named_arrays
from opparity.protocol.declarations import overridden
from opparity.protocol.dialect import NO_LIMITS
from opparity.protocol.dtypes import float16


def plans(op, count=100, **supports):
    terms = Terms(scope=op.scope(checked_supports(supports, "supports")))
    streams = (seeded_choices(op, float16, 0, index, NO_LIMITS) for index in range(count))
    return [draw_plan(op, float16, choices, terms) for choices in streams]


def operands(op, call):
    return [x for name, x in named_arrays(call.inputs).items() if name not in op.indices]


def is_dense(x):
    return x.layout is None or x.layout.strides == dense_strides(x.shape)


@each_operator
def test_a_fused_kernels_limits(op):
    made = plans(
        op,
        dtypes=["half"],
        layouts=["contiguous"],
        ranks=[3],
        multiples=[2, 8],
        empty=False,
        broadcasting=False,
        gradient_order=0,
        invalid_calls=False,
    )
    calls = [call for plan in made for call in plan.calls]
    for call in calls:
        assert all(map(is_dense, named_arrays(call.arguments).values())) and not call.upstream
        for x in operands(op, call):
            assert x.dtype == "float16" and len(x.shape) == 3 and all(x.shape)
            assert x.shape[1] % 2 == x.shape[2] % 8 == 0
        if op.core_axes == 0:
            assert len({x.shape for x in operands(op, call)}) == 1
    assert not any(check.refusal for plan in made for check in plan.checks)
    lengths = [max(x.shape) for call in calls for x in operands(op, call)]
    assert min(lengths) == 8 and max(lengths) > 2048 and len(set(lengths)) > 10


@each_operator
def test_a_chip_keeps_its_gradients_mixed_dtypes_and_invalid_calls(op):
    made = plans(op, dtypes=["float16", "float32", "int32"], layouts=["aligned", "permuted"])
    checks = [check for plan in made for check in plan.checks]
    for call in (check.call for check in checks):
        for x in named_arrays(call.arguments | {"upstream": call.upstream}).values():
            assert x.dtype in ("float16", "float32", "int32")
            if x.layout and x.data:
                cells = x.layout.view(np.arange(x.layout.storage_size), x.shape)
                assert sorted(cells.flat) == list(range(cells.size))
    assert any(check.call.upstream for check in checks)
    assert any(x.layout for check in checks for x in named_arrays(check.call.inputs).values())
    assert any(check.refusal for check in checks) or op.name == "digamma" or op.returns_views


@pytest.mark.parametrize(
    ("op", "fixed"),
    [
        ("nn.functional.pad", {"mode": "reflect", "pad": [7, 2, 0, 1]}),
        ("nn.functional.pad", {"value": 2.5}),
        ("nn.CTCLoss", {"blank": 9, "reduction": "sum"}),
        ("std", {"dim": [0, 3], "correction": 0}),
        ("nn.functional.cosine_similarity", {"dim": 2}),
        ("clamp", {"min": 0.0}),
    ],
)
def test_fixed_arguments_leave_as_many_valid_cases(op, fixed):
    made = plans(OPS[op], fixed=fixed)
    assert sum(bool(plan.oracle) for plan in made) >= 87
    for call in (call for plan in made for call in plan.calls):
        given = call.signature.defaults | call.arguments
        assert all(np.array_equal(given[name], value) for name, value in fixed.items())
        assert given.get("unbiased") is None and not named_arrays({"max": given.get("max")})


def test_a_choice_of_values_and_a_type():
    made = plans(OPS["var"], one_of={"correction": [0, 1]}, types={"dim": "scalar"})
    given = [call.signature.defaults | call.arguments for plan in made for call in plan.calls]
    assert {(x["correction"], type(x["dim"])) for x in given} == {(0, int), (1, int)}


def test_invalid_calls_keep_to_the_multiples_too():
    made = plans(OPS["cdist"], ranks=[3], multiples=[8])
    refused = [check for plan in made for check in plan.checks if check.refusal]
    assert len({check.refusal for check in refused}) >= 4
    assert all(x.shape[-1] % 8 == 0 for c in refused for x in operands(OPS["cdist"], c.call))


def test_an_op_and_then_the_user_override_key_by_key():
    adapter = {"gradient_order": 0, "fixed": {"p": 2, "dim": 0}, "ops": {"*dist": {"ranks": [2]}}}
    user = {"one_of": {"p": [1, 2]}, "ops": {"cdist": {"gradient_order": 1}}}
    cdist, std = (OPS[name].scope(overridden(adapter, user)) for name in ("cdist", "std"))
    assert (cdist.gradient_order, cdist.ranks, cdist.options) == (1, [2], {"p": [1, 2]})
    assert (std.gradient_order, std.ranks, std.options) == (0, [], {"dim": [0]})
