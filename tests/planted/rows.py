"""Reduces every spelling of a `std` or `var` call to a kernel over the last dim."""

import torch

from .support import replaces


def parse(input, dim=None, unbiased=None, keepdim=False, *, correction=None):
    """The reduced dims, the correction and `keepdim` of a valid call."""
    if isinstance(dim, bool):
        dim, unbiased = None, dim
    if correction is None:
        correction = 1 if unbiased is None else int(unbiased)
    dims = [dim] if isinstance(dim, int) else dim or range(input.ndim)
    return [d % input.ndim for d in dims] if input.ndim else [], correction, keepdim


def over_rows(real):
    """Make `kernel(rows, dof)` into `real`; dof is the length of a row less the correction.

    Empty inputs and those with no degree of freedom stay with torch.
    """

    def decorate(kernel):
        def op(input, *args, **kwargs):
            if not input.numel():
                return None
            dims, correction, keepdim = parse(input, *args, **kwargs)
            kept = [d for d in range(input.ndim) if d not in dims]
            rows = input.permute(kept + sorted(dims)).reshape(*(input.shape[d] for d in kept), -1)
            dof = rows.shape[-1] - correction
            result = kernel(rows, dof) if dof > 0 else None
            if result is None or not keepdim:
                return result
            return result.reshape([1 if d in dims else n for d, n in enumerate(input.shape)])

        op.__name__ = kernel.__name__
        return replaces(real)(op)

    return decorate


def squares(values):
    return torch.view_as_real(values).square().sum(-1) if values.is_complex() else values.square()


def centred(rows):
    """Deviations from the mean. The second pass removes the first one's rounding error."""
    rough = rows - rows.detach().mean(-1, keepdim=True)
    return rough - rough.mean(-1, keepdim=True)
