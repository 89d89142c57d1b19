"""Softmax and its logarithm: mistakes, and other ways to be right."""

import torch

from . import plant


def converting(register):
    """The plant also takes `dtype`, as PyTorch's functions do."""

    def declare(op, **facts):
        def decorate(function):
            def converted(input, dim, dtype=None):
                return function(input.to(dtype or input.dtype), dim)

            return register(op, name=function.__name__, **facts)(converted)

        return decorate

    return declare


bug, correct = converting(plant.bug), converting(plant.correct)


def wide(input, dim):
    """In the type that it computes in, once PyTorch has had its say on the arguments."""
    torch.softmax(input.detach(), dim)
    return input if input.dtype == torch.float64 else input.float()


def top(x, dim):
    return x.detach().amax(dim, keepdim=True) if x.numel() else x.detach()


def normalised(powers, dim, dtype):
    return (powers / powers.sum(dim, keepdim=True)).to(dtype)


@bug("softmax", kinds="value")
def softmax_keeps_the_maximum_in(input, dim):
    return normalised(wide(input, dim).exp(), dim, input.dtype)


@bug("softmax", kinds="value")
def softmax_starts_the_maximum_at_zero(input, dim):
    x = wide(input, dim)
    return normalised((x - top(x, dim).clamp(min=0)).exp(), dim, input.dtype)


@bug("softmax", kinds="value")
def softmax_gives_masked_elements_a_share(input, dim):
    x = wide(input, dim)
    return normalised((x - top(x, dim)).clamp(min=-20).exp(), dim, input.dtype)


@bug("softmax", kinds="gradient")
def softmax_holds_its_sum_constant(input, dim):
    x = wide(input, dim)
    powers = (x - top(x, dim)).exp()
    return (powers / powers.sum(dim, keepdim=True).detach()).to(input.dtype)


@bug("log_softmax", kinds="value")
def log_softmax_is_the_logarithm_of_softmax(input, dim):
    return torch.softmax(wide(input, dim), dim).log().to(input.dtype)


@correct("softmax")
def softmax_by_reciprocal_and_exp2(input, dim):
    x = wide(input, dim)
    powers = torch.exp2((x - top(x, dim)) * 1.4426950408889634)
    return (powers * powers.sum(dim, keepdim=True).reciprocal()).to(input.dtype)


@correct("softmax")
def softmax_composed_in_its_own_dtype(input, dim):
    wide(input, dim)
    powers = (input - top(input, dim)).exp()
    total = powers.sum(dim, keepdim=True, dtype=torch.promote_types(input.dtype, torch.float32))
    return (powers / total).to(input.dtype)


@correct("log_softmax")
def log_softmax_by_logsumexp(input, dim):
    x = wide(input, dim)
    shifted = x - top(x, dim)
    return (shifted - shifted.logsumexp(dim, keepdim=True)).to(input.dtype)
