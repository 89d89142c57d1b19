"""The layers that rescale activations by their own statistics."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...protocol.arrays import Shape
from ...protocol.dtypes import Category, DType, bool_, float32
from ..primitives.arithmetic import (
    add,
    approximate,
    divide,
    multiply,
    power,
    square_root,
    subtract,
)
from ..primitives.casts import cast
from ..primitives.indexing import gather
from ..primitives.movement import extend, reshape, resized
from ..primitives.reductions import count_over, mean_over
from ..primitives.selection import unknown_where
from ..readings import HEADROOM, allow_refusal, alternative, current
from ..rules import (
    NOT_FLOATING,
    SIZES,
    UNEQUAL_DTYPES,
    WRONG_RANK,
    WRONG_SHAPE,
    Cause,
    Unspecified,
    require,
)
from ..tensor import Tensor, bounds_of, full
from .registry import reference
from .statistics import streamed_mean, unknown_if_infinite

WRONG_TAIL = Cause(
    "normalized_shape is not the input's last dims", SIZES, ("RuntimeError", "ValueError")
)
INDIVISIBLE = Cause("num_groups does not divide the channels", r"group|divis", WRONG_TAIL.classes)
LONE_VALUE = Cause("there is one value to take statistics of", r"more than 1|one", ("ValueError",))
NO_STATISTICS = Cause("the running statistics are missing", r"running|mean|var")
HALF_STATISTICS = Cause("only one running statistic is given", r"running|mean|var", ("ValueError",))
BAD_EPS = Cause("eps is negative, or 0 in training", r"eps", ("ValueError",))
BAD_SIZE = Cause("size is not positive", r"size")


def _widened(x: Tensor, shape: Shape, *state: Tensor | None) -> Tensor:
    """x in the dtype of the layer's state, which has this shape and may widen a half type."""
    require(x.dtype.category is Category.FLOAT, NOT_FLOATING)
    require(all(y.shape == shape for y in state if y), WRONG_SHAPE)
    dtypes = {y.dtype for y in state if y}
    is_mixed = x.dtype.is_half and dtypes == {float32}
    require(is_mixed or dtypes <= {x.dtype}, UNEQUAL_DTYPES)
    context = current.get()
    if is_mixed and context.reading.lenient:  # Any step may still be stored in the half type.
        context.roundings = context.roundings | {float32: context.roundings[x.dtype]}
    return cast(x, float32) if is_mixed else x


def _moments(x: Tensor, axes: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
    """The mean, the deviations from it, and the biased variance."""
    mean = streamed_mean(x, axes)
    deviations = _centred(x, mean)
    return mean, deviations, mean_over(multiply(deviations, deviations), axes)


def _centred(x: Tensor, mean: Tensor) -> Tensor:
    """The mean is rounded, as kernels may scale it before they subtract it."""
    return subtract(x, multiply(mean, 1.0))


def _accumulator(dtype: DType) -> DType:
    return float32 if dtype.is_half else dtype


def _inverse_deviation(variance: Tensor, eps: float, count: int = 1) -> Tensor:
    dtype = variance.dtype
    y = divide(full((), 1, dtype), square_root(add(variance.detached(), approximate(eps, dtype))))
    if eps > 0:
        # No rounding makes a variance negative, so a constant row never excuses a NaN.
        is_bounded = np.isfinite(variance.values + bounds_of(variance))
        y.bounds = np.where(is_bounded, np.minimum(y.bounds, eps**-0.5), y.bounds)
    if current.get().reading.underflow:
        # An overflowed variance leaves the bias, which the reading for overflow would not excuse.
        overflows = variance.values > _accumulator(dtype).max / HEADROOM / max(count, 1)
        y = unknown_where(Tensor(bool_, y.shape, overflows), y)
    return y.derived((variance,), (lambda g, y, _: multiply(g, multiply(power(y, 3.0), -0.5)),))


def _statistics(x: Tensor, axes: Sequence[int], eps: float) -> list[Tensor]:
    """The deviations, the mean and the inverse standard deviation."""
    mean, deviations, variance = _moments(x, axes)
    return [deviations, mean, _beside(mean, _inverse_deviation(variance, eps, count_over(x, axes)))]


def _beside(mean: Tensor, scale: Tensor) -> Tensor:
    """Kernels may scale the input and its mean apart, and either product may overflow."""
    if not current.get().reading.overflow:
        return scale
    overflows = np.abs(mean.values * scale.values) > _accumulator(mean.dtype).max / HEADROOM
    return unknown_where(Tensor(bool_, scale.shape, overflows), scale)


def _affine(
    deviations: Tensor, scale: Tensor, weight: Tensor | None, bias: Tensor | None, shape: Shape
) -> Tensor:
    # Kernels may apply it to the input and to the mean apart, where infinities cancel.
    factor = weight and unknown_if_infinite(reshape(weight, shape))
    if factor and alternative():  # The two orders leave the dtype's range at different inputs.
        y = multiply(multiply(deviations, scale), factor)
    else:
        y = multiply(deviations, multiply(scale, factor) if factor else scale)
    return add(y, reshape(bias, shape)) if bias else y


def _last_axes(x: Tensor, shape: Shape) -> range:
    require(shape and x.shape[-len(shape) :] == shape, WRONG_TAIL)
    return range(x.ndim - len(shape), x.ndim)


@reference("native_layer_norm")
def native_layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None,
    bias: Tensor | None,
    eps: float,
) -> list[Tensor]:
    """With the mean and the inverse standard deviation, which pass no gradient on."""
    shape = tuple(normalized_shape)
    axes, x = _last_axes(input, shape), _widened(input, shape, weight, bias)
    if x is not input:
        allow_refusal()  # PyTorch mixes dtypes here only on the CPU.
    deviations, mean, scale = _statistics(x, axes, eps)
    y = cast(_affine(deviations, scale, weight, bias, shape), input.dtype, may_stay_wide=True)
    of_nothing = full((), 0 in shape, bool_)
    return [
        y,
        *(unknown_where(of_nothing, s.detached()) for s in (unknown_if_infinite(mean), scale)),
    ]


@reference("nn.functional.layer_norm")
def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    return native_layer_norm(input, normalized_shape, weight, bias, eps)[0]


@reference("nn.functional.rms_norm")
def rms_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
) -> Tensor:
    """By default, eps is the machine epsilon of float32 or, for that dtype, float64."""
    shape = tuple(normalized_shape)
    if input.dtype.is_complex or (
        weight and weight.dtype not in (input.dtype, _accumulator(input.dtype))
    ):
        raise Unspecified("nothing documents complex inputs, or a weight of another precision")
    axes, x = _last_axes(input, shape), _widened(input, shape, weight)
    eps = 2 * _accumulator(x.dtype).roundoff if eps is None else eps
    y = multiply(x, _inverse_deviation(mean_over(multiply(x, x), axes), eps))
    y = multiply(y, weight) if weight else y
    return cast(y, input.dtype, may_stay_wide=True)


@reference("nn.functional.group_norm")
def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    require(input.ndim >= 2, WRONG_RANK)
    require(num_groups > 0 and input.shape[1] % num_groups == 0, INDIVISIBLE)
    x = _widened(input, input.shape[1:2], weight, bias)
    groups = (num_groups, x.shape[1] // num_groups)
    if x is not input or x.size == num_groups:
        allow_refusal()  # PyTorch mixes dtypes only on the CPU, and refuses a lone value.
    grouped = reshape(x, (x.shape[0], *groups, math.prod(x.shape[2:])))
    deviations, _, scale = _statistics(grouped, [2, 3], eps)
    y = reshape(_affine(deviations, scale, weight, bias, (*groups, 1)), x.shape)
    return cast(y, input.dtype, may_stay_wide=True)


def _by_channel(
    input: Tensor,
    running: Sequence[Tensor | None],
    weight: Tensor | None,
    bias: Tensor | None,
    axes: Sequence[int] | None,
    momentum: float,
    eps: float,
) -> Tensor | list[Tensor]:
    """By statistics along `axes`, to which the running ones then move. With None, by those."""
    if input.shape == (0,):
        raise Unspecified("PyTorch returns an empty vector as it is")
    require(input.ndim >= 2, WRONG_RANK.raised_as("ValueError", "IndexError", "RuntimeError"))
    x, kept = _widened(input, input.shape[1:2], *running, weight, bias), [y for y in running if y]
    require(axes is not None or len(kept) == 2, NO_STATISTICS)
    require(len(kept) != 1, HALF_STATISTICS)
    shape, count = x.shape[1:2] + (1,) * (x.ndim - 2), count_over(x, axes or ())
    if axes is None:
        mean, variance = (reshape(y, shape) for y in kept)
        deviations = _centred(x, mean)
    else:
        require(count != 1, LONE_VALUE)
        mean, deviations, variance = _moments(x, axes)
        if kept and x.size:
            unbiased = multiply(variance, approximate(count / (count - 1), x.dtype))
            kept = [_moved_to(*pair, momentum) for pair in zip(kept, (mean, unbiased), strict=True)]
        elif 0 not in axes:  # Each sample's statistics are averaged, and there are none.
            kept = [unknown_where(full((), 1, bool_), y) for y in kept]
    scale = _beside(mean, _inverse_deviation(variance, eps, count))
    y = _affine(deviations, scale, weight, bias, shape)
    y = cast(y, input.dtype, may_stay_wide=True)
    return [y, *kept] if kept else y


def _moved_to(running: Tensor, statistic: Tensor, momentum: float) -> Tensor:
    statistic = unknown_if_infinite(statistic.detached())
    share, target = approximate(momentum, running.dtype), mean_over(statistic, [0])
    rest = subtract(full((), 1, running.dtype), share)
    return add(multiply(running, rest), multiply(reshape(target, running.shape), share))


@reference("nn.functional.batch_norm")
def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor | list[Tensor]:
    require(eps > 0 or (eps == 0 and not training), BAD_EPS)

    axes = [0, *range(2, input.ndim)] if training else None
    return _by_channel(input, (running_mean, running_var), weight, bias, axes, momentum, eps)


@reference("nn.functional.instance_norm")
def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor | list[Tensor]:
    if any(y and y.dtype is not input.dtype for y in (running_mean, running_var, weight, bias)):
        allow_refusal()  # Nothing documents that dtypes may be mixed here.
    axes = range(2, input.ndim) if use_input_stats else None
    return _by_channel(input, (running_mean, running_var), weight, bias, axes, momentum, eps)


@reference("nn.functional.local_response_norm")
def local_response_norm(
    input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> Tensor:
    """input / (k + alpha * the mean square of `size` neighbouring channels) ** beta."""
    require(input.ndim >= 3, WRONG_RANK.raised_as("ValueError"))
    if not input.size:
        return input
    require(size > 0, BAD_SIZE)
    if input.dtype.category is not Category.FLOAT or min(alpha, k) < 0 or beta == 0:
        raise Unspecified("only floats, and a power of what is not negative, are covered")
    channels, dtype = input.shape[1], input.dtype
    squares = extend(multiply(input, input), 1, size // 2, (size - 1) // 2, 0)
    windows = gather(squares, 1, (np.arange(size)[:, None] + np.arange(channels)).ravel())
    windows = reshape(windows, (input.shape[0], *resized(input.shape, 0, size)))
    means = reshape(mean_over(windows, [1]), input.shape)
    base = add(multiply(means, approximate(alpha, dtype)), approximate(k, dtype))
    return divide(input, power(base, beta))
