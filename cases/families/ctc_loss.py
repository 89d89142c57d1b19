"""Connectionist temporal classification."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np

from ...protocol.arrays import Shape
from ...protocol.dtypes import DTYPES, FLOATS, INTEGERS, DType, float32, int32, int64
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..mistakes import changed, in_dtype

# The dtypes of targets, input lengths and target lengths. None is a sequence of Python ints.
_INDEX_TYPES = (*product((int64, int32), repeat=3), (int64, None, None), (int32, None, None))
_INDICES = ("targets", "input_lengths", "target_lengths")


@dataclass
class _Alignment:
    steps: int
    batch: int
    classes: int
    longest: int


def _sizes(d: Draw) -> _Alignment:
    sizes = _Alignment(d.between(1, 8), d.between(1, 4), d.between(2, 6), d.between(1, 4))
    if d.size == "empty":
        sizes.longest = 0
    elif d.size in ("huge", "large"):
        sizes.steps, sizes.batch, sizes.classes = d.between(1, 2), 1, d.length()
    elif d.size != "small":
        focus = d.pick(("steps", "longest", "classes", "batch", "steps"))
        setattr(
            sizes, focus, d.length({"steps": 513, "longest": 129, "batch": 257}.get(focus, 1025))
        )
        if focus == "longest":
            sizes.steps, sizes.batch = sizes.longest * 3 // 2 + 2, d.between(1, 2)
    sizes.classes = max(sizes.classes, d.fixed.get("blank", 0) + 1)
    if d.scope.ranks and 3 not in d.scope.ranks:
        sizes.batch, (sizes.steps, sizes.classes) = 1, d.fitted((sizes.steps, sizes.classes))
    else:
        sizes.steps, sizes.batch, sizes.classes = d.fitted(
            (sizes.steps, sizes.batch, sizes.classes)
        )
    return sizes


def _index_types(d: Draw) -> list[tuple[DType, DType | None, DType | None]]:
    return [
        (targets, times, lengths)
        for targets, times, lengths in _INDEX_TYPES
        if all(t is None or t.name in d.scope.index_dtypes for t in (targets, times, lengths))
    ]


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    """Normalises the finite logits. Infinities become impossible classes, and NaNs stay."""
    logits = np.where(np.isinf(logits), -np.inf, logits)
    usable = np.where(np.isfinite(logits), logits, -1e308)
    top = usable.max(-1, keepdims=True)
    return logits - top - np.log(np.exp(usable - top).sum(-1, keepdims=True))


def _labels(d: Draw, count: int, classes: int, blank: int) -> list[int]:
    """Repeats are frequent, as a path must put a blank between them. So is the last class."""
    labels: list[int] = []
    for _ in range(count):
        label = d.pick((d.below(classes - 1), d.below(classes - 1), classes - 2))
        labels.append(labels[-1] if labels and d.chance(15) else label + (label >= blank))
    return labels


def _input_length(d: Draw, labels: list[int], steps: int) -> int:
    """Mostly enough; sometimes exactly enough, one too few, or 0."""
    needed = len(labels) + sum(a == b for a, b in pairwise(labels))
    enough = d.between(min(needed, steps), steps)
    return max(0, min(steps, d.pick((steps,) * 5 + (enough,) * 5 + (needed, needed - 1))))


def _ctc(d: Draw) -> Arguments:
    sizes = _sizes(d)
    unbatched = sizes.batch == 1 and d.rank((3, 2), least=2, most=3) == 2
    blank = d.fixed.get("blank", d.pick((0, 0, sizes.classes - 1, d.below(sizes.classes))))
    longest = sizes.longest if d.chance(15) else min(sizes.longest, (sizes.steps + 1) * 2 // 3)
    lengths = d.shuffled([longest, *(d.between(0, longest) for _ in range(sizes.batch - 1))])
    rows = [_labels(d, length, sizes.classes, blank) for length in lengths]
    times = [_input_length(d, labels, sizes.steps) for labels in rows]

    target_type, input_type, length_type = d.deal("index types", _index_types(d))
    if unbatched or d.chance(40):
        targets = d.array([label for row in rows for label in row], (sum(lengths),), target_type)
    else:
        width = longest + d.pick((0, 0, 1, 3))
        filler = d.pick((0, blank, sizes.classes - 1, -1))
        padded = [row + [filler] * (width - len(row)) for row in rows]
        targets = d.array(padded, (sizes.batch, width), target_type)

    def counts(values: list[int], dtype: DType | None) -> Any:
        if dtype is None:
            return d.sequence(values)
        return d.array(values, () if unbatched else (sizes.batch,), dtype)

    shape = (sizes.steps, *(() if unbatched else (sizes.batch,)), sizes.classes)
    # A few are not normalised, to catch an implementation that applies a softmax of its own.
    transform = (lambda logits: -abs(logits)) if d.chance(10) else _log_softmax
    reduction = d.deal("reduction", ("none", "mean", "sum", "none"))
    return {
        "log_probs": d.tensor(shape, transform=transform),
        "targets": targets,
        "input_lengths": counts(times, input_type),
        "target_lengths": counts(lengths, length_type),
        **d.optional(100 if blank else 50, blank=blank),
        **d.optional(50 if reduction == "mean" else 100, reduction=reduction),
        **d.optional(55, zero_infinity=d.chance(80)),
    }


def _plain_ctc(d: Draw) -> Arguments:
    """Five steps, two samples, four classes."""
    index = DTYPES[d.scope.index_dtypes[0]]
    return {
        "log_probs": d.tensor((5, 2, 4), transform=_log_softmax),
        "targets": d.array([[1, 2], [3, 1]], (2, 2), index),
        "input_lengths": d.array([5, 4], (2,), index),
        "target_lengths": d.array([2, 1], (2,), index),
    }


def _with(name: str, make: Callable[[Draw], Any], dtype: DType | None = None) -> Generator:
    def mistake(d: Draw) -> Arguments:
        values = np.array(make(d))
        shape: Shape = values.shape
        return _plain_ctc(d) | {
            name: d.array(values, shape, dtype or DTYPES[d.scope.index_dtypes[0]])
        }

    return mistake


_MISTAKES = [
    _with("input_lengths", lambda d: d.shuffled([5, 6])),
    _with("input_lengths", lambda d: d.shuffled([5, -1])),
    _with("input_lengths", lambda d: [5] * d.pick((1, 3))),
    _with("input_lengths", lambda d: [5, 4], float32),
    _with("target_lengths", lambda d: d.shuffled([2, 3])),
    _with("target_lengths", lambda d: d.shuffled([2, -1])),
    _with("target_lengths", lambda d: [1] * d.pick((1, 3))),
    _with("targets", lambda d: [1] * d.pick((2, 4))),
    _with("targets", lambda d: [[1, 2]] * d.pick((1, 3))),
    changed(_plain_ctc, blank=[4, -1]),
    changed(_plain_ctc, reduction=["average"]),
    lambda d: _plain_ctc(d) | {"log_probs": d.tensor((5, 2, 4, 1))},
    in_dtype(INTEGERS[1:], _plain_ctc),
]

OPS = [
    Op("nn.functional.ctc_loss", _ctc, FLOATS, _MISTAKES, derivatives=1, indices=_INDICES),
    Op(
        "nn.CTCLoss",
        _ctc,
        FLOATS,
        _MISTAKES,
        module="nn.CTCLoss",
        forward=4,
        derivatives=1,
        indices=_INDICES,
    ),
]
