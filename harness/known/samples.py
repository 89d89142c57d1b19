"""Holding the number of failing cases against that of the accepted run."""

from __future__ import annotations

import hashlib
import math
import os
from collections import Counter
from functools import cache
from pathlib import Path

from ... import cases
from ...cases.scope import WHOLE
from .. import graph_cases, planning
from ..causes.symptoms import Failures
from ..planning import Terms
from .entries import Sample

# In standard deviations of the difference between two samples' failing shares.
STRAY, BY_CHANCE, _BEYOND_CHANCE = 1.5, 2.7, 4.0


def generators_digest(terms: Terms) -> str:
    """Where it and the seed are the same, so are the cases."""
    scope = "" if terms.scope is WHOLE else repr(terms.scope)
    own = Path(terms.source).read_bytes() if os.path.isfile(terms.source) else b""
    shared = f"{_digest_of_sources()}{terms.limits!r}{scope}"
    return hashlib.sha256(shared.encode() + own).hexdigest()[:8]


@cache
def _digest_of_sources() -> str:
    sources = sorted(Path(cases.__file__).parent.rglob("*.py"))
    sources += [Path(module.__file__ or "") for module in (planning, graph_cases)]
    return hashlib.sha256("".join(p.read_text("utf-8") for p in sources).encode()).hexdigest()


def failing_cases(failures: Failures) -> dict[str, int]:
    """By severity."""
    pairs = {(s.severity, failure.case) for s, group in failures.items() for failure in group}
    return dict(Counter(severity for severity, _ in pairs))


class Baseline:
    """The accepted run's sample of one cell, beside the cases that a batch `ran`."""

    def __init__(
        self, sample: Sample | None, dtype: str, seed: int, ran: range, terms: Terms, span: int
    ) -> None:
        """`span` cases share the backend's sets of shapes."""
        self.sample = sample if sample and dtype in sample.dtypes else None
        self._dtype, self._size, self.is_sample = dtype, len(ran), True
        self._together = span / min(terms.limits.shapes or span, span)
        """So many cases share their shapes, and tend to fail as one."""
        was = self.sample and (self.sample.seed, self.sample.cases, self.sample.generators)
        self.has_same_cases = ran.start == 0 and was == (seed, len(ran), generators_digest(terms))

    @classmethod
    def of_unsampled(cls, dtype: str, terms: Terms) -> Baseline:
        """For calls that are not drawn by chance, so that no failure is put down to a rare one."""
        baseline = cls(None, dtype, 0, range(1), terms, 1)
        baseline.is_sample = False
        return baseline

    def spread(self, failures: Failures, is_repeatable: bool) -> dict[str, str]:
        """For each severity in which clearly more cases fail than did, how many."""
        spread = {}
        for severity, now in failing_cases(failures).items() if self.sample else ():
            was = getattr(self.sample, severity).get(self._dtype, 0)
            # Rounding differs between processors, so warnings do even on the same cases.
            is_exact = self.has_same_cases and is_repeatable and severity != "warning"
            if now > was + 1 + was // 25 if is_exact else self.excess(now, was) > _BEYOND_CHANCE:
                spread[severity] = f"{now} of {self._size} cases fail, and {was} of {self._old} did"
        return spread

    def excess(self, now: int, was: int = 0) -> float:
        share = (was + now) / (self._old + self._size)
        variance = max(share * (1 - share), 1e-9) * self._together
        deviation = math.sqrt(variance * (1 / self._old + 1 / self._size))
        return (now / self._size - was / self._old) / deviation

    @property
    def _old(self) -> int:
        return self.sample.cases if self.sample else self._size
