"""Losses."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...protocol.arrays import Array, Shape
from ...protocol.dtypes import COMPLEXES, DTYPES, FLOATS, float32, int64
from ...reference_impls.elements import widened
from ...reference_impls.ops import REFERENCES
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..forms import layer
from ..mistakes import changed, misshapen, of_rank, retyped


def _loss(name: str, module: str, generate: Generator, *mistakes: Generator, **facts: Any) -> Op:
    """Its module is called with what has no default, and made from `settings` or all the rest."""
    path = f"nn.functional.{name}"
    parameters = inspect.signature(REFERENCES[path]).parameters.values()
    inputs = [p.name for p in parameters if p.default is p.empty]
    settings = facts.pop("settings", None) or [p.name for p in parameters if p.name not in inputs]
    form = layer(f"nn.{module}", ", ".join(f"{k}={k}" for k in settings), "", ", ".join(inputs))
    reductions = ("mean", "sum", "none", "none", *["batchmean"] * (name == "kl_div"))

    def with_reduction(d: Draw) -> Arguments:
        return generate(d) | d.optional(85, reduction=d.deal("reduction", reductions))

    mistakes = (changed(reduction=["average"]), *mistakes)
    return Op(
        path, with_reduction, facts.pop("dtypes", FLOATS), mistakes, other_forms=[form], **facts
    )


def _shares(d: Draw, shape: Shape) -> Array:
    """From 0 to 1: both ends, points close to them, or hard labels."""

    def squeezed(values: np.ndarray) -> np.ndarray:
        values = np.nan_to_num(values)
        if d.content.chance(30):
            return np.clip(values, 0, 1) if d.content.chance(50) else (values > 0) * 1.0
        return 1 / (1 + np.exp(-values))

    return d.tensor(shape, transform=squeezed)


def _signs(d: Draw, shape: Shape) -> Array:
    return d.tensor(shape, kind="ordinary", transform=lambda x: np.where(x < 0, -1.0, 1.0))


def _weights(d: Draw, shape: Shape, *names: str) -> Arguments:
    kind = d.kind if d.kind in ("ties", "some specials") else "ordinary"
    wanted = [name for name in names if d.chance(40)]
    return {name: d.tensor(shape, d.dtype.real, kind=kind, transform=abs) for name in wanted}


def _residual(is_weighted: bool, d: Draw, **options: Sequence[float]) -> Arguments:
    shape = d.shape()
    shapes = d.broadcasting(shape, 2) if d.chance(25) else [shape, shape]
    arguments = dict(zip(("input", "target"), d.operands(shapes), strict=True))
    weights = (
        _weights(d, shape, "weight") if is_weighted and shapes[0] == shapes[1] == shape else {}
    )
    return arguments | weights | d.optional(**{k: d.pick(values) for k, values in options.items()})


def _binary(make: Callable[[Draw, Shape], Array], names: str, least: int, d: Draw) -> Arguments:
    shape = d.shape(least)
    weights = _weights(d, d.part_of(shape), *names.split())
    return {"input": make(d, shape), "target": _shares(d, shape)} | weights


def _signed(d: Draw, *names: str, **options: Sequence[float]) -> Arguments:
    shape = d.shape()
    arguments = dict(zip(names, d.operands([shape] * len(names)), strict=True))
    chosen = d.optional(**{name: d.pick(values) for name, values in options.items()})
    return arguments | {"target": _signs(d, shape)} | chosen


def _divergence(d: Draw) -> Arguments:
    shape, options = d.shape(), d.optional(50, log_target=d.chance(70))
    target = d.tensor(shape) if options.get("log_target") else _shares(d, shape)
    return {"input": d.tensor(shape), "target": target} | options


def _poisson(d: Draw) -> Arguments:
    shape = d.shape()
    options = d.optional(log_input=d.chance(40), full=d.chance(60), eps=d.pick((1e-8, 0.01)))
    input = d.tensor(shape, transform=None if options.get("log_input", True) else abs)
    return {"input": input, "target": d.tensor(shape, transform=abs)} | options


def _gaussian(d: Draw) -> Arguments:
    shape = d.shape(1)
    input, target = d.operands([shape, shape])
    own = d.deal("var", (shape, shape, shape[:-1], (*shape[:-1], 1), None))
    var = d.pick((0.5, 2.0, 0.0)) if own is None else d.tensor(own, transform=abs)
    options = d.optional(50, full=d.chance(70), eps=d.pick((1e-3, 0.5)))
    return {"input": input, "target": target, "var": var} | options


def _classified(has_logits: bool, d: Draw) -> Arguments:
    rank = d.pick((2, 2, 2, 1, 3, 4, 5))
    axis, shape = int(rank > 1), list(d.shape_of_rank(rank, d.pick((0, 1 % rank))))
    shape[axis] = count = max(shape[axis], 1)
    arguments = {"input": d.tensor(tuple(shape))} | _weights(d, (count,), "weight")
    if has_logits:
        arguments |= d.optional(45, label_smoothing=d.pick((0.1, 0.5, 1.0)))
        if d.deal("targets", range(4)) == 3:
            return arguments | {"target": _shares(d, tuple(shape))}
    rest, ignored = (*shape[:axis], *shape[axis + 1 :]), d.pick((-100, 0, count - 1, -1, 255))
    classes = d.indices(rest, count).dense().storage()
    is_ignored = d.content.normals(classes.size).reshape(rest) > d.content.pick(
        (9, 0.5, 9, 0.5, -9)
    )
    target = d.array(np.where(is_ignored, ignored, classes), rest, int64)
    return arguments | {"target": target} | ({} if ignored == -100 else {"ignore_index": ignored})


def _scores(d: Draw, most_classes: int) -> Shape:
    if d.size == "small" and d.chance(25):
        return (d.between(1, 5),)
    rows, count = d.shape_of_rank(2)
    return (rows, max(count, 1)) if count <= most_classes else (min(count, 2049), max(rows, 1))


def _multi_margin(d: Draw) -> Arguments:
    shape = _scores(d, 2**17)
    arguments = {"input": d.tensor(shape), "target": d.indices(shape[:-1], shape[-1])}
    options = d.optional(p=d.pick((2, 1, 2)), margin=d.pick((0.5, 2.0, 0.0, -1.0)))
    return arguments | options | _weights(d, shape[-1:], "weight")


def _multilabel_margin(d: Draw) -> Arguments:
    shape = _scores(d, 65)
    labels = d.distinct_indices(shape, shape[-1]).dense().storage()
    ends = d.content.normals(labels.size).reshape(shape) > 0.8
    return {"input": d.tensor(shape), "target": d.array(np.where(ends, -1, labels), shape, int64)}


def _cosine(d: Draw) -> Arguments:
    shape = d.shape_of_rank(d.pick((2, 2, 2, 1)), -1)
    first, second = d.operands([shape, shape])
    margin = d.optional(margin=d.pick((0.5, -0.5, 0.1)))
    return {"input1": first, "input2": second, "target": _signs(d, shape[:-1])} | margin


def _triplet(d: Draw) -> Arguments:
    tensors = d.operands([d.shape(1, 3, focus=-1)] * 3)
    options = d.optional(50, margin=d.pick((0.5, 3.0)), p=d.pick((1, 3, 2, 1.5)), swap=d.chance(80))
    names = "anchor", "positive", "negative"
    return (
        dict(zip(names, tensors, strict=True)) | options | d.optional(30, eps=d.pick((0.0, 0.01)))
    )


def _with_one(name: str, *bad: float) -> Generator:
    """One element of that tensor has a bad value."""

    def mistake(d: Draw) -> Arguments:
        arguments = d.generate(d)
        if type(x := arguments[name]) is Array:
            values = widened(x)
            values[d.below(len(values))] = d.pick(bad)
            arguments[name] = d.array(values, x.shape, DTYPES[x.dtype])
        return arguments

    return mistake


_TARGET, _WEIGHT = misshapen("target"), misshapen("weight")
_CLASS_MISTAKES = [_TARGET, _WEIGHT, _with_one("target", 77, -7), retyped("target", [float32])]
_weighted = partial(_loss, constants=["weight"])
_classifying = partial(_weighted, indices=["target"])
_pairing = partial(_loss, constants=["target"])

OPS = [
    _loss("mse_loss", "MSELoss", partial(_residual, True), _TARGET, settings=["reduction"]),
    _loss(
        "l1_loss",
        "L1Loss",
        partial(_residual, True),
        _TARGET,
        settings=["reduction"],
        dtypes=FLOATS + COMPLEXES,
    ),
    _loss(
        "smooth_l1_loss",
        "SmoothL1Loss",
        partial(_residual, False, beta=(0.5, 2.0, 0.0, 0.1)),
        *(_TARGET, changed(beta=[-1.0])),
    ),
    _loss(
        "huber_loss",
        "HuberLoss",
        partial(_residual, True, delta=(0.5, 2.0, 0.1)),
        *(_TARGET, changed(delta=[0.0, -1.0])),
        settings=["reduction", "delta"],
    ),
    _weighted(
        "binary_cross_entropy",
        "BCELoss",
        partial(_binary, _shares, "weight", 0),
        *(_TARGET, _with_one("input", 1.5, -0.5, np.nan), _with_one("target", 1.5, -0.5)),
    ),
    _loss(
        "binary_cross_entropy_with_logits",
        "BCEWithLogitsLoss",
        partial(_binary, Draw.tensor, "weight pos_weight", 0),
        _TARGET,
        constants=["weight", "pos_weight"],
    ),
    _loss(
        "multilabel_soft_margin_loss",
        "MultiLabelSoftMarginLoss",
        partial(_binary, Draw.tensor, "weight", 1),
        _TARGET,
    ),
    _pairing("soft_margin_loss", "SoftMarginLoss", lambda d: _signed(d, "input"), _TARGET),
    _loss("kl_div", "KLDivLoss", _divergence, _TARGET),
    _loss("poisson_nll_loss", "PoissonNLLLoss", _poisson, _TARGET),
    _loss(
        "gaussian_nll_loss", "GaussianNLLLoss", _gaussian, misshapen("var"), _with_one("var", -1)
    ),
    _classifying("nll_loss", "NLLLoss", partial(_classified, False), *_CLASS_MISTAKES),
    _classifying(
        "cross_entropy",
        "CrossEntropyLoss",
        partial(_classified, True),
        *(*_CLASS_MISTAKES[:3], changed(label_smoothing=[1.5])),
    ),
    _classifying(
        "multi_margin_loss", "MultiMarginLoss", _multi_margin, *_CLASS_MISTAKES, changed(p=[3])
    ),
    _loss(
        "multilabel_margin_loss",
        "MultiLabelMarginLoss",
        _multilabel_margin,
        *(_TARGET, _with_one("target", 77, -7), of_rank("input", 3)),
        indices=["target"],
    ),
    _pairing(
        "hinge_embedding_loss",
        "HingeEmbeddingLoss",
        lambda d: _signed(d, "input", margin=(0.5, 2.0, 0.0)),
        misshapen("input"),
    ),
    _loss(
        "margin_ranking_loss",
        "MarginRankingLoss",
        lambda d: _signed(d, "input1", "input2", margin=(0.5, 1.0, -1.0)),
        *(misshapen("input2"), of_rank("input2", 5)),
    ),
    _pairing(
        "cosine_embedding_loss",
        "CosineEmbeddingLoss",
        _cosine,
        *(misshapen("input2"), of_rank("input1", 3)),
    ),
    _loss(
        "triplet_margin_loss",
        "TripletMarginLoss",
        _triplet,
        *(misshapen("negative"), of_rank("positive", 4), changed(margin=[0.0, -1.0])),
    ),
]
