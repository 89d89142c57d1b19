"""What JAX has beyond NumPy's and SciPy's API, or spells otherwise."""

from __future__ import annotations

from .numpy_names import numpy_names
from .numpy_names.lines import Table, aligned, alike, ranks
from .numpy_names.shapes import NO_LIST
from .spelling import Spelling

_ACTIVATIONS = """
    nn.functional.relu nn.functional.relu6 nn.functional.selu nn.functional.silu nn.functional.mish
    nn.functional.softplus nn.functional.softsign=soft_sign nn.functional.logsigmoid=log_sigmoid
    nn.functional.hardtanh=hard_tanh nn.functional.hardsigmoid=hard_sigmoid
    nn.functional.hardswish=hard_swish sigmoid
"""
_AXIS = "{dim + len(input.shape) * (dim < 0)}"
"""`jax.lax` counts axes from the front only."""


def _convolution(n: int) -> Spelling:
    def each(name: str) -> str:
        return f"(({name},) * {n} if type({name}) is int else (*{name},) * ({n} // len({name})))"

    padding = f"padding.upper() if type(padding) is str else [(p, p) for p in {each('padding')}]"
    return Spelling(
        "jax.lax.conv_general_dilated",
        f"input, weight, {{{each('stride')}}}, {{{padding}}}, "
        f"rhs_dilation={{{each('dilation')}}}, feature_group_count=groups",
        when=ranks(input=n + 2),
    )


OWN: Table = {
    **alike("jax.nn", "input", _ACTIVATIONS),
    **alike("jax.nn", "input, alpha", "nn.functional.elu nn.functional.celu"),
    **alike("jax.nn", "input, axis=dim", "softmax log_softmax nn.functional.glu"),
    "nn.functional.leaky_relu": Spelling("jax.nn.leaky_relu", "input, negative_slope"),
    "nn.functional.gelu": Spelling(
        "jax.nn.gelu", "input, approximate={bool(('none', 'tanh').index(approximate))}"
    ),
    "nn.functional.one_hot": Spelling(
        "jax.nn.one_hot", "input, num_classes", when="num_classes != -1"
    ),
    **{f"nn.functional.conv{n}d": _convolution(n) for n in (1, 2, 3)},
    **alike("jnp", "input", "special.exp2 special.expm1 special.log1p"),
    "special.psi": Spelling("jax.scipy.special.digamma", "input"),
    "rsqrt": Spelling("jax.lax.rsqrt", "input"),
    "complex": Spelling("jax.lax.complex", "real, imag"),
    "logcumsumexp": Spelling("jax.lax.cumlogsumexp", f"input, {_AXIS}"),
    "topk": Spelling("jax.lax.top_k", "input, k, axis=dim"),
    "select": Spelling("jax.lax.index_in_dim", "input, index, dim, keepdims=False"),
    "narrow": Spelling(
        "jax.lax.slice_in_dim",
        "input, start, {start + length}, axis=dim",
        when="type(start) is int and start >= 0 and length >= 0",
    ),
    "split_with_sizes": Spelling("jax.lax.split", "input, split_sizes, dim"),
    "split": Spelling(
        "jax.lax.split",
        "tensor, split_size_or_sections, dim",
        when="type(split_size_or_sections) is not int",
    ),
    "meshgrid": Spelling("jnp.meshgrid", "*tensors, indexing={indexing or 'ij'}", when=NO_LIST),
    "put": Spelling("jnp.put", "input, index, source, inplace=False"),
    "scatter": Spelling(
        "jnp.put_along_axis",
        "input, index, src, dim, inplace=False",
        when=f"{aligned('input', 'index')} and getattr(src, 'shape', index.shape) == index.shape",
    ),
    "index_put": [
        Spelling("input.at[tuple(indices)].set", "values"),
        Spelling("input.at[tuple(indices)].add", "values", when="accumulate"),
    ],
}
NAMES = numpy_names("jnp", "jax.scipy") | OWN
