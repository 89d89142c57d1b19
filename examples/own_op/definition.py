"""A residual sum and an RMS norm in one kernel, as in most language models."""

from __future__ import annotations

from opparity import own
from opparity.own import Draw, Tensor

WRONG_SHAPES = own.Cause("the shapes do not match", "shape|size", ("ValueError", "RuntimeError"))


def generate(d: Draw) -> dict[str, object]:
    shape = d.shape(min_rank=1, focus=-1)
    x, residual, weight = d.operands([shape, shape, shape[-1:]])
    return {"x": x, "residual": residual, "weight": weight} | d.optional(eps=d.pick((1e-5, 0.1)))


@own.define("add_rms_norm", generate, mistakes=[own.mistakes.misshapen("weight")])
def add_rms_norm(x: Tensor, residual: Tensor, weight: Tensor, eps: float = 1e-6) -> list[Tensor]:
    own.require(x.shape == residual.shape and weight.shape == x.shape[-1:], WRONG_SHAPES)
    total = own.add(x, residual)
    mean_square = own.mean_over(own.multiply(total, total), [x.ndim - 1])
    root = own.sqrt(own.add(mean_square, own.approximate(eps, x.dtype)))
    return [own.multiply(own.divide(total, root), weight), total]
