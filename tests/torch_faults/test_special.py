import math

import mpmath
import torch
from torch import special

from torch_faults import fault
from torch_faults.helpers import double

POLYGAMMA = "polygamma special.polygamma"
CHEBYSHEV = [f"special.{s}chebyshev_polynomial_{kind}" for s in ("", "shifted_") for kind in "tuvw"]
ORTHOGONAL = (
    "hermite_polynomial_h hermite_polynomial_he laguerre_polynomial_l legendre_polynomial_p"
)


def error(result, exact):
    return abs(result.item() / exact - 1)


@fault("erf", "value", when=r"is wrong.*\| (b?float16 ?)+$")
def test_erf_of_a_small_half_is_zero():
    """In half types it takes erf as 1 less a polynomial, which leaves nothing of a small input."""
    x = torch.full((64,), 1e-9, dtype=torch.bfloat16)
    assert x.erf()[0] == 0 < x.float().erf()[0]


@fault("special.ndtr", "value", when=r"is wrong")
def test_ndtr_loses_its_left_tail():
    """It computes (1 + erf) / 2, which cancels for negative inputs, and is 0 below -8.4."""
    assert special.ndtr(double(-9)) == 0 < special.log_ndtr(double(-9)).exp()


@fault(f"{POLYGAMMA} lgamma mvlgamma", "gradient", when=r"is wrong.*\| float64$")
@fault(POLYGAMMA, "value", when=r"is wrong(?!.*negative).*n\W+1\b.*\| float64$")
def test_trigamma_has_nine_digits():
    """In float64, trigamma has only nine digits."""
    assert 1e-10 < error(torch.polygamma(1, double(1.5)), mpmath.psi(1, 1.5)) < 1e-9


@fault(POLYGAMMA, "value", when=r"is wrong.*n\W+1\b")
def test_trigamma_is_finite_at_its_poles():
    """It takes sin(pi x) of a rounded product, so trigamma is finite at the negative integers."""
    assert torch.polygamma(1, double(-3)).isfinite() and special.zeta(2, double(-3)).isinf()


@fault(f"{POLYGAMMA} special.zeta", "value", when=r"not finite|wrong: 0,")
def test_zeta_is_nan_where_it_vanishes():
    """Where every term of zeta underflows or is 0, it may give NaN, or 0 for a sum that is not."""
    assert special.zeta(double(1.5), 1e308) == 0 < special.zeta(double(1.5), 1e200)
    assert torch.polygamma(2, double(math.inf)).isnan()
    assert special.zeta(double(1e20), 2).isnan() and special.zeta(double(1e4), 2) == 0


@fault("special.zeta igamma igammac xlogy special.xlog1py", "gradient", when=r"mixed dtypes")
@fault("special.zeta igamma igammac", "raised", when=r"backward: .*`-` operator")
def test_gradients_compute_in_the_narrower_operands_dtype():
    """A part of the gradient is computed in an operand's own dtype, not in the promoted one."""
    for function in (special.zeta, torch.igamma):
        a, x = torch.tensor(1.1), double(1.5).requires_grad_()
        narrow, wide = (torch.autograd.grad(function(s, x), x)[0] for s in (a, a.double()))
        assert error(narrow, wide.item()) > 1e-10


@fault("igamma igammac", "value", when=r"is wrong: \d(?!.*e-\d+\],).*float64\(")
def test_igamma_has_nine_digits_for_large_alike_operands():
    """In float64, its asymptotic series for a > 20 and x near a has only nine digits."""
    exact = mpmath.gammainc(25, 0, 25, regularized=True)
    assert 1e-10 < error(torch.igamma(double(25), double(25)), exact) < 1e-8


@fault("igammac", "value", when=r"is wrong.*(below 0\.1|input = \w+\(\[[\d.]+e-)")
def test_igammac_cancels_for_a_small_first_operand():
    """For a small a and x up to 1.1 it rounds 1 + a, and the result loses most of its digits."""
    a, x = torch.tensor(2e-9), torch.tensor(1.001)
    assert error(torch.igammac(a, x), torch.igammac(a.double(), x.double()).item()) > 1


@fault("i0 special.i1 special.modified_bessel_i0 special.modified_bessel_i1", "value", "not finite")
def test_bessel_i_of_infinity_is_nan():
    """It divides exp(x) by sqrt(x), so infinity gives NaN, where large inputs give infinity."""
    for function in (torch.i0, special.i1, special.modified_bessel_i0, special.modified_bessel_i1):
        assert function(double(math.inf)).isnan() and function(double(1e300)).isinf()


@fault("special.i0e", "value gradient", when=r"is wrong.*\| (b?float16 ?)+$")
def test_i0e_sums_its_series_in_a_half_type():
    """In half types its scalar kernel rounds each step of a series, and is several ULPs off."""
    x = torch.full((1,), 0.12, dtype=torch.bfloat16)
    assert error(special.i0e(x)[0], special.i0e(x.float())[0].item()) > 0.015


@fault(" ".join(CHEBYSHEV + [f"special.{name}" for name in ORTHOGONAL.split()]), "value", "NaN|nan")
def test_polynomials_of_nan_are_not_computed():
    """For NaN the recurrence stops before its first step, and an unset variable is returned."""
    x = double([math.nan])
    assert special.legendre_polynomial_p(x, 1).isnan()
    assert not special.legendre_polynomial_p(x, 2).isnan()


@fault(" ".join(CHEBYSHEV), "value", when=r"is wrong")
def test_chebyshev_polynomials_go_wrong_near_the_ends():
    """Near 1 and -1 it divides sines of a rounded angle, or takes the input for the other end."""
    x = torch.tensor(1 - 2.0**-24)
    assert special.shifted_chebyshev_polynomial_w(x, 5) == -1
    assert error(special.shifted_chebyshev_polynomial_w(x.double(), 5), 11) < 1e-5
    assert error(special.chebyshev_polynomial_u(-x, 30), mpmath.chebyu(30, -x.item())) > 1e-4
