"""Making tensors, and moving their elements."""

from __future__ import annotations

from ..spelling import Spelling
from .lines import BOTH, METHOD, OUT, Table, aligned, alike, axes, ranks

NO_LIST = "list not in map(type, tensors) and tuple not in map(type, tensors)"
"""NumPy would read it as one array."""

_CREATION: Table = {
    **alike("np", "size, dtype=dtype?", "zeros ones"),
    **alike("np", "input, dtype=dtype?", "zeros_like ones_like"),
    **alike(
        "np",
        "input, shape=size, dtype=dtype?",
        "new_zeros=zeros_like new_ones=ones_like",
        replaces_method=True,
    ),
    "full": Spelling("np.full", "size, fill_value, dtype=dtype?"),
    "full_like": Spelling("np.full_like", "input, fill_value, dtype=dtype?"),
    "new_full": Spelling(
        "np.full_like", "input, fill_value, shape=size, dtype=dtype?", replaces_method=True
    ),
    "fill": Spelling("np.full_like", "input, value"),
    "eye": Spelling("np.eye", "n, m, dtype=dtype?"),
    "arange": [
        Spelling("np.arange", "start, dtype=dtype?"),
        Spelling("np.arange", "start, end, step, dtype=dtype?"),
    ],
    "linspace": Spelling("np.linspace", "start, end, steps, dtype=dtype?"),
    "logspace": Spelling("np.logspace", "start, end, steps, base=base, dtype=dtype?"),
    "meshgrid": Spelling(
        "np.meshgrid", "*tensors, indexing={indexing or 'ij'}, copy=False", when=NO_LIST
    ),
}

_VIEWS: Table = {
    "reshape": Spelling("np.reshape", "input, shape", METHOD),
    "reshape_as": Spelling("np.reshape", "input, other.shape", METHOD),
    "view": Spelling("np.reshape", "input, size, copy=False", METHOD),
    "view_as": Spelling("np.reshape", "input, other.shape, copy=False", METHOD),
    **alike("np", "input", "ravel clone=copy", METHOD),
    "flatten": Spelling("np.reshape", "input, (-1,)", METHOD),
    "contiguous": Spelling("np.asarray", "input, order='C'", replaces_method=True),
    "squeeze": Spelling(
        "np.squeeze", "input, axis={tuple(dim) if type(dim) is list else dim}", METHOD
    ),
    "unsqueeze": Spelling("np.expand_dims", "input, dim"),
    "permute": Spelling("np.transpose", "input, dims", METHOD),
    "transpose": Spelling("np.swapaxes", "input, dim0, dim1", METHOD),
    "t": Spelling("np.transpose", "input", METHOD, when="len(input.shape) <= 2"),
    **alike("np.ndarray", "input", "T mT", METHOD),
    "movedim": Spelling("np.moveaxis", "input, source, destination", METHOD),
    "broadcast_to": Spelling("np.broadcast_to", "input, size", when="-1 not in size"),
    "expand": Spelling(
        "np.broadcast_to", "input, size", replaces_method=True, when="-1 not in size"
    ),
    "expand_as": Spelling("np.broadcast_to", "input, other.shape", replaces_method=True),
    **alike(
        "np",
        "*tensors",
        "atleast_1d atleast_2d atleast_3d broadcast_tensors=broadcast_arrays",
        when=NO_LIST,
    ),
    "diagonal": Spelling("np.diagonal", "input, offset, dim1, dim2", METHOD),
    "linalg.diagonal": Spelling("np.diagonal", "A, offset, dim1, dim2"),
    "tensor_split": Spelling("np.array_split", "input, indices_or_sections, axis=dim"),
    **alike("np", "input, indices_or_sections", "hsplit vsplit dsplit"),
    "unbind": Spelling("np.unstack", "input, axis=dim"),
    "unfold": Spelling(
        "np.lib.stride_tricks.sliding_window_view",
        "input, size, dimension",
        replaces_method=True,
        when="step == 1",
    ),
}

_COPIES: Table = {
    **alike("np", "tensors, axis=dim", "cat=concatenate stack", OUT),
    **alike("np", "tensors", "column_stack vstack hstack dstack"),
    "block_diag": Spelling("scipy.linalg.block_diag", "*tensors", when=NO_LIST),
    **alike("np", "input, diagonal", "diag tril triu"),
    "diagflat": Spelling("np.diagflat", "input, offset"),
    "tile": Spelling("np.tile", "input, dims"),
    "repeat": Spelling(
        "np.tile", "input, repeats", replaces_method=True, when="len(repeats) >= len(input.shape)"
    ),
    "repeat_interleave": Spelling(
        "np.repeat", "input, repeats, axis=dim", METHOD, when="repeats is not None"
    ),
    "flip": Spelling("np.flip", "input, dims"),
    **alike("np", "input", "fliplr flipud argwhere"),
    "roll": Spelling("np.roll", f"input, shifts, {axes('dims')}"),
    "rot90": Spelling("np.rot90", "input, k, dims"),
    "take": Spelling("np.take", "input, index", BOTH),
    "index_select": Spelling("np.take", "input, index, axis=dim", BOTH, when=ranks(index=1)),
    "nn.functional.embedding": Spelling("np.take", "weight, input, axis=0", when=ranks(weight=2)),
    "take_along_dim": Spelling("np.take_along_axis", "input, indices, dim"),
    "gather": Spelling("np.take_along_axis", "input, index, dim", when=aligned("input", "index")),
    "masked_select": Spelling(
        "np.extract", "mask, input", when="mask.shape == input.shape and mask.dtype == 'bool'"
    ),
    "nonzero": [
        Spelling("np.argwhere", "input"),
        Spelling("np.nonzero", "input", METHOD, when="as_tuple"),
    ],
    "unravel_index": Spelling("np.unravel_index", "indices, shape"),
}

NAMES = _CREATION | _VIEWS | _COPIES
