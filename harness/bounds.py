"""Deciding what a difference from the reference means, and how sharp a check was."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..protocol.arrays import Array
from ..protocol.dtypes import DType
from ..reference_impls.elements import widened
from ..reference_impls.primitives.comparison import outside
from ..reference_impls.readings import LENIENT, OVERFLOW, STRICT, UNDERFLOW, Reading
from ..reference_impls.tensor import EXACT, Tensor, bounds_of
from .oracle import Oracle, Subject

# From the mildest explanation to none at all.
EXPLANATIONS = (("precision", LENIENT), ("range", UNDERFLOW), ("range", OVERFLOW))
SEVERITY_ORDER = ("precision", "range", "wrong")


class Miss(NamedTuple):
    """Elements of one result that break the strict bound."""

    explanation: str
    """`precision`, `range`, or `wrong` when no lenient reading accounts for them."""
    position: int
    """Which output or gradient."""
    flags: np.ndarray
    actual: np.ndarray
    expected: Tensor
    broken: Tensor
    """The last reading that these elements fail, and so the bound that a fix must meet."""
    may_overflow: np.ndarray = np.empty(0, bool)
    """Beside wrong elements, those that overflow could excuse."""


def compare(oracle: Oracle, subject: Subject, actuals: Sequence[Array]) -> Miss | None:
    """The worst miss among the results, against whichever legal answer suits them best."""
    failing: list[tuple[bool, list[tuple[int, np.ndarray]]]] = []
    for alternative in oracle.alternatives():
        flagged = [
            (position, flags)
            for position, expected in enumerate(oracle.expected(subject, STRICT, alternative))
            if np.count_nonzero(flags := flags_of(actuals[position], expected, subject, STRICT))
        ]
        if not flagged:
            return None
        failing.append((alternative, flagged))
    misses = [
        max(
            (_explain(oracle, subject, alternative, k, actuals[k], flags) for k, flags in flagged),
            key=_severity,
        )
        for alternative, flagged in failing
    ]
    return min(misses, key=lambda miss: (_severity(miss), np.count_nonzero(miss.flags)))


def _severity(miss: Miss) -> int:
    return SEVERITY_ORDER.index(miss.explanation)


def _explain(
    oracle: Oracle,
    subject: Subject,
    alternative: bool,
    position: int,
    result: Array,
    flags: np.ndarray,
) -> Miss:
    expected = broken = oracle.expected(subject, STRICT, alternative)[position]
    actual = widened(result)
    if expected.bounds is EXACT:
        # A copy keeps every bit, but a conversion is arithmetic, which may flush subnormals.
        had, got = (
            np.append(np.real(x[flags]), np.imag(x[flags])) for x in (expected.values, actual)
        )
        is_lost = (got == 0) & np.isin(had, oracle.converted_subnormals(expected.dtype))
        is_flushed = (had != got).any() and (is_lost | (had == got)).all()
        return Miss(
            "precision" if is_flushed else "wrong", position, flags, actual, expected, broken
        )
    lenient = expected
    for explanation, reading in EXPLANATIONS:
        broken, lenient = lenient, oracle.expected(subject, reading, alternative)[position]
        remaining = flags & flags_of(result, lenient, subject, reading)
        if not remaining.any():
            return Miss(explanation, position, flags, actual, expected, broken)
        flags = remaining
    may_overflow = np.isinf(lenient.bounds) & np.isfinite(broken.bounds)
    return Miss("wrong", position, flags, actual, expected, broken, may_overflow)


def flags_of(result: Array, expected: Tensor, subject: Subject, reading: Reading) -> np.ndarray:
    flags = outside(result, expected, signed_zeros=not subject.gradients)
    if reading is OVERFLOW and not subject.gradients:
        # Overflow leaves an infinity, a NaN or, after a division, 0. It excuses no other output.
        # A gradient may be a sum in which only some terms were lost.
        actual = widened(result)
        flags |= np.isfinite(actual) & (actual != 0)
    return flags


def decisive_margin(dtype: DType) -> float:
    return 0.1 if dtype.is_half else 1e-4


def error_threshold(
    oracle: Oracle, subject: Subject, position: int, alternative: bool = False
) -> np.ndarray:
    """How far off each element of a result must be for that to be an error."""
    strict = oracle.expected(subject, STRICT, alternative)[position]
    if strict.bounds is EXACT or not strict.dtype.inexact:
        return bounds_of(strict)
    reading = OVERFLOW if subject.gradients else UNDERFLOW
    widest = oracle.expected(subject, reading, alternative)[position]
    return np.maximum(strict.bounds, widest.bounds)


def decisive_shares(oracle: Oracle, subject: Subject) -> list[float]:
    """For each result that has elements, the share where being off by the margin is an error."""
    shares = []
    for position, y in enumerate(oracle.expected(subject)):
        if y.size and y.bounds is EXACT:
            shares.append(1.0)
        elif y.size:
            threshold, sizes = error_threshold(oracle, subject, position), np.abs(y.values)
            sharp = (threshold < decisive_margin(y.dtype) * sizes) & (sizes <= y.dtype.max)
            shares.append(int(np.count_nonzero(sharp | (threshold == 0))) / y.size)
    return shares
