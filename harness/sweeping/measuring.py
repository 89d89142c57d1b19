"""Judging one run of a sweep's inputs, each for itself, on the current device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...protocol.arrays import Array
from ...protocol.calls import Call, Outcome
from ...reference_impls.elements import viewed, widened
from ...reference_impls.kernels.devices import library, on_host, placed
from ...reference_impls.primitives.comparison import ulps_off
from ...reference_impls.profile import Profile
from ...reference_impls.readings import STRICT
from ...reference_impls.tensor import EXACT, Tensor
from ..bounds import EXPLANATIONS, SEVERITY_ORDER, flags_of
from ..causes.symptoms import symptom_of
from ..judge import Judge
from ..oracle import Oracle, Subject
from ..planning import Check
from .inputs import Inputs
from .measures import Failing, Measures, Place, Point, Sort, Trouble

_ROW = 4096
"""A GPU is slow to find the place of a maximum in few long rows."""
_PASSES, _WRONG = 0, len(SEVERITY_ORDER)
"""Grades. Those between count the explanations."""


def oracle_for(call: Call, profile: Profile) -> Oracle:
    oracle = Oracle(call.signature, call.arguments, call.differentiate, profile)
    oracle.upstream = call.upstream
    return oracle


class Measuring:
    def __init__(self, inputs: Inputs, start: int, call: Call, profile: Profile) -> None:
        self._inputs, self._start, self._call, self._profile = inputs, start, call, profile
        self._size = call.arguments[inputs.operands[0]].shape[0]
        self._measures, self._grades = Measures(), None

    def measures(self, outcome: Outcome) -> Measures:
        oracle, measures = oracle_for(self._call, self._profile), self._measures
        verdict = Judge(self._inputs.op, oracle, self._compare).verdict(Check(self._call), outcome)
        for fault in verdict.faults:
            measures.troubles[symptom_of(fault)] = Trouble(self._start, self._size, fault)
        if self._grades is not None:
            measures.failed = int(np.count_nonzero(self._grades == _WRONG))
            measures.warned = int(np.count_nonzero(self._grades)) - measures.failed
        return measures

    def _compare(self, oracle: Oracle, subject: Subject, results: Sequence[Array]) -> None:
        self._measures.judged[subject.gradients] = self._size
        for position, expected in enumerate(oracle.expected(subject)):
            result, which = results[position], position + subject.gradients
            ulps = ulps_off(result, expected)
            flagged = np.flatnonzero(flags_of(result, expected, subject, STRICT))
            if len(flagged):
                grades = self._graded(subject, position, self._taken(result, flagged), flagged)
                ulps[flagged[grades == _PASSES]] = -1.0  # It is another of the legal answers.
                self._note_failing(which, result, expected, ulps, flagged, grades)
            points = self._points(result, expected, ulps, self._worst_of_bins(ulps))
            self._measures.worst |= {self._place(which, p): p for p in points if p.ulps >= 0}

    def _graded(self, subject: Subject, position: int, result: Array, at: np.ndarray) -> np.ndarray:
        """By the mildest explanation of each failure, under the legal answer that suits it best."""
        oracle, grades = self._oracle_at(at), library().full(len(at), _WRONG, np.uint8)
        readings = [(_PASSES, STRICT), *((1 + SEVERITY_ORDER.index(e), r) for e, r in EXPLANATIONS)]
        for alternative in oracle.alternatives():
            for grade, reading in readings:
                if (grades > grade).any():
                    expected = oracle.expected(subject, reading, alternative)[position]
                    fits = ~flags_of(result, expected, subject, reading)
                    grades[fits & (grades > grade)] = grade
        return grades

    def _note_failing(
        self, which: int, result: Array, expected: Tensor, ulps: Any, at: Any, grades: Any
    ) -> None:
        if self._grades is None:
            self._grades = library().zeros(self._size, np.uint8)
        self._grades[at] = np.maximum(self._grades[at], grades)
        sorts = 2 * grades + (ulps[at] <= 0.0)
        edges = placed(np.arange(0, self._size + self._inputs.in_bin, self._inputs.in_bin))
        for code in range(2, 2 * _WRONG + 2):
            if not len(own := at[sorts == code]):
                continue
            cuts = np.unique(on_host(np.searchsorted(own, edges))).tolist()
            parts = [own[start:stop] for start, stop in zip(cuts, cuts[1:], strict=False)]
            worst = np.stack([part[ulps[part].argmax()] for part in parts])
            sort = Sort(SEVERITY_ORDER[code // 2 - 1], bool(code % 2))
            for part, point in zip(parts, self._points(result, expected, ulps, worst), strict=True):
                ends = self._start + int(part[0]), self._start + int(part[-1])
                key = self._place(which, point), sort
                self._measures.failing[key] = Failing(len(part), *ends, point)

    def _worst_of_bins(self, ulps: np.ndarray) -> np.ndarray:
        in_bin = min(self._inputs.in_bin, self._size)
        rows = ulps.reshape(-1, width := min(in_bin, _ROW))
        first_rows = library().arange(0, len(rows), in_bin // width)
        worst_rows = first_rows + rows.max(1).reshape(len(first_rows), -1).argmax(1)
        return worst_rows * width + rows[worst_rows].argmax(1)

    def _points(self, result: Array, expected: Tensor, ulps: Any, at: np.ndarray) -> list[Point]:
        bounds = np.zeros(len(at)) if expected.bounds is EXACT else expected.bounds[at]
        numbers = at + self._start
        columns = ulps[at], numbers, widened(self._taken(result, at)), expected.values[at], bounds
        upstream = [on_host(self._taken(g, at).data) for g in self._call.upstream]
        scales = [g.tobytes() for g in upstream[0]] if upstream else [b""] * len(at)
        return list(map(Point, *(on_host(column).tolist() for column in columns), scales))

    def _taken(self, array: Array, at: np.ndarray) -> Array:
        bits: Any = viewed(array, np.dtype(f"i{self._inputs.dtype.itemsize}"))[at]
        return Array(array.dtype, (len(at),), bits)

    def _oracle_at(self, offsets: np.ndarray) -> Oracle:
        return oracle_for(self._inputs.picked(self._start, offsets, self._size), self._profile)

    def _place(self, which: int, point: Point) -> Place:
        return Place(which, point.number // self._inputs.in_bin)
