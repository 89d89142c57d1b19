"""The generators: valid by construction, repeatable, and reaching every trigger in every op."""

import math
from collections import Counter

import numpy as np
import pytest
from helpers import FOUNDING, valid_plans
from hypothesis import given, settings
from hypothesis import strategies as st
from opparity.cases.case import make_case, seeded_case
from opparity.cases.catalogue import OPS
from opparity.cases.choices import SeededChoices
from opparity.cases.draw import Draw
from opparity.cases.values import MAKERS
from opparity.harness.planning import plan_case
from opparity.harness.strategies import DrawnChoices
from opparity.protocol.arrays import named_arrays
from opparity.protocol.dtypes import DTYPES, float32
from opparity.reference_impls.elements import widened
from opparity.reference_impls.evaluation import Evaluation
from opparity.reference_impls.rules import SCALAR_OVERFLOW, Refusal

each_op = pytest.mark.parametrize("op", [OPS[name] for name in FOUNDING], ids=FOUNDING)
LAYOUTS = {"transposed", "stepped", "offset", "stride 0", "sliced rows", "mixed"}
SIZES = {"small", "medium", "empty", "wide", "long", "large", "huge"}


def sizes_of(op):
    return SIZES - {"empty"} if op.is_procedure else SIZES


@each_op
def test_the_same_seed_gives_the_same_calls(op):
    def calls(seed):
        return repr([plan_case(seeded_case(op, float32, seed, k)).calls for k in range(12)])

    assert calls(1) == calls(1) != calls(2)


@each_op
def test_a_default_run_meets_every_trigger(op):
    plans = valid_plans(op.name, "float32", 100)
    triggers = set().union(*(plan.case.draw.triggers for plan in plans))
    assert triggers >= sizes_of(op) | LAYOUTS | set(MAKERS) | {"after a similar call"}
    assert {form for plan in plans for form in (c.call.form for c in plan.checks)} >= set(op.forms)
    tensors = [x for plan in plans for x in named_arrays(plan.case.arguments).values()]
    assert any(65537 in x.shape for x in tensors)
    values = np.concatenate([widened(x) for x in tensors if x.dtype == "float32"])
    assert np.isnan(values).any() and np.isinf(values).any()


@each_op
def test_each_mistake_is_refused_and_nothing_else_is(op):
    for dtype in op.dtypes:
        for index in range(100):
            case = seeded_case(op, dtype, 3, index)
            refusal = plan_case(case).checks[0].refusal
            if case.draw.size == "invalid":
                assert refusal, case.arguments
            elif refusal:
                # These two depend on a value or a size that the theme chose.
                assert refusal is SCALAR_OVERFLOW or "no norm of nothing" in refusal.description
    for mistake in op.mistakes:
        draw = Draw(SeededChoices("mistake", 0), float32)
        draw.size, draw.generate = "invalid", op.generate
        with pytest.raises(Refusal):
            Evaluation(op.signature, mistake(draw))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.data(), st.sampled_from([OPS[name] for name in FOUNDING]))
def test_any_stream_of_choices_makes_a_case_whose_layouts_hold_its_values(data, op):
    case = make_case(op, data.draw(st.sampled_from(op.dtypes)), DrawnChoices(data.draw))
    for call in plan_case(case).calls:
        for x in named_arrays(call.arguments | {"upstream": call.upstream}).values():
            assert len(x.data) == math.prod(x.shape) * DTYPES[x.dtype].itemsize
            view = x.layout.view(x.storage(), x.shape) if x.layout else x.storage()
            assert view.tobytes() == x.data


def test_ctc_meets_every_mix_of_index_types():
    mixes = Counter()
    for plan in valid_plans("nn.CTCLoss", "float32", 100):
        names = ("targets", "input_lengths", "target_lengths")
        mixes[tuple(getattr(plan.case.arguments[name], "dtype", "list") for name in names)] += 1
    assert len(mixes) == 10
