"""In functions of one number, and in making tensors."""

import math

import mpmath
import pytest
import torch

from torch_faults import fault
from torch_faults.helpers import double, needs_vectors


def slope(function, x, order=1):
    y = function(x.requires_grad_())
    for _ in range(order):
        (y,) = torch.autograd.grad(y, x, torch.ones_like(y), create_graph=True)
    return y.item()


@needs_vectors
@fault("cosh sinh", "value gradient", when=r"not finite")
def test_hyperbolic_functions_overflow_early_in_a_long_row():
    """The vector kernel overflows where exp does, although the result is half of that."""
    for function in (torch.cosh, torch.sinh):
        assert function(torch.tensor([89.0])).isfinite().all()
        assert function(torch.full((32,), 89.0)).isinf().any()


@fault("log1p", "value", when=r"not finite.*complex")
def test_log1p_of_a_complex_subnormal_is_nan():
    """It divides by the input's imaginary part, and the reciprocal of a subnormal overflows."""
    assert torch.tensor(5e-324 + 5e-324j, dtype=torch.complex128).log1p().isnan()


@fault("sinc", "gradient", when=r"second derivative is not finite")
def test_the_second_derivative_of_sinc_is_nan_at_zero():
    """The backward formula masks 0 / 0 out of the gradient, but not out of its own gradient."""
    assert float(mpmath.diff(mpmath.sincpi, 0, 2)) == pytest.approx(-3.289868)
    assert math.isnan(slope(torch.sinc, double(0.0), 2))


@fault("sinc", "gradient", when=r"^a gradient is.*(float16|complex)")
def test_the_gradient_of_sinc_is_lost_where_the_square_leaves_the_range():
    """The backward formula divides by the input's square, in the input's dtype."""
    assert slope(torch.sinc, double(192.0)) == pytest.approx(1 / 192)
    assert slope(torch.sinc, torch.tensor(192.0, dtype=torch.float16)) == 0


@fault("logit", "gradient", when=r"second derivative is not finite.*eps")
def test_the_second_derivative_of_a_clamped_logit_is_nan_at_zero_and_one():
    """It is constant there, but the backward formula's masked 1 / 0 reaches its own gradient."""
    assert slope(lambda x: x.logit(0.2), double(0.1), 2) == 0
    assert math.isnan(slope(lambda x: x.logit(0.2), double(0.0), 2))


@fault("frexp", "gradient", when=r"float64")
def test_frexp_scales_a_float64_gradient_in_float32():
    """The power of two is a float32, so the gradient is 0 or infinite beyond that range."""
    assert slope(lambda x: x.frexp()[0], double(1e30)) == 2.0**-100
    assert slope(lambda x: x.frexp()[0], double(1e40)) == 0


@needs_vectors
@fault("neg", "value", when=r"sign of zero.*complex|with a zero.*complex")
def test_complex_negation_drops_the_sign_of_zero_in_a_long_row():
    """The vector kernel subtracts from 0, which puts the result on the other side of a cut."""
    assert torch.ones(1, dtype=torch.complex64).neg().imag.signbit().all()
    assert not torch.ones(32, dtype=torch.complex64).neg().imag.signbit().all()


@fault("full full_like new_full scalar_tensor fill", "accepted", when=r"9\.22337\d*e\+18")
def test_filling_int64_with_two_to_the_63_wraps():
    """The overflow check rounds int64's largest value up to a float64."""
    assert torch.full((2,), 2.0**63, dtype=torch.int64)[0] < 0
    with pytest.raises(RuntimeError):
        torch.full((2,), 2.0**31, dtype=torch.int32)


@fault("fill", "raised", when=r"isFloatingType|complex")
def test_filling_a_complex_tensor_with_a_real_one_has_no_gradient():
    """The backward formula does not take the real part, and fails an internal check."""
    with pytest.raises(RuntimeError, match="isFloatingType"):
        slope(lambda x: torch.fill(torch.ones(2, dtype=torch.complex128), x), double(1.0))


@fault("arange", "shape", when=r"int64")
def test_arange_in_int64_drops_the_fraction_of_its_end():
    """The length is not the documented one, which the other integer dtypes have."""
    assert len(torch.arange(3.5, dtype=torch.int32)) == 4
    assert len(torch.arange(3.5, dtype=torch.int64)) == 3


@fault("arange", "raised", when=r"possible overflow")
def test_arange_overflows_as_it_counts_long_steps():
    """The length is computed in int64 from end - start + step, which may not fit."""
    with pytest.raises(RuntimeError, match="overflow"):
        torch.arange(0, 7 * 2**60 + 1, 2**60)


@fault("linspace", "value", when=r"float16")
def test_linspace_counts_its_steps_in_float16():
    """Past 65,520 steps their count is infinite, so the result has only the two ends."""
    assert torch.linspace(1, 2, 65537, dtype=torch.float16).unique().tolist() == [1, 2]


@fault("logspace", "raised", when=r"without overflow.*steps = 1\b")
def test_logspace_refuses_to_overflow_only_in_one_step():
    """With more steps, it gives an infinity."""
    assert torch.logspace(200, 2, 2)[0] == math.inf
    with pytest.raises(RuntimeError, match="overflow"):
        torch.logspace(200, 2, 1)
