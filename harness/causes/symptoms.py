"""What a failed check shows, without the particulars of its case."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...reports.model import SEVERITIES, ErrorSize
from ..judge import SUBJECTS, Fault, Verdict
from ..planning import Check
from ..trial import Trial

_DTYPE_NAME = r"\b(b?float|u?int|complex)\d+\b|\bbool\b"
_SCALAR_TYPE = r"\b(Bool|Byte|Char|Short|Int|Long|Half|BFloat16|(Complex)?(Float|Double))\b"
_PARTICULARS = re.compile(
    rf"\b[\w.]+\(\)|'[A-Z]\w*'|\"[^\"]*\"|\([^()]*\)|\[[^][]*\]|{_DTYPE_NAME}|{_SCALAR_TYPE}"
    r"|\b0x[\da-f]+|-?\d[\d.e+-]*|-?\b(inf|nan)\b"
)
# A bad read ends in any signal or any wrong number, so how it ended tells no causes apart.
_PLAIN = {
    "crash": "the worker dies",
    "value": "the result is wrong",
}
_FAILED_CHECK = re.compile(r"Check failed: [^(]*[^( )]")
"""Unlike a signal, this names the place."""
NAMED_KINDS = ("raised", "accepted", "dtype", "shape")
"""Their symptoms name their cause."""
LONGEST_PATTERN = 200
"""Characters. Where a long message was cut off depends on its particulars."""
GROWTH = 5
"""An error that is steady, or on the same input, has changed if it is this many times larger."""


class Symptom(NamedTuple):
    kind: str
    pattern: str

    @property
    def severity(self) -> str:
        return SEVERITIES[self.kind]

    @property
    def is_failed_check(self) -> bool:
        return self.kind == "crash" and self.pattern != _PLAIN["crash"]

    def fault_in(self, verdict: Verdict) -> Fault | None:
        return next((fault for fault in verdict.faults if symptom_of(fault) == self), None)


class Error(NamedTuple):
    """The largest among the bad elements of one result."""

    relative: float
    """As a share of the larger of the actual and the expected value, and at most 1."""
    absolute: float

    def fits(self, size: ErrorSize, margin: float) -> bool:
        if size.absolute is not None:
            return self.absolute <= margin * size.absolute
        return self.relative <= margin * size.relative


class Failure(NamedTuple):
    trial: Trial
    fault: Fault
    case: int = -1
    """Its case's position in the batch, if it was generated."""
    source: Check | None = None
    """The generated check that it was made from, by taking a trigger out."""

    @property
    def error(self) -> Error | None:
        miss = self.fault.miss
        if miss is None:
            return None
        actual, expected = miss.actual[miss.flags], miss.expected.values[miss.flags]
        dtype = miss.expected.dtype.real
        if actual.dtype.kind == "f":  # Just past the largest number is no great error.
            is_near = np.isinf(actual) & np.isfinite(expected) & (abs(expected) > dtype.max / 2)
            actual = np.where(is_near, np.sign(actual) * dtype.max, actual)
        # Integers are subtracted before they are widened, which would lose their last bits.
        gaps = np.nan_to_num(np.abs((actual - expected) * 1.0), nan=math.inf, posinf=math.inf)
        sizes = np.maximum(np.abs(actual * 1.0), np.abs(expected * 1.0))
        sizes = np.maximum(sizes, dtype.smallest_normal if dtype.inexact else 1.0)
        shares = np.nan_to_num(gaps / sizes, nan=1.0)
        return Error(min(float(shares.max()), 1.0), float(gaps.max()))


Failures = dict[Symptom, list[Failure]]


def symptom_of(fault: Fault) -> Symptom:
    if fault.kind == "alias" and "destination" in fault.message:
        return Symptom("alias", "the destination is not written as it should be")
    if fault.kind == "crash" and (check := _FAILED_CHECK.search(fault.message)):
        return Symptom("crash", _PARTICULARS.sub("#", printable(check[0])))
    if fault.kind == "gradient":
        return Symptom("gradient", f"{SUBJECTS[fault.derivative]} is wrong")
    pattern = _PLAIN.get(fault.kind) or _PARTICULARS.sub("#", printable(fault.message))
    return Symptom(fault.kind, pattern[:LONGEST_PATTERN])


def printable(text: str) -> str:
    """Backends put colour codes and stray bytes into their messages."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def passes(verdict: Verdict) -> bool:
    return verdict.judged and all(SEVERITIES[f.kind] == "warning" for f in verdict.faults)


def error_size(failures: Sequence[Failure]) -> ErrorSize | None:
    """A stray term is off by a steady amount, and a wrong factor by a steady share."""
    errors = [error for failure in failures if (error := failure.error)]
    if not errors:
        return None
    relative, absolute = zip(*errors, strict=True)
    is_steady = 0 < max(absolute) < math.inf and (
        max(absolute) * min(relative) * 10 < max(relative) * min(absolute)
    )
    return ErrorSize(max(relative), max(absolute) if is_steady else None)


def widest(a: ErrorSize | None, b: ErrorSize | None) -> ErrorSize | None:
    if not (a and b):
        return a or b
    absolute = max(a.absolute, b.absolute) if a.absolute and b.absolute else None
    return ErrorSize(max(a.relative, b.relative), absolute)


def by_error_size(failures: list[Failure]) -> list[list[Failure]]:
    """Slight and gross errors apart, if many are slight and nothing lies between the two."""
    if not failures or failures[0].fault.miss is None:
        return [failures]
    ranked = sorted(((f.error or Error(0, 0), k) for k, f in enumerate(failures)))
    shares = [error.relative for error, _ in ranked]
    for cut in range(1, len(ranked)):
        is_steady = shares[cut - 1] < 1.5 * shares[cut // 2]
        if shares[cut] > (GROWTH if is_steady else 1000) * shares[cut - 1]:
            slight, gross = (
                [failures[k] for k in sorted(k for _, k in part)]
                for part in (ranked[:cut], ranked[cut:])
            )
            size = error_size(slight)
            is_beyond = size and not any(error.fits(size, GROWTH) for error, _ in ranked[cut:])
            if len({f.case for f in slight}) >= 8 and is_beyond:
                return [slight, gross]
    return [failures]
