"""Connectionist temporal classification."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import get_args

import numpy as np

from ...protocol.dtypes import Category
from ..kernels.devices import on_host, placed
from ..primitives.arithmetic import divide
from ..primitives.ctc import ctc
from ..primitives.movement import insert_axis, reshape
from ..primitives.reductions import mean_over, sum_over
from ..primitives.selection import equal, where
from ..rules import NOT_FLOATING, SIZES, TYPES, Cause, Unspecified, require
from ..tensor import Tensor
from .losses import UNKNOWN_REDUCTION, Reduction
from .registry import reference

Lengths = Tensor | Sequence[int]

WRONG_RANK = Cause("log_probs or targets has the wrong number of dims", r"dim|\dD|rank|shape")
NO_LOG_PROBS = Cause("log_probs is empty", rf"{SIZES}|empty")
FRACTIONAL_LENGTHS = Cause("lengths are not integers", TYPES)
BLANK_OUT_OF_RANGE = Cause("blank is not one of the classes", r"blank")
WRONG_BATCH = Cause("lengths or targets do not match the batch", rf"{SIZES}|batch")
NEGATIVE_LENGTH = Cause("a length is negative", r"length")
INPUT_TOO_SHORT = Cause("an input length exceeds the time steps", r"length")
TARGETS_TOO_SHORT = Cause("the target lengths do not match the targets", r"length|target")


@reference("nn.functional.ctc_loss")
@reference("nn.CTCLoss")
def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Lengths,
    target_lengths: Lengths,
    blank: int = 0,
    reduction: Reduction = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    """Minus the log of the total probability of the alignments of each target with its input.

    The mean first divides each sample's loss by its target's length, or by 1 if that is 0.
    """
    require(reduction in get_args(Reduction), UNKNOWN_REDUCTION)
    require(log_probs.dtype.category is Category.FLOAT, NOT_FLOATING)
    require(log_probs.ndim in (2, 3) and targets.ndim in (1, 2), WRONG_RANK)
    require(log_probs.size, NO_LOG_PROBS)
    batched = log_probs if log_probs.ndim == 3 else insert_axis(log_probs, 1)
    steps, batch, classes = batched.shape
    require(0 <= blank < classes, BLANK_OUT_OF_RANGE)
    times, lengths = _lengths(input_lengths, batch), _lengths(target_lengths, batch)
    require(max(times) <= steps, INPUT_TOO_SHORT)
    starts = _target_starts(targets, lengths)
    labels = on_host(targets.values).astype(np.int64, copy=False)
    for start, length in zip(starts, lengths, strict=True):
        if not all(0 <= label < classes and label != blank for label in labels[start:][:length]):
            raise Unspecified("a target holds the blank, or is not one of the classes")

    losses = ctc(batched, labels, starts, times, lengths, blank)
    if zero_infinity:
        losses = where(equal(losses, math.inf), 0.0, losses)
    if reduction == "none":
        return reshape(losses, log_probs.shape[1:-1])
    if reduction == "sum":
        return reshape(sum_over(losses, [0]), ())
    divisors = Tensor(losses.dtype, (batch,), placed(np.maximum(lengths, 1.0)))
    return reshape(mean_over(divide(losses, divisors), [0]), ())


def _lengths(given: Lengths, batch: int) -> np.ndarray:
    require(not (isinstance(given, Tensor) and given.dtype.inexact), FRACTIONAL_LENGTHS)
    lengths = on_host(given.values) if isinstance(given, Tensor) else np.array(given, np.int64)
    require(len(lengths) == batch, WRONG_BATCH)
    require(min(lengths) >= 0, NEGATIVE_LENGTH)
    return lengths


def _target_starts(targets: Tensor, lengths: np.ndarray) -> np.ndarray:
    """Where each sample's labels begin: in its own padded row, or after those before it."""
    if targets.ndim == 1:
        require(targets.size == sum(lengths), TARGETS_TOO_SHORT)
        return lengths.cumsum() - lengths
    require(targets.shape[0] == len(lengths), WRONG_BATCH)
    require(max(lengths) <= targets.shape[1], TARGETS_TOO_SHORT)
    return np.arange(len(lengths)) * targets.shape[1]
