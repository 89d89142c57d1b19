"""From what a backend did to what is wrong with it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..cases.declaration import Op
from ..protocol.arrays import Array
from ..protocol.calls import Call, Derivative, Outcome, Raised
from ..reference_impls.rules import TYPES, Cause
from ..reference_impls.tensor import Tensor
from ..reports.model import SEVERITIES
from .bounds import Miss, compare
from .oracle import GRADIENTS, Oracle, Subject, gradients_of
from .planning import Check

Comparison = Callable[[Oracle, Subject, Sequence[Array]], Miss | None]

PATHS = r"/\w+/\S+"
"""A source file's path names no cause, though `/paddle/` has "pad" in it."""


class Fault(NamedTuple):
    kind: str
    message: str
    in_backward: bool = False
    miss: Miss | None = None
    at_binding: bool = False
    """The arguments did not match the backend's parameters."""
    by_adapter: bool = False
    """Only the adapter can tell, so a script without it cannot."""
    derivative: Derivative = "first"
    """Which it is in, if it is in backward."""


SUBJECTS = {"first": "a gradient", "second": "a second derivative", "forward": "a tangent"}
_PASSES = {"first": "backward", "second": "double backward", "forward": "forward mode"}
UNTOLD_VIEW = Fault("missing", "nothing tells if the result is a view", by_adapter=True)


class Verdict(NamedTuple):
    faults: tuple[Fault, ...] = ()
    judged: bool = True
    """False if a gap left nothing to judge."""
    compared: tuple[Subject, ...] = ()
    """The results whose elements were held against the reference."""


class Judge:
    """Judges the checks of one case. Forms mostly give the same bytes, which are compared once."""

    def __init__(self, op: Op, oracle: Oracle | None, compare: Comparison = compare) -> None:
        self._op, self._oracle, self._compare = op, oracle, compare
        self._seen: dict[Subject, tuple[Sequence[Array | None], Fault | None]] = {}
        self._followed: tuple[tuple[Array, ...], Oracle] | None = None

    def verdict(self, check: Check, outcome: Outcome) -> Verdict:
        if outcome.fault and (outcome.is_fatal or not check.refusal):
            is_scripted = len(check.call.written) == bool(check.call.destination)
            is_untold = outcome.fault[0] == "alias" and not is_scripted
            return Verdict((Fault(*outcome.fault, by_adapter=is_untold),))
        if check.refusal:
            return _of_invalid_call(check.refusal, outcome)
        oracle = self._oracle
        assert oracle
        if outcome.outputs is None:
            assert outcome.raised
            fault = _of_refusal(outcome.raised)
            if fault.kind == "raised" and oracle.strict.context.may_refuse:
                return Verdict()
            return Verdict((fault,), judged=SEVERITIES[fault.kind] != "gap")

        if outcome.is_sequence != oracle.strict.is_sequence:
            given, wanted = (
                ("sequence", "tensor") if outcome.is_sequence else ("tensor", "sequence")
            )
            return Verdict((Fault("shape", f"returned a {given}, not a {wanted}"),))
        oracle, call = self._following(oracle, outcome.outputs), check.call
        faults = [self._of_results(oracle, check.subject, outcome.outputs)]
        compared = [check.subject]
        if not call.destination:
            faults.append(_of_views(outcome, not call.outs and self._op.views(call.arguments)))
        if outcome.raised:
            fault = _of_refusal(outcome.raised)
            message = f"{_PASSES[call.derivative]}: {fault.message}"
            fault = fault._replace(message=message, in_backward=True, at_binding=False)
            faults.append(fault._replace(derivative=call.derivative))
        elif outcome.gradients is not None and not self._is_consequence(faults[0], call):
            faults.append(self._of_results(oracle, gradients_of(call), outcome.gradients))
            compared.append(gradients_of(call))
        found = tuple(filter(None, faults))
        if oracle is not self._oracle:  # A script could hold only one of the legal answers.
            found = tuple(f._replace(by_adapter=True) if f.miss else f for f in found)
        return Verdict(found, True, tuple(compared))

    def _following(self, oracle: Oracle, outputs: tuple[Array, ...]) -> Oracle:
        if not oracle.strict.context.takes_proposal:
            return oracle
        if not self._followed or self._followed[0] != outputs:
            self._followed = outputs, oracle.following(outputs)
            self._seen.clear()
        return self._followed[1]

    def _is_consequence(self, of_outputs: Fault | None, call: Call) -> bool:
        """After a wrong output the gradient is wrong, and after that the second derivative."""
        first = self._seen.get(GRADIENTS, (None, None))[1] if call.derivative == "second" else None
        return any(fault and fault.kind in ("value", "gradient") for fault in (of_outputs, first))

    def _of_results(
        self, oracle: Oracle, subject: Subject, results: Sequence[Array | None]
    ) -> Fault | None:
        seen = self._seen.get(subject)
        if seen is None or seen[0] != results:
            fault = _of_results(oracle, subject, results, self._compare)
            fault = fault and fault._replace(derivative=subject.derivative)
            seen = self._seen[subject] = results, fault
        return seen[1]


def _of_invalid_call(cause: Cause, outcome: Outcome) -> Verdict:
    raised = outcome.raised
    if raised is None:
        return Verdict((Fault("accepted", f"gave a result although {cause.description}"),))
    if raised.in_graph:
        return Verdict(judged=raised.lacks is None)
    right_class = any(name in raised.classes for name in cause.classes)
    # An op that is absent refuses everything. That shows nothing; valid calls report the gap.
    explains = cause.keywords == TYPES if raised.lacks == "kernel" else right_class
    if raised.lacks and not (explains and raised.lacks not in ("keyword", "native")):
        return Verdict(judged=False)
    names_cause = re.search(cause.keywords, re.sub(PATHS, "", raised.message), re.IGNORECASE)
    if "NotImplementedError" in raised.classes and not names_cause:
        return Verdict(judged=False)
    if not right_class:
        problem = f"raised {raised.classes[0]}, not {cause.classes[0]}"
    elif not names_cause:
        problem = f"the error ({_first_line(raised.message)!r}) does not name the cause"
    else:
        return Verdict()
    return Verdict((Fault("message", f"{problem}, when {cause.description}"),))


def _of_refusal(raised: Raised) -> Fault:
    if raised.lacks == "spelling":
        return Fault("missing", _first_line(raised.message), by_adapter=True)
    if raised.lacks == "native":
        return Fault("fallback", _first_line(raised.message), by_adapter=not raised.in_graph)
    is_gap = raised.lacks in ("op", "kernel", "keyword") or "NotImplementedError" in raised.classes
    said = f"{raised.classes[0]}: {_first_line(raised.message)}"
    at_binding = raised.lacks in ("keyword", "overload")
    return Fault("missing" if is_gap else "raised", said, at_binding=at_binding)


def _first_line(message: str) -> str:
    return message.strip().partition("\n")[0][:300]


def _of_views(outcome: Outcome, returns_views: bool | None) -> Fault | None:
    if returns_views is None:
        return None
    if (not returns_views) not in outcome.views:
        pairs = zip(outcome.views, outcome.outputs or (), strict=True) if returns_views else ()
        is_untold = any(view is None and y.data for view, y in pairs)
        return UNTOLD_VIEW if is_untold else None
    if returns_views:
        return Fault("alias", "the result is a copy, not a view of the input")
    return Fault("alias", "the result shares memory with an input")


def _of_results(
    oracle: Oracle, subject: Subject, results: Sequence[Array | None], compare: Comparison
) -> Fault | None:
    expected, backward = oracle.expected(subject), subject.gradients
    what = SUBJECTS[subject.derivative] if backward else "the result"
    if len(results) != len(expected):
        return Fault("shape", f"returned {len(results)} tensors, not {len(expected)}")
    actuals = []
    for result, wanted in zip(results, expected, strict=True):
        if result is None:
            zeros = bytes(wanted.size * wanted.dtype.itemsize)
            actuals.append(Array(wanted.dtype.name, wanted.shape, zeros))
        elif result.shape != wanted.shape:
            return Fault("shape", f"{what} has shape {result.shape}, not {wanted.shape}", backward)
        elif result.dtype != wanted.dtype.name:
            return Fault("dtype", f"{what} is {result.dtype}, not {wanted.dtype}", backward)
        else:
            actuals.append(result)
    miss = compare(oracle, subject, actuals)
    if miss is None:
        return None
    if miss.explanation == "wrong":
        symptom = _symptom(miss.actual[miss.flags], miss.expected, miss.flags)
        symptom = "is not computed" if results[miss.position] is None else symptom
        return Fault("gradient" if backward else "value", f"{what} {symptom}", backward, miss)
    cause = (
        "loses accuracy" if miss.explanation == "precision" else "overflows or underflows inside"
    )
    return Fault(miss.explanation, f"{what} {cause}", backward, miss)


def _symptom(actual: np.ndarray, expected: Tensor, flags: np.ndarray) -> str:
    wanted = expected.values[flags]
    if np.isnan(wanted).all():
        return "loses a NaN"
    if not np.isfinite(actual).any():
        return "is not finite"
    return "has the wrong sign of zero" if (actual == wanted).all() else "is wrong"
