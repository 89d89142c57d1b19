"""Elementwise ops of two or more operands."""

import math

import pytest
import torch
from torch.func import jvp

from torch_faults import fault
from torch_faults.helpers import dies, gradient, needs_vectors


def traps(call):
    return dies(f"low, unit = tensor([[-2**31], [-1]], dtype=int32); {call}")


@fault("div floor_divide remainder fmod __rmod__", "crash")
def test_the_lowest_integer_over_minus_one_kills_the_process():
    """The processor traps on the lowest int32 or int64 over -1, and nothing guards against it."""
    assert traps("torch.div(low, unit, rounding_mode='trunc')")


@fault("gcd lcm", "crash")
def test_euclid_kills_the_process_at_the_lowest_integer():
    """The lowest integer stays negative, so Euclid's algorithm can come to divide it by -1."""
    assert traps("torch.lcm(low, ~low)")


@fault("gcd", "value")
def test_gcd_is_negative_beside_the_lowest_integer():
    """The lowest integer stays negative, and so may the divisor."""
    assert torch.gcd(torch.tensor([15]), torch.tensor([-(2**63)])) == -math.gcd(15, 2**63)


@needs_vectors
@fault("remainder fmod __rmod__", "value", when=r"not finite")
def test_remainders_are_nan_where_the_quotient_overflows():
    """The vector kernel gives NaN where the quotient overflows, and the scalar one does not."""
    a, b = torch.full((64,), 1e30), torch.full((64,), 1e-30)
    assert torch.fmod(a, b).isnan().all() and torch.fmod(a[0], b[0]).isfinite()


@fault(
    "pow float_power __rpow__",
    "value gradient",
    when=r"not finite: nan\+nanj.*(\[-?0(\.0)?[],]|= -?0\b|False)",
)
def test_complex_zero_to_the_zeroth_is_nan():
    """0 ** 0 is NaN for complex tensors, though 1 for real ones or with a number as exponent."""
    zero = torch.zeros(1, dtype=torch.complex64)
    assert (zero**zero).isnan() and zero**0 == 1


@fault("pow float_power", "gradient", when=r"False")
def test_a_false_exponent_is_not_taken_for_zero():
    """The gradient of x ** False is NaN at 0, where that of x ** 0 is 0."""
    assert gradient(lambda x: x**False, 0.0).isnan() and gradient(lambda x: x**0, 0.0) == 0


@fault("pow float_power __rpow__", "raised", when=r"ivalue tag")
def test_a_bool_base_fails_an_assertion():
    """The derivative of a Python bool's power fails an internal assertion."""
    with pytest.raises(RuntimeError, match="unknown ivalue tag"):
        gradient(lambda x: False**x, 1.5)


@fault("pow float_power __rpow__", "gradient", when=r"second derivative is wrong.*zero")
def test_pow_has_an_asymmetric_hessian_at_a_zero_exponent():
    """At an exponent of 0, one of the two mixed derivatives is 0 instead of 1 / base."""
    hessian = torch.autograd.functional.hessian(torch.pow, (torch.tensor(2.0), torch.tensor(0.0)))
    assert (hessian[0][1], hessian[1][0]) == (0, 0.5)


@fault("pow __rpow__", "gradient", when=r"tangent.*j, not")
def test_a_real_base_loses_the_imaginary_tangent():
    """Beside a complex operand, the tangent from a real one loses its imaginary part."""
    x = torch.tensor([1.5])
    for power in (lambda x: x ** torch.tensor([1 + 1j]), lambda x: (1 + 1j) ** x):
        assert jvp(power, (x,), (x,))[1].imag == 0 != jvp(power, (x + 0j,), (x + 0j,))[1].imag


@fault("pow __rpow__ atan2 logaddexp logaddexp2", "raised", when=r"bool tensor")
def test_backward_formulas_do_not_promote_bools():
    """The backward formula subtracts or negates a bool operand that the forward pass promoted."""
    with pytest.raises(RuntimeError, match="bool tensor"):
        gradient(lambda x: x ** torch.tensor([True]), [1.5])


@fault("pow __rpow__ atan2 addcmul addcdiv lerp", "gradient", when=r"mixed dtypes|= u?int")
def test_backward_formulas_overflow_in_an_operand_of_a_narrow_dtype():
    """The backward formula works on an operand before promoting it, and leaves that range."""
    other = torch.tensor([182], dtype=torch.int16)
    slopes = [gradient(lambda x, b=b: x.atan2(b), [1.5]) for b in (other, other.float())]
    assert slopes[0] < 0 < slopes[1]


@fault("where masked_fill index_fill lerp ldexp", "raised", when=r"isFloatingType")
def test_a_real_operand_is_sent_a_complex_gradient():
    """Beside a complex operand, a real one is sent a complex gradient, which autograd refuses."""
    with pytest.raises(RuntimeError, match="isFloatingType"):
        gradient(lambda x: torch.where(x > 0, x, torch.tensor([1j])), [1.5])


@fault(
    "add sub rsub __radd__ __rsub__ nextafter copysign addcmul addcdiv ldexp",
    "dtype",
    when=r"tangent",
)
def test_a_tangent_is_not_promoted():
    """The tangent keeps its operand's dtype where the result is promoted."""
    x = torch.ones(1)
    y, tangent = jvp(lambda x: 1j - x, (x,), (x,))
    assert y.is_complex() and not tangent.is_complex()


@fault("__rdiv__", "value gradient dtype")
def test_a_reflected_quotient_goes_through_the_reciprocal():
    """It multiplies by the tensor's reciprocal, which is stored in that tensor's own dtype."""
    x = torch.tensor([1e-5], dtype=torch.float16)
    assert (1e-3 / x).isinf() and torch.div(1e-3, x).isfinite()


@fault("addcdiv", "gradient")
def test_addcdiv_squares_its_divisor():
    """The backward formula squares or inverts the divisor alone, and so leaves the range."""
    big = torch.tensor([300.0], dtype=torch.float16)
    assert gradient(lambda x: big.addcdiv(big, x), [300.0], big.dtype) == 0
    assert gradient(lambda x: big + big / x, [300.0], big.dtype) != 0


@fault("addcdiv", "raised", when=r"without overflow")
def test_addcdiv_has_no_backward_for_a_complex_value_over_reals():
    """The backward formula converts `value` to the divisor's dtype, which may not hold it."""
    with pytest.raises(RuntimeError, match="without overflow"):
        gradient(lambda z: z.addcdiv(z, torch.ones(1), value=1j), [1j])


@needs_vectors
@fault("lerp", "value", when=r"complex")
def test_complex_lerp_starts_from_the_far_end():
    """The vector kernel starts from `end` beside a large weight, and so loses `input`."""
    start, end, weight = (torch.full((64,), z) for z in (1 + 1j, 1e9 + 1e9j, 0j))
    weight[::2] = 1.5
    assert start.lerp(end, weight)[1] == 0 and start[1].lerp(end[1], weight[1]) == 1 + 1j


@fault("ldexp", "gradient")
def test_ldexp_has_integer_powers_for_slopes():
    """The slope 2 ** other is computed in other's dtype: as an integer it is cut off, or wraps."""
    assert gradient(lambda x: x.ldexp(torch.tensor([-1])), [1.5]) == 0


@fault("ldexp", "value", when=r"mixed dtypes")
def test_ldexp_takes_the_power_before_promotion():
    """2 ** other is rounded to other's dtype, even if the result has a wider one."""
    y = torch.ones(1).ldexp(torch.tensor([0.5], dtype=torch.float16))
    assert y.dtype is torch.float32 and abs(y - math.sqrt(2)) > 1e-4


@fault("polar", "gradient", when=r"zero")
def test_polar_has_no_slope_at_a_modulus_of_zero():
    """It is linear in `abs`, but the gradient is 0 where that is 0."""
    assert gradient(lambda r: torch.polar(r, torch.zeros(2)).real, [0.0, 1.0]).tolist() == [0, 1]


@fault("sub rsub", "value gradient", when="alpha = -9223372036854775808")
def test_sub_negates_the_lowest_alpha():
    """It adds with -alpha, which wraps for the lowest int64."""
    assert torch.sub(torch.zeros(1), 1.0, alpha=-(2**63)) < 0
