"""Special values, kinks and the right answers to known divergences, written out by hand."""

from math import inf, nan

import ml_dtypes
import numpy as np
import pytest
from helpers import array, evaluate, values_of
from hypothesis import given, settings
from hypothesis import strategies as st
from opparity.cases.catalogue import OPS
from opparity.protocol.dtypes import ALL, DTYPES
from opparity.reference_impls.autodiff import gradients
from opparity.reference_impls.elements import to_tensor
from opparity.reference_impls.evaluation import Evaluation
from opparity.reference_impls.ops import REFERENCES
from opparity.reference_impls.primitives.casts import cast
from opparity.reference_impls.promotion import promote_types, result_type
from opparity.reference_impls.readings import LENIENT, OVERFLOW, STRICT, Context, current
from opparity.reference_impls.rules import Refusal

COSINE, PAD = "nn.functional.cosine_similarity", "nn.functional.pad"


@pytest.fixture
def context():
    token = current.set(Context(STRICT))
    yield
    current.reset(token)


@pytest.mark.parametrize(
    ("op", "arguments", "expected"),
    [
        (COSINE, {"x1": array([2e19, 2e19]), "x2": array([1, 1]), "dim": 0}, 1),
        (COSINE, {"x1": array([[0, 0]], "float16"), "x2": array([1, 1], "float16")}, [0]),
        ("clamp", {"input": array([3], "uint8"), "min": -129}, [3]),
        ("clamp", {"input": array([-128, 127], "int8"), "min": -1000, "max": 1000}, [-128, 127]),
        ("clamp", {"input": array([1, 2]), "min": array([1.5, 0]), "max": array([3, 1])}, [1.5, 1]),
        ("clamp", {"input": array([0, nan, 9]), "min": 5, "max": 2}, [2, nan, 2]),
        ("clamp_min", {"input": array([0, inf]), "min": nan}, [nan, nan]),
        ("cdist", {"x1": array([[512695]] * 26), "x2": array([[512804]])}, [[109]] * 26),
        (
            "cdist",
            {"x1": array(np.ones((2, 0, 3))), "x2": array(np.ones((2, 4, 3)))},
            np.ones((2, 0, 4)),
        ),
        ("cdist", {"x1": array([[nan, 1]]), "x2": array([[0, 0]]), "p": inf}, [[nan]]),
        ("dist", {"input": array([inf, 1]), "other": array([0, 0])}, inf),
        ("std", {"input": array([1e20, -1e20])}, 2**0.5 * 1e20),
        ("var", {"input": array([3])}, nan),
        ("var", {"input": array([1, 2]), "correction": 3}, inf),
        ("var", {"input": array([1, inf])}, nan),
        (
            "digamma",
            {"input": array([0.0, -0.0, -3, inf, -inf, nan])},
            [-inf, inf, nan, inf, nan, nan],
        ),
        ("digamma", {"input": array([0, 1, -1], "int8")}, [-inf, -0.5772156649, nan]),
        (
            PAD,
            {"input": array([[0, 1, 2, 3]]), "pad": (-2, 3), "mode": "reflect"},
            [[2, 3, 2, 1, 0]],
        ),
        (
            PAD,
            {"input": array([[0, 1, 2, 3]]), "pad": (2, -1), "mode": "circular"},
            [[1, 2, 0, 1, 2]],
        ),
    ],
)
def test_value(op, arguments, expected):
    actual = values_of(op, **arguments)
    assert actual.shape == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=1e-7)
    assert (evaluate(op, **arguments).outputs[0].bounds < inf).all()


@pytest.mark.parametrize(
    ("op", "values", "others", "expected"),
    [
        ("digamma", [-10.25], {}, [19.6462]),
        ("digamma", [-100000.25], {}, [2 * np.pi**2]),
        ("clamp", [0, 1, 1.5, 2, 3], {"min": 1, "max": 2}, [0, 1, 1, 1, 0]),
        ("dist", [1, 1], {"other": array([1, 1])}, [0, 0]),
        ("dist", [1, -1, 0], {"other": array(0), "p": inf}, [0.5, -0.5, 0]),
        ("dist", [1, 1, 0], {"other": array(0), "p": 0.5}, [2, 2, 0]),
        ("std", [3, 3, 3], {}, [0, 0, 0]),
    ],
)
def test_gradient(op, values, others, expected):
    x = array(values)
    evaluation = evaluate(op, [x], input=x, **others)
    [gradient] = evaluation.gradients([array(np.ones(evaluation.outputs[0].shape))])
    np.testing.assert_allclose(gradient.values, expected, rtol=1e-4)
    assert (gradient.bounds < inf).all()


def test_a_nan_voids_the_gradient_of_its_own_row_only():
    x = array([[1, nan, 3], [1, 2, 4]])
    [gradient] = evaluate("std", [x], input=x, dim=1).gradients([array([1, 1])])
    assert (gradient.bounds < inf).tolist() == [False] * 3 + [True] * 3


def test_gradients_can_be_differentiated_again(context):
    x = to_tensor(array([1, 2, 4], "float64")).tracked()
    [first] = gradients([REFERENCES["var"](x)], [to_tensor(array(1, "float64"))], [x])
    [second] = gradients([first], [to_tensor(array([1, 0, 0], "float64"))], [x])
    np.testing.assert_allclose(second.values, [2 / 3, -1 / 3, -1 / 3])


@pytest.mark.parametrize(
    ("op", "arguments", "cause"),
    [
        ("nn.ReflectionPad2d", {"input": array(np.ones((1, 2, 3))), "padding": 2}, "not smaller"),
        ("clamp", {"input": array([1])}, "neither min nor max"),
        ("clamp_min", {"input": array([1], "int8"), "min": 128}, "does not fit"),
        ("var", {"input": array([1]), "dim": 1}, "out of range"),
    ],
)
def test_refusal(op, arguments, cause):
    with pytest.raises(Refusal, match=cause):
        evaluate(op, **arguments)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.floats(), st.sampled_from(["float16", "float32"]))
def test_narrowing_rounds_as_ieee_754_does(value, dtype):
    current.set(Context(STRICT))
    narrowed = cast(to_tensor(array([value], "float64")), DTYPES[dtype]).values
    assert repr(narrowed[0]) == repr(np.float64(np.float64(value).astype(dtype)))


def test_rounding_to_bfloat16_breaks_ties_to_even(context):
    ties = (np.arange(0, 0x7F80, dtype=np.uint32) << 16 | 0x8000).view(np.float32)
    expected = ties.astype(ml_dtypes.bfloat16).astype(np.float64)
    assert (cast(to_tensor(array(ties)), DTYPES["bfloat16"]).values == expected).all()


def test_promotion_is_pytorchs():
    torch = pytest.importorskip("torch")
    for a in ALL:
        x = to_tensor(array([1], a.name)), torch.ones(1, dtype=getattr(torch, a.name))
        for scalar in (True, 1, 1.0):
            assert f"torch.{result_type(x[0], scalar)}" == str(torch.result_type(x[1], scalar))
        for b in ALL:
            theirs = torch.ones((), dtype=getattr(torch, b.name))
            assert f"torch.{promote_types(a, b)}" == str(
                torch.promote_types(x[1].dtype, theirs.dtype)
            )
            if (wanted := torch.result_type(x[1], theirs)) != torch.complex32:
                assert f"torch.{result_type(x[0], to_tensor(array(1, b.name)))}" == str(wanted)


def test_equal_scalar_limits_allow_any_share_of_the_gradient():
    x = array([0.0])
    [gradient] = evaluate("clamp", (x,), input=x, min=0, max=0).gradients([array([1.0])])
    assert abs(gradient.values[0] - 1) <= gradient.bounds[0] >= abs(gradient.values[0])


def test_a_half_matrix_product_may_magnify_the_gradient_at_a_zero_distance():
    """It divides by whatever rounding leaves of that distance, and must stay finite."""
    x = array([[14.1, -5.58, 2.15], [10.6, 1.34, 11.4]], "bfloat16")
    arguments = {"x1": x, "x2": x, "compute_mode": "use_mm_for_euclid_dist"}
    evaluation = Evaluation(OPS["cdist"].signature, arguments, [x], LENIENT)
    [gradient] = evaluation.gradients([array(np.eye(2), "bfloat16")])
    assert 10 < gradient.bounds[0] < 1000


@pytest.mark.parametrize(("upstream", "is_free"), [(1e10, True), (1.0, False)])
def test_a_gradient_is_free_only_if_it_overflows_with_a_middle_factor(upstream, is_free):
    x = array([[1e-3]])
    arguments = {"input1": x, "input2": array([[1e-30]]), "weight": array([[[1e30]]])}
    signature = OPS["nn.functional.bilinear"].signature
    evaluation = Evaluation(signature, arguments, [x], OVERFLOW, takes_alternative=True)
    [gradient] = evaluation.gradients([array([[upstream]])])
    assert np.isfinite(gradient.bounds).all() != is_free
