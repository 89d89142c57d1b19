"""Embeddings and attention."""

from __future__ import annotations

import math

import numpy as np

from ...protocol.arrays import Shape
from ...protocol.dtypes import DTYPES, FLOATS, float32, int32, int64
from ..declaration import Op
from ..draw import Arguments, Draw
from ..forms import layer
from ..mistakes import changed, misshapen, of_rank, retyped


def _table(d: Draw, shape: Shape) -> Arguments:
    """The theme's length goes to the indices, the rows or the columns."""
    rows, columns = d.between(1, 6), d.between(1, 3)
    if d.size != "empty" and d.chance(50):
        rows, columns = d.shape_of_rank(2)
        shape = tuple(min(n, 3) if len(shape) < 3 else min(n, 1) for n in shape)
    indices = d.indices(shape, rows, dtype=d.pick((int64, int64, int32)))
    padding = d.optional(35, padding_idx=d.between(-rows, rows - 1))
    return {"input": indices, "weight": d.tensor((rows, columns))} | padding


def _embedding(d: Draw) -> Arguments:
    return _table(d, d.shape(0, 3)) | d.optional(30, scale_grad_by_freq=d.chance(80))


def _embedding_bag(d: Draw) -> Arguments:
    arguments = _table(d, d.shape(1, 2)) | d.optional(
        85, mode=d.deal("mode", ("sum", "max", "mean"))
    )
    indices = arguments["input"]
    if arguments.get("mode") == "sum" and d.chance(50):
        arguments["per_sample_weights"] = d.tensor(indices.shape)
    if len(indices.shape) == 1:
        [count], includes_end = indices.shape, d.chance(35)
        cuts = sorted(d.below(count + 1) for _ in range(d.below(2 if count > 5000 else 4)))
        edges = [0, *cuts, *[count] * includes_end]
        arguments["offsets"] = d.array(edges, (len(edges),), DTYPES[indices.dtype])
        arguments |= {"include_last_offset": True} if includes_end else {}
    return arguments


def _beyond_the_table(d: Draw) -> Arguments:
    arguments = _table(d, (2, 2))
    bad = d.pick((-1, arguments["weight"].shape[0]))
    return arguments | {"input": d.array([0, 0, bad, 0], (2, 2), int64)}


def _bags_of_rank_3(d: Draw) -> Arguments:
    return {"input": d.indices((2, 2, 2), 3), "weight": d.tensor((3, 2))}


def _too_many_weights(d: Draw) -> Arguments:
    arguments = {"input": d.indices((2, 2), 3), "weight": d.tensor((3, 2)), "mode": "sum"}
    return arguments | {"per_sample_weights": d.tensor((2, 3))}


def _attention(d: Draw) -> Arguments:
    lengths = [d.between(1, 4), d.between(1, 5), d.pick((2, 1, 4, 8, 16))]
    lengths[0 if d.size == "empty" else d.pick((1, 1, 0, 2))] = d.length(1025)
    if d.size == "wide":
        lengths[:2] = d.length(), d.length()
    queries, keys, width = lengths
    batch = d.pick(((2, 2), (1, 2), (1, 4), (2,), (), (2, 1, 2))) if max(lengths) < 200 else (1, 1)
    options = d.optional(35, scale=d.pick((1.0, 0.1, 0.5)))
    shared = batch
    if batch and batch[-1:] in ((2,), (4,)) and d.chance(25):
        shared, options["enable_gqa"] = (*batch[:-1], batch[-1] // 2), True
    depth = width if d.chance(70) else d.between(1, 4)
    shapes = [(*batch, queries, width), (*shared, keys, width), (*shared, keys, depth)]
    tensors = dict(zip(("query", "key", "value"), d.operands(shapes), strict=True))
    masking, shape = d.deal("mask", (None, "causal", "bool", "float")), (*batch, queries, keys)
    shape = shape[d.below(len(batch) + 1) :]

    def barring(values: np.ndarray) -> np.ndarray:
        is_barred = d.content.normals(values.size).reshape(values.shape) > 0.8
        return np.where(is_barred, d.content.pick((-math.inf, -1e4)), values)

    if masking == "causal":
        options["is_causal"] = True
    elif masking:
        is_bool = masking == "bool"
        mask = d.mask(shape) if is_bool else d.tensor(shape, kind="ordinary", transform=barring)
        options["attn_mask"] = mask
    return tensors | options


_TABLE = "weight.shape[0], weight.shape[-1], padding_idx=padding_idx"
_MISTAKES = [_beyond_the_table, retyped("input", [float32]), changed(padding_idx=[77, -77])]

OPS = [
    Op(
        "nn.functional.embedding",
        _embedding,
        FLOATS,
        [*_MISTAKES, lambda d: {"input": d.indices((2,), 2), "weight": d.tensor((2, 2, 2))}],
        indices=["input"],
        other_forms=[
            layer("nn.Embedding", f"{_TABLE}, scale_grad_by_freq=scale_grad_by_freq", "weight")
        ],
    ),
    Op(
        "nn.functional.embedding_bag",
        _embedding_bag,
        FLOATS,
        [*_MISTAKES, changed(mode=["min"]), _bags_of_rank_3, _too_many_weights],
        indices=["input", "offsets"],
        other_forms=[
            layer(
                "nn.EmbeddingBag",
                f"{_TABLE}, mode=mode, include_last_offset=include_last_offset",
                "weight",
                "input, offsets, per_sample_weights",
            )
        ],
    ),
    Op(
        "nn.functional.scaled_dot_product_attention",
        _attention,
        FLOATS,
        [misshapen("key"), misshapen("value", -2), retyped("key"), of_rank("query", 1)],
    ),
]
