"""Each op from its definition, in mpmath and Python integers. It shares no code with the reference.

Arrays hold objects, so NumPy only moves them. Inputs are finite and already in the common dtype.
"""

import itertools

import mpmath
import numpy as np
from mpmath import mpf
from opparity.reference_impls.elements import widened

DIGITS = 700  # Enough to add any two float64s exactly.


def to_objects(array):
    values = widened(array).tolist()
    objects = np.empty(len(values), object)
    objects[:] = [v if isinstance(v, int) else mpmath.mpmathify(v) for v in values]
    return objects.reshape(array.shape)


def each(function, *arrays):
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), object)


def along_rows(function, rows):
    result = np.empty(rows.shape[:-1], object)
    for index in np.ndindex(result.shape):
        result[index] = function(list(rows[index]))
    return result


def minus(a, b):
    return each(lambda x, y: x - y, a, b)


def norm(row, p):
    sizes = [mpf(abs(x)) for x in row]
    if p == 0:
        return mpf(sum(size != 0 for size in sizes))
    if mpmath.isinf(p):
        return (max if p > 0 else min)(sizes, default=mpf(0))
    if p < 0 and 0 in sizes:
        return mpf(0)
    return mpmath.fsum(size ** mpf(p) for size in sizes) ** (1 / mpf(p))


def clamp(input, min=None, max=None):
    if min is not None:
        input = each(lambda x, low: low if x < low else x, input, min)
    if max is not None:
        input = each(lambda x, high: high if x > high else x, input, max)
    return input


def digamma(input):
    def one(x):
        if x <= 0 and x == mpmath.floor(x):
            return mpmath.nan
        # mpmath's series are slow at full precision, and 150 digits leave room for differences.
        with mpmath.workdps(min(mpmath.mp.dps, 150)):
            return mpmath.digamma(x)

    return each(one, input)


def log_softmax(input, dim, dtype=None):
    rows = np.moveaxis(np.atleast_1d(input), dim, -1)
    shifted = minus(rows, along_rows(lambda row: max(row, default=0), rows)[..., None])
    totals = along_rows(lambda row: mpmath.log(mpmath.fsum(map(mpmath.exp, row))), shifted)
    return np.moveaxis(minus(shifted, totals[..., None]), -1, dim).reshape(input.shape)


def pad(input, pad, mode="constant", value=None):
    for k in range(len(pad) // 2):
        before, after = pad[2 * k], pad[2 * k + 1]
        slices = list(np.moveaxis(input, -1 - k, 0)[:, ...][:, None])
        if mode == "circular":
            slices = slices[max(-before, 0) : len(slices) + min(after, 0)]
            before, after = max(before, 0), max(after, 0)
        shape = (1, *np.moveaxis(input, -1 - k, 0).shape[1:])
        if mode == "constant":
            left, right = ([np.full(shape, value or 0, object)] * n for n in (before, after))
        elif mode == "replicate":
            left, right = slices[:1] * before, slices[-1:] * after
        elif mode == "reflect":
            left, right = slices[1:][: max(before, 0)][::-1], slices[:-1][::-1][: max(after, 0)]
        else:
            left, right = slices[len(slices) - before :], slices[:after]
        slices = left + slices + right
        slices = slices[max(-before, 0) : len(slices) + min(after, 0)]
        joined = np.concatenate([np.empty((0, *shape[1:]), object), *slices])
        input = np.moveaxis(joined, 0, -1 - k)
    return input


def reflection_pad_2d(input, padding):
    return pad(input, [padding] * 4 if isinstance(padding, int) else padding, "reflect")


def cdist(x1, x2, p=2, compute_mode=None):
    return along_rows(lambda row: norm(row, p), minus(x1[..., None, :], x2[..., None, :, :]))


def dist(input, other, p=2):
    return along_rows(lambda row: norm(row, p), minus(input, other).reshape(-1))


def pairwise_distance(x1, x2, p=2, eps=1e-6, keepdim=False):
    difference = minus(x1, x2)
    rows = np.atleast_1d(difference)
    result = along_rows(lambda row: norm([x + mpf(eps) for x in row], p), rows)
    return result[..., None] if keepdim and difference.ndim else result


def cosine_similarity(x1, x2, dim=1, eps=1e-8):
    def cosine(pairs):
        a, b = [x for x, _ in pairs], [y for _, y in pairs]
        scale = max(norm(a, 2), eps) * max(norm(b, 2), eps)
        return mpmath.fdot(a, b) / scale if scale else mpmath.nan if pairs else mpf(0)

    pairs = np.frompyfunc(lambda x, y: (x, y), 2, 1)(np.atleast_1d(x1), np.atleast_1d(x2))
    return along_rows(cosine, np.moveaxis(pairs, dim, -1))


def var(input, dim=None, unbiased=None, keepdim=False, correction=None):
    correction = int(unbiased) if unbiased is not None else 1 if correction is None else correction
    dims = range(input.ndim) if dim is None else [dim] if isinstance(dim, int) else dim
    axes = [axis % input.ndim for axis in dims] if input.ndim else []
    kept = [length for axis, length in enumerate(input.shape) if axis not in axes]
    count = int(np.prod([input.shape[axis] for axis in axes]))
    rows = np.moveaxis(input, axes, range(-len(axes), 0)).reshape((*kept, count))

    def one(row):
        mean = mpmath.fsum(row) / max(count, 1)
        squares = mpmath.fsum(abs(x - mean) ** 2 for x in row)
        if count <= correction:
            return mpmath.inf if squares else mpmath.nan
        return squares / (count - mpf(correction))

    result = along_rows(one, rows)
    return np.expand_dims(result, tuple(axes)) if keepdim else result


def std(**arguments):
    return each(mpmath.sqrt, var(**arguments))


def likelihood(frames, target, blank):
    """Follows the probability of each prefix of the target, ending in a blank or in a label."""
    in_blank, in_label = [mpf(1)] + [mpf(0)] * len(target), [mpf(0)] * (len(target) + 1)
    for frame in frames:
        emit = {c: mpmath.exp(frame[c]) for c in (blank, *target)}
        extended = [mpf(0)]
        for k, label in enumerate(target, 1):
            repeats = k > 1 and target[k - 2] == label
            arriving = in_blank[k - 1] + (0 if repeats else in_label[k - 1])
            extended.append((in_label[k] + arriving) * emit[label])
        in_blank = [(a + b) * emit[blank] for a, b in zip(in_blank, in_label, strict=True)]
        in_label = extended
    return in_blank[-1] + in_label[-1]


def ctc_loss(
    log_probs,
    targets,
    input_lengths,
    target_lengths,
    blank=0,
    reduction="mean",
    zero_infinity=False,
):
    batched = log_probs if log_probs.ndim == 3 else log_probs[:, None]
    times, lengths = np.ravel(input_lengths).tolist(), np.ravel(target_lengths).tolist()
    remaining = iter(targets.ravel())
    losses = []
    for n, length in enumerate(lengths):
        target = list(
            targets[n, :length] if targets.ndim == 2 else itertools.islice(remaining, length)
        )
        total = likelihood(batched[: times[n], n], target, blank)
        losses.append(-mpmath.log(total) if total else mpf(0) if zero_infinity else mpmath.inf)
    if reduction == "none":
        return np.array(losses, object).reshape(log_probs.shape[1:-1])
    if reduction == "mean":
        losses = [loss / max(n, 1) / len(lengths) for loss, n in zip(losses, lengths, strict=True)]
    return np.array(mpmath.fsum(losses), object)


def stack(join):
    return lambda tensors: join(
        [x for x in tensors if x.shape != (0,) or join is not np.hstack] or tensors
    )


def atleast(lift):
    def op(tensors):
        given = tensors[0] if len(tensors) == 1 else tensors
        return [lift(x) for x in given] if isinstance(given, list | tuple) else lift(given)

    return op


EXACT = {
    "clamp": clamp,
    "clamp_min": clamp,
    "clamp_max": clamp,
    "digamma": digamma,
    "softmax": lambda **arguments: each(mpmath.exp, log_softmax(**arguments)),
    "log_softmax": log_softmax,
    "nn.functional.pad": pad,
    "nn.ReflectionPad2d": reflection_pad_2d,
    "cdist": cdist,
    "dist": dist,
    "nn.functional.pairwise_distance": pairwise_distance,
    "nn.functional.cosine_similarity": cosine_similarity,
    "nn.functional.ctc_loss": ctc_loss,
    "nn.CTCLoss": ctc_loss,
    "std": std,
    "var": var,
    **{n: stack(getattr(np, n)) for n in ("column_stack", "vstack", "hstack", "dstack")},
    **{f"atleast_{n}d": atleast(getattr(np, f"atleast_{n}d")) for n in (1, 2, 3)},
}
