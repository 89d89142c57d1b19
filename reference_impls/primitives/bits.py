"""What goes by the digits of integers, or by the format of floats."""

from __future__ import annotations

import math

from ..kernels.devices import empty
from ..kernels.errors import UNKNOWN, Number, is_finite, stored
from ..kernels.launch import Reals, device_function, kernel
from ..readings import FLUSH, Rounding, current
from ..rules import broadcast_shapes
from ..tensor import Tensor
from .maps import binary, integer_binary, spread
from .quotients import integer_modulo

_LARGEST = 2**63 - 1


@integer_binary
def bits_in_both(a: int, b: int) -> int:
    return a & b


@integer_binary
def bits_in_either(a: int, b: int) -> int:
    return a | b


@integer_binary
def bits_in_one(a: int, b: int) -> int:
    return a ^ b


@integer_binary
def shifted_left(a: int, count: int) -> int:
    """A negative count shifts every bit out, as a large one does."""
    return a << count if 0 <= count < 64 else 0


@integer_binary
def shifted_right(a: int, count: int) -> int:
    return a >> (count if 0 <= count < 64 else 63)


@device_function
def _euclid(a: int, b: int) -> int:
    while b != 0:
        a, b = b, integer_modulo(a, b)
    return -a if a < 0 else a


@integer_binary
def common_divisor(a: int, b: int) -> int:
    """The greatest. It is negative where int64 cannot hold it."""
    return _euclid(a, b)


@integer_binary
def common_multiple(a: int, b: int) -> int:
    """The least. It is negative where int64 cannot hold it."""
    if a == 0 or b == 0:
        return 0
    if a < -_LARGEST or b < -_LARGEST:
        return -1
    factor = abs(a) // _euclid(a, b)
    return factor * abs(b) if factor <= _LARGEST // abs(b) else -1


@binary(exact=True)
def with_sign_of(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    """For a b that is an input, whose sign no rounding changes. It has no gradient rule."""
    return math.copysign(a, b), ea if eb < math.inf else UNKNOWN


@device_function
def _neighbour(a: float, b: float, digits: int, max_exponent: int) -> float:
    if a == b or a != a or b != b:
        return a if a != a else b
    largest = math.ldexp(2.0 - math.ldexp(2.0, -digits), max_exponent)
    if not is_finite(a):
        return math.copysign(largest, a)
    fraction, exponent = math.frexp(a)
    if abs(fraction) == 0.5 and (a > b) == (a > 0.0):  # Below a power of two, steps are halved.
        exponent -= 1
    lowest = 2 - max_exponent
    step = math.ldexp(1.0, (max(exponent, lowest) if a != 0.0 else lowest) - digits)
    value = a + step if b > a else a - step
    if value == 0.0:
        return math.copysign(0.0, a)
    return value if abs(value) <= largest else math.copysign(math.inf, a)


@kernel()
def _next(
    i: int,
    y: Reals,
    ey: Reals,
    a: Reals,
    ea: Reals,
    b: Reals,
    eb: Reals,
    digits: int,
    max_exponent: int,
    flush: float,
) -> None:
    (start, start_error), (goal, goal_error) = stored(a, ea, i), stored(b, eb, i)
    y[i] = _neighbour(start, goal, digits, max_exponent)
    is_flushable = 0.0 < abs(start) < flush or 0.0 < abs(goal) < flush and abs(start) < flush
    ey[i] = UNKNOWN if start_error + goal_error > 0.0 else flush if is_flushable else 0.0


def next_towards(a: Tensor, b: Tensor) -> Tensor:
    """The number of a's dtype that follows a on the way to b. It has no gradient rule."""
    dtype, shape = a.dtype, broadcast_shapes(a.shape, b.shape)
    size, flush = math.prod(shape), current.get().roundings[dtype][FLUSH]
    y, operands = (
        Tensor(dtype, shape, empty(size), empty(size)),
        spread(a, shape) + spread(b, shape),
    )
    _next(size, y.values, y.bounds, *operands, dtype.digits, dtype.max_exponent, flush)
    return y
