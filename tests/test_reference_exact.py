"""The reference against mpmath and exact arithmetic, within its own float64 bound. No torch."""

import math

import mpmath
import numpy as np
import pytest
from exact import DIGITS, EXACT, to_objects
from helpers import FOUNDING_OPERATORS, array, valid_plans
from opparity.cases.catalogue import OPS
from opparity.protocol.arrays import map_arrays, named_arrays
from opparity.reference_impls.elements import widened
from opparity.reference_impls.evaluation import Evaluation
from opparity.reference_impls.readings import Reading
from opparity.reference_impls.tensor import bounds_of

OWN = Reading("own", slack=1.0)
CELLS = [
    (op.name, dtype.name)
    for op in map(OPS.get, FOUNDING_OPERATORS)
    for dtype in op.dtypes
    if dtype.name in ("float64", "complex128")
    or (dtype.name == "int64" and op.name not in ("digamma", "nn.functional.pairwise_distance"))
]


def plans_for_mpmath(op, dtype, count, max_elements):
    """The generated cases that are finite, in one dtype, and small enough."""
    for plan in valid_plans(op, dtype, count):
        arguments = plan.case.arguments
        arrays = named_arrays(arguments).values()
        floats = [value for value in arguments.values() if isinstance(value, float)]
        if (
            all(np.isfinite(widened(x)).all() for x in arrays)
            and sum(math.prod(x.shape) for x in arrays) <= max_elements
            and ("CTC" in op.upper() or all(x.dtype == dtype for x in arrays))
            and not (dtype == "int64" and floats)
            and not any(map(math.isnan, floats))
        ):
            yield plan


def exact_outputs(op, arguments, objects):
    result = EXACT[op](**map_arrays(lambda x: objects[id(x)], arguments))
    return result if isinstance(result, list) else [np.asarray(result, object)]


def objects_of(arguments):
    return {id(x): to_objects(x) for x in named_arrays(arguments).values()}


@pytest.mark.parametrize(("op", "dtype"), CELLS)
def test_values(op, dtype):
    compared = 0
    for plan in plans_for_mpmath(op, dtype, 150, 200 if op == "digamma" else 1200):
        arguments = plan.case.arguments
        outputs = Evaluation(OPS[op].signature, arguments, reading=OWN).outputs
        wide = (
            plan.case.draw.kind in ("extreme scale", "mixed scales")
            or "special" in plan.case.draw.kind
        )
        with mpmath.workdps(DIGITS if wide else 60):
            truths = exact_outputs(op, arguments, objects_of(arguments))
            for output, truth in zip(outputs, truths, strict=True):
                assert output.shape == truth.shape, arguments
                for value, bound, true in zip(
                    output.values.tolist(), bounds_of(output), truth.flat, strict=True
                ):
                    if bound == math.inf or (op == "digamma" and math.isinf(value)):
                        continue
                    compared += 1
                    both_nan = value != value and mpmath.isnan(true)
                    assert both_nan or value == true or abs(true - value) <= bound, arguments
    assert compared > 50


@pytest.mark.parametrize(("op", "dtype"), [cell for cell in CELLS if cell[1] != "int64"])
def test_gradients_against_differences(op, dtype):
    compared = 0
    for plan in plans_for_mpmath(op, dtype, 200, 40):
        if (
            plan.case.draw.kind in ("extreme scale", "mixed scales")
            or "special" in plan.case.draw.kind
        ):
            continue
        call = plan.checks[0].call
        masks = widened(call.arguments["input"]) if "masked" in plan.case.draw.triggers else []
        if "range edges" in plan.case.draw.triggers or call.arguments.get("dtype"):
            continue
        if not np.abs([call.arguments.get("value") or 0, *masks]).max() < 1e20:
            continue  # Such a fill would swamp the differences.
        # For CTC, the second legal answer is the true gradient.
        evaluation = Evaluation(call.signature, call.arguments, call.differentiate, OWN, True)
        with mpmath.workdps(120):
            objects = objects_of(call.arguments)
            for x, gradient in zip(
                call.differentiate, evaluation.gradients(call.upstream), strict=True
            ):
                for k, bound in enumerate(bounds_of(gradient)):
                    slope = slope_at(op, call, objects, objects[id(x)], k, dtype == "complex128")
                    if slope is not None and bound != math.inf:
                        compared += 1
                        assert abs(slope - gradient.values[k].item()) <= bound + 1e-30, call
    assert compared > 100


def slope_at(op, call, objects, x, k, is_complex):
    """The slope of the outputs, weighted by the upstream gradients, or None at a kink."""

    def loss(step):
        centre = x.flat[k]
        x.flat[k] = centre + step
        outputs = [y.copy() for y in exact_outputs(op, call.arguments, objects)]
        x.flat[k] = centre
        weighted = zip(outputs, call.upstream, strict=True)
        return sum(
            mpmath.fdot(y.flat, to_objects(g).flat, conjugate=True).real for y, g in weighted
        )

    h, here, slope = mpmath.mpf(10) ** -50, loss(0), 0
    for direction in (1, 1j) if is_complex else (1,):
        right, left = (loss(h * direction) - here) / h, (here - loss(-h * direction)) / h
        if not abs(right - left) <= 1e-20 * abs(right) + 1e-30:
            return None
        slope += direction * (right + left) / 2
    return slope


def test_digamma_and_its_gradient_over_the_whole_line():
    random = np.random.RandomState(0)
    sizes = 10.0 ** random.uniform(-20, 15, 400)
    near_poles = -random.randint(1, 50, 300) + random.choice([-1, 1], 300) * 2.0 ** -random.uniform(
        1, 40, 300
    )
    points = np.concatenate([sizes, -sizes, near_poles, random.uniform(-30, 30, 900), [-100000.25]])
    points = points[(points > 0) | (points != np.rint(points))]
    x = array(points, "float64")
    evaluation = Evaluation(OPS["digamma"].signature, {"input": x}, [x], OWN)
    [y], [slope] = (
        evaluation.outputs,
        evaluation.gradients([array(np.ones_like(points), "float64")]),
    )
    with mpmath.workdps(50):
        for k, point in enumerate(map(mpmath.mpf, points)):
            assert abs(mpmath.digamma(point) - y.values[k]) <= y.bounds[k] < math.inf
            trigamma = mpmath.psi(1, point if point > 0 else 1 - point)
            if point < 0:
                trigamma = (mpmath.pi / mpmath.sinpi(point)) ** 2 - trigamma
            assert abs(trigamma - slope.values[k]) <= slope.bounds[k] < math.inf


def test_both_ctc_gradients_agree_through_log_softmax():
    logits = np.random.RandomState(0).standard_normal((7, 2, 4))
    log_probs = logits - np.log(np.exp(logits).sum(-1, keepdims=True))
    x = array(log_probs, "float64")
    arguments = {
        "log_probs": x,
        "targets": array([[1, 1, 3], [2, 3, 0]], "int64"),
        "input_lengths": [7, 5],
        "target_lengths": [3, 2],
    }

    def through_log_softmax(alternative):
        evaluation = Evaluation(OPS["nn.CTCLoss"].signature, arguments, [x], OWN, alternative)
        gradient = evaluation.gradients([array(0.7, "float64")])[0].values.reshape(logits.shape)
        return gradient, gradient - np.exp(log_probs) * gradient.sum(-1, keepdims=True)

    (first, first_through), (second, second_through) = map(through_log_softmax, (False, True))
    assert np.abs(first - second).max() > 0.01
    assert np.abs(first_through - second_through).max() < 1e-14
