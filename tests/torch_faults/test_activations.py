import math

import pytest
import torch
import torch.nn.functional as F

from torch_faults import fault


def slope(function, x, dtype=torch.float64):
    x = torch.tensor(x, dtype=dtype, requires_grad=True)
    return x, torch.autograd.grad(function(x), x, create_graph=True)[0]


@fault("nn.functional.hardsigmoid", "gradient", when=r"is wrong.*\| float64$")
def test_the_slope_of_hardsigmoid_is_a_float32():
    """In float64, its slope is 1/6 rounded to float32."""
    assert slope(F.hardsigmoid, 0.0)[1].item() == torch.tensor(1 / 6).item() != 1 / 6


@fault("nn.functional.celu", "gradient", when=r"is wrong.*alpha.*\| float64$")
def test_the_gradient_of_celu_rounds_alpha_to_float32():
    """In float64, its gradient uses alpha rounded to float32, unlike its result."""
    assert 1e-9 < abs(slope(lambda x: F.celu(x, 0.3), -0.9)[1].item() - math.exp(-3)) < 1e-7


@fault("nn.functional.gelu", "value", when=r"not finite")
def test_gelu_of_infinity_is_nan_in_a_vector():
    """oneDNN's kernel gives NaN for infinity, where a lone element gives infinity."""
    lone, pair = (F.gelu(torch.full((n,), math.inf)) for n in (1, 2))
    if pair.isinf().all():
        pytest.skip("oneDNN has another kernel for this CPU")
    assert lone.isinf().all() and pair.isnan().all()


@fault("nn.functional.mish", "gradient", when=r"second derivative is not finite")
def test_the_second_derivative_of_mish_overflows():
    """Its second derivative is NaN once exp(x) overflows, where mish is a straight line."""
    x, first = slope(F.mish, 720.0)
    assert first == 1 and torch.autograd.grad(first, x)[0].isnan()


@fault("nn.functional.softsign", "value", when=r"input\W+u?int")
def test_softsign_wraps_at_the_ends_of_an_integer_dtype():
    """It computes 1 + |x| in the input's integer dtype, where that wraps."""
    x = torch.tensor(127, dtype=torch.int8)
    assert F.softsign(x) < 0 < F.softsign(x.float())


@fault("nn.functional.threshold", "value", when=r"threshold\W*-.*\| (u?int\d+ ?)+$")
def test_threshold_converts_a_negative_threshold_to_an_integer_dtype():
    """A negative threshold is cut towards 0 or wraps, so that inputs above it are replaced."""
    assert F.threshold(torch.tensor(0), -0.5, 7) == 7
    assert F.threshold(torch.tensor(3, dtype=torch.uint8), -1, 7) == 7


@fault("nn.functional.softmin", "value raised", when=r"input\W+(bool|u?int)")
def test_softmin_negates_before_it_casts():
    """It is documented to cast first. It negates first, which wraps integers and refuses bools."""
    x = torch.tensor([0, 1], dtype=torch.uint8)
    assert F.softmin(x, 0, dtype=torch.float32)[1] == 1 > 2 * F.softmin(x.float(), 0)[1]
    with pytest.raises(RuntimeError, match="Negation"):
        F.softmin(x.bool(), 0, dtype=torch.float32)
