"""Each special function of the reference is within half of its own float64 bound of mpmath's."""

import mpmath as mp
import numpy as np
import pytest
from helpers import array
from opparity.cases.catalogue import OPS
from opparity.reference_impls.evaluation import Evaluation

COUNT = 60


def between(low, high):
    return lambda random: random.uniform(low, high, COUNT)


def decades(low, high):
    return lambda random: 10.0 ** random.uniform(low, high, COUNT)


def whole(low, high):
    return lambda random: random.integers(low, high, COUNT) * 1.0


def below_one(random):
    return 1 - decades(-16, 0)(random)


def inverse_erfc(q):
    return mp.findroot(lambda y: mp.log(mp.erfc(y) / q), mp.sqrt(abs(mp.log(q))))


def zeta(s, q):
    """mpmath's error is absolute, so a small result needs more digits."""
    with mp.workprec(100 + int(s * mp.log(abs(q) + 2, 2))):
        count = max(0, int(mp.ceil(-q)))
        return mp.fsum((q + k) ** -s for k in range(count)) + mp.zeta(s, q + count)


def scaled_bessel(function, order, sign):
    return lambda x: function(order, x) * mp.exp(sign * abs(x))


def chebyshev_v(x, n):
    return mp.chebyu(n, x) - (mp.chebyu(n - 1, x) if n else 0)


NORMAL = [between(-2, 2)], [between(-26, 26)], [decades(-300, 0)]
BESSEL = [between(0, 3)], [between(3, 30)], [decades(-300, 2.8)]
GAMMA = [between(0, 4)], [between(-20, 0)], [decades(-20, 20)]
REGULARISED = (
    [between(0, 3), between(0, 5)],
    [decades(-5, 2), decades(-5, 2.5)],
    [between(900, 1000), between(800, 1200)],
)
DEGREES = [between(-1, 1), whole(0, 40)], [below_one, whole(0, 40)], [between(-9, 9), whole(0, 40)]

FUNCTIONS = {
    "erf": (mp.erf, *NORMAL),
    "erfc": (mp.erfc, *NORMAL),
    "special.erfcx": (lambda x: mp.exp(x * x) * mp.erfc(x), *NORMAL, [decades(1, 6)]),
    "special.ndtr": (mp.ncdf, *NORMAL),
    "special.log_ndtr": (
        lambda x: mp.log1p(-mp.ncdf(-x)) if x > 0 else mp.log(mp.ncdf(x)),
        *NORMAL,
    ),
    "erfinv": (mp.erfinv, [between(-1, 1)], [below_one], [decades(-300, 0)]),
    "special.ndtri": (
        lambda p: -mp.sqrt(2) * inverse_erfc(2 * p),
        [between(0, 0.6)],
        [decades(-323, -1)],
    ),
    "lgamma": (lambda x: mp.loggamma(x).real, *GAMMA),
    "digamma": (mp.digamma, *GAMMA),
    "special.zeta": (
        zeta,
        [between(1, 4), decades(-3, 3)],
        [between(1, 60), between(0, 30)],
        [whole(2, 9), between(-30, 0)],
    ),
    "igamma": (lambda a, x: mp.gammainc(a, 0, x, regularized=True), *REGULARISED),
    "igammac": (lambda a, x: mp.gammainc(a, x, regularized=True), *REGULARISED),
    "i0": (lambda x: mp.besseli(0, x), *BESSEL),
    "special.i1": (lambda x: mp.besseli(1, x), *BESSEL, [between(-30, 0)]),
    "special.i0e": (scaled_bessel(mp.besseli, 0, -1), *BESSEL, [decades(1, 9)]),
    "special.i1e": (scaled_bessel(mp.besseli, 1, -1), *BESSEL, [decades(1, 9)]),
    "special.scaled_modified_bessel_k0": (scaled_bessel(mp.besselk, 0, 1), *BESSEL),
    "special.scaled_modified_bessel_k1": (scaled_bessel(mp.besselk, 1, 1), *BESSEL),
    "special.chebyshev_polynomial_t": (lambda x, n: mp.chebyt(n, x), *DEGREES),
    "special.shifted_chebyshev_polynomial_v": (lambda x, n: chebyshev_v(2 * x - 1, n), *DEGREES),
    "special.hermite_polynomial_h": (lambda x, n: mp.hermite(n, x), *DEGREES),
    "special.laguerre_polynomial_l": (lambda x, n: mp.laguerre(n, 0, x), *DEGREES),
    "special.legendre_polynomial_p": (lambda x, n: mp.legendre(n, x), *DEGREES),
}


def assert_within_bounds(name, arguments, exact):
    """The other half of a bound is the backend's. No bound may be so wide as to say nothing."""
    (result,) = Evaluation(OPS[name].signature, arguments).outputs
    with mp.workprec(100):
        errors = np.array(
            [float(abs(y - want)) for y, want in zip(result.values, exact(), strict=True)]
        )
    assert (errors <= result.bounds / 2).all(), np.nanmax(errors / result.bounds)
    assert np.median(result.bounds / np.maximum(abs(result.values), 1e-300)) < 1e-11


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_agrees_with_mpmath(name):
    (function, *ranges), random = FUNCTIONS[name], np.random.default_rng(0)
    operands = np.hstack([[draw(random) for draw in draws] for draws in ranges])
    arguments = dict(
        zip(OPS[name].parameters, (array(x, "float64") for x in operands), strict=True)
    )
    assert_within_bounds(name, arguments, lambda: [function(*map(mp.mpf, x)) for x in operands.T])


@pytest.mark.parametrize("n", [1, 2, 3, 8])
def test_polygamma_agrees_with_mpmath(n):
    random = np.random.default_rng(n)
    inputs = np.hstack([draw(random) for (draw,) in GAMMA])
    arguments = {"n": n, "input": array(inputs, "float64")}
    assert_within_bounds("polygamma", arguments, lambda: [mp.psi(n, x) for x in inputs])


@pytest.mark.parametrize("n", [2, 3, 24, 25, 64, 65, 127])
@pytest.mark.parametrize("share", [1.0, 0.0], ids=["dense", "one term"])
def test_a_fourier_transform_agrees_with_its_sum(n, share):
    signal = np.random.default_rng(n).normal(size=2 * n).view(complex)
    signal[:-1] *= share

    def exact():
        roots = mp.unitroots(n)
        return [mp.fdot((x, roots[-j * k % n]) for j, x in enumerate(signal)) for k in range(n)]

    assert_within_bounds("fft.fft", {"input": array(signal, "complex128")}, exact)
