"""Functions of each element, and conversions."""

from __future__ import annotations

from ..spelling import Spelling
from .lines import BOTH, METHOD, OUT, Table, alike, is_tensor

CONVERSIONS = {
    "bool": "bool_",
    "byte": "uint8",
    "char": "int8",
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "half": "float16",
    "bfloat16": "bfloat16",
    "float": "float32",
    "double": "float64",
    "cfloat": "complex64",
    "cdouble": "complex128",
}
_UNARY = """
    acos=arccos acosh=arccosh asin=arcsin asinh=arcsinh atan=arctan atanh=arctanh cos cosh sin sinh
    tan tanh exp exp2 expm1 log log10 log1p log2 sqrt square reciprocal deg2rad rad2deg floor ceil
    trunc frexp abs neg=negative positive bitwise_not=invert logical_not sign sgn=sign conj
    conj_physical=conjugate isfinite isinf isnan isneginf isposinf signbit
"""
_BINARY = """
    mul=multiply true_divide=divide floor_divide remainder fmod atan2=arctan2 hypot
    copysign nextafter logaddexp logaddexp2 ldexp gcd lcm bitwise_and bitwise_or bitwise_xor
    bitwise_left_shift=left_shift bitwise_right_shift=right_shift eq=equal ne=not_equal lt=less
    le=less_equal gt=greater ge=greater_equal logical_and logical_or logical_xor maximum minimum
    fmax fmin
"""
_SPECIAL = """
    sigmoid=expit logit erf erfc erfinv lgamma=gammaln digamma special.psi special.erfcx
    special.ndtr special.log_ndtr special.ndtri special.entr special.i0 special.i0e special.i1
    special.i1e special.modified_bessel_i0=i0 special.modified_bessel_i1=i1
    special.modified_bessel_k0=k0 special.modified_bessel_k1=k1 special.expm1 special.exp2
    special.log1p nn.functional.logsigmoid=log_expit nn.functional.softplus
"""
_SCALED_BESSEL = "special.scaled_modified_bessel_k0=k0e special.scaled_modified_bessel_k1=k1e"
_SPECIAL_BINARY = "igamma=gammainc igammac=gammaincc xlogy special.xlog1py special.zeta"
_POLYNOMIALS = """
    special.chebyshev_polynomial_t=eval_chebyt special.shifted_chebyshev_polynomial_t=eval_sh_chebyt
    special.chebyshev_polynomial_u=eval_chebyu special.shifted_chebyshev_polynomial_u=eval_sh_chebyu
    special.hermite_polynomial_h=eval_hermite special.hermite_polynomial_he=eval_hermitenorm
    special.laguerre_polynomial_l=eval_laguerre special.legendre_polynomial_p=eval_legendre
"""
_UNSCALED = "type(alpha) is int and alpha == 1"

NAMES: Table = {
    **alike("np", "input", _UNARY, BOTH),
    **alike("np", "input", "real imag angle isreal sinc i0", METHOD),
    **alike("np", "input, other", _BINARY, BOTH),
    **alike("np", "input, exponent", "pow=power float_power", BOTH),
    **alike("np", "input, other", "add sub=subtract", BOTH, when=_UNSCALED),
    "rsub": Spelling("np.subtract", "other, input", when=_UNSCALED),
    "div": [
        Spelling("np.divide", "input, other", BOTH),
        Spelling("np.floor_divide", "input, other", OUT, when="rounding_mode == 'floor'"),
    ],
    "heaviside": Spelling("np.heaviside", "input, values", OUT),
    "round": Spelling("np.round", "input, decimals", BOTH),
    "nan_to_num": Spelling(
        "np.nan_to_num", "input, nan={nan or 0.0}, posinf=posinf, neginf=neginf"
    ),
    "isclose": Spelling("np.isclose", "input, other, rtol, atol, equal_nan"),
    "clamp": Spelling("np.clip", "input, min, max", BOTH),
    "clamp_min": Spelling("np.clip", "input, min, None", BOTH),
    "clamp_max": Spelling("np.clip", "input, None, max", BOTH),
    "where": [Spelling("np.where", "condition"), Spelling("np.where", "condition, input, other")],
    **alike("scipy.special", "input", _SPECIAL, OUT),
    **alike("scipy.special", "x", _SCALED_BESSEL, OUT),
    **alike("scipy.special", "input, other", _SPECIAL_BINARY, OUT),
    **alike("scipy.special", "n, x", _POLYNOMIALS, OUT),
    **alike("scipy.special", "n, input", "polygamma special.polygamma"),
    "mvlgamma": Spelling("scipy.special.multigammaln", "input, p"),
    "special.spherical_bessel_j0": Spelling("scipy.special.spherical_jn", "0, x"),
    "to": [
        Spelling(
            "np.ndarray.astype", "input, dtype.dtype, copy=copy", METHOD, when=is_tensor("dtype")
        ),
        Spelling("np.ndarray.astype", "input, dtype, copy=copy", METHOD),
    ],
    **{
        name: Spelling("np.ndarray.astype", f"input, np.{dtype}, copy=False", METHOD)
        for name, dtype in CONVERSIONS.items()
    },
}
