"""What the plants share, so that each one states only how it differs from torch."""

import ctypes

import torch

HALVES = (torch.float16, torch.bfloat16)


def replaces(real):
    """Make a kernel into an op that validates, picks its dtype and fills `out=` as `real` does.

    The kernel sees valid calls only, and never `out`. It returns None to leave a call to torch.
    """

    def decorate(kernel):
        def op(*args, **kwargs):
            destination = {"out": kwargs.pop("out")} if "out" in kwargs else {}
            expected = real(*args, **kwargs)
            result = kernel(*args, **kwargs)
            if result is None:
                return real(*args, **kwargs, **destination) if destination else expected
            result = result.to(expected.dtype)
            if destination:
                out = real(*args, **kwargs, **destination)
                if destination["out"] is not None:
                    return out.resize_(result.shape).copy_(result)
            return result

        op.__name__ = kernel.__name__
        return op

    return decorate


class _WithValue(torch.autograd.Function):
    @staticmethod
    def forward(ctx, result, value):
        return value.to(result.dtype, copy=True)

    @staticmethod
    def backward(ctx, upstream):
        return upstream, None


def with_value(result, value):
    """`value`, differentiated as `result` is: a new forward kernel with the old backward one."""
    return _WithValue.apply(result, value.detach())


class _WithGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx, input, value, rule):
        ctx.rule = rule
        return value.clone()

    @staticmethod
    def backward(ctx, upstream):
        return ctx.rule(upstream), None, None


def with_gradient(input, value, rule):
    """`value`, whose gradient for `input` is `rule(upstream)`."""
    return _WithGradient.apply(input, value.detach(), rule)


def on_gradient(tensor, rule):
    """`tensor`, with `rule` applied to the gradient that passes back through it."""
    return with_gradient(tensor, tensor, rule) if tensor.requires_grad else tensor


def ignoring_strides(tensor):
    """What a kernel sees that takes the data pointer and assumes a dense row-major layout."""
    stored = tensor.untyped_storage().nbytes() // tensor.element_size()
    if tensor.storage_offset() + tensor.numel() > stored:
        return tensor  # a real kernel would read past the buffer
    return tensor.as_strided((tensor.numel(),), (1,)).view(tensor.shape)


def ignoring_offset(tensor):
    """What a kernel sees that takes the storage's pointer for the tensor's."""
    return tensor.as_strided(tensor.shape, tensor.stride(), 0)


def segfault():
    ctypes.string_at(0)


def opmath(tensor):
    """Half types compute in float32."""
    return tensor.float() if tensor.dtype in HALVES else tensor


def widest(tensor):
    return tensor.to(torch.complex128 if tensor.is_complex() else torch.float64)


def ordinary(*tensors):
    """Whether there is something to compute on, and all of it is finite."""
    return all(tensor.numel() and tensor.isfinite().all() for tensor in tensors)


def has_room(rows, power, dtype):
    """Whether each row's sum of `abs(x) ** power` keeps clear of both ends of `dtype`'s range."""
    limits, length = torch.finfo(dtype), rows.shape[-1]
    peak = widest(rows.detach()).abs().amax(-1)
    term = peak**power
    fits = (term >= limits.tiny * length) & (term <= limits.max / (4 * length))
    return bool((fits | (peak == 0)).all())


def binary_scale(rows):
    """A power of two near each row's largest magnitude, so that dividing by it is exact."""
    peak = rows.detach().abs().amax(-1, keepdim=True)
    reach = torch.finfo(peak.dtype).max ** 0.875  # leaves room for an upstream gradient
    return peak.masked_fill(peak == 0, 1).clamp(1 / reach, reach).log2().floor().exp2()


def power(base, exponent):
    """`base ** exponent` for base >= 0, with the gradient at 0 that torch's norms choose: 0."""
    zero = base == 0
    return (base.masked_fill(zero, 1) ** exponent).masked_fill(zero, 0)
