"""The one failing call that a finding shows, with all that its report and its script need."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..protocol.arrays import Array, Stretch, named_arrays
from ..protocol.calls import Call
from ..protocol.dtypes import DType
from ..protocol.programs import with_scalars
from ..reference_impls.elements import widened
from ..reference_impls.readings import STRICT
from ..reference_impls.rules import Cause
from ..reference_impls.tensor import EXACT, Tensor, bounds_of
from ..reports.model import Element, Evidence
from .backend import Backend
from .bounds import Miss
from .causes.symptoms import Failure
from .oracle import gradients_of

_SHOWN_ELEMENTS = 12
_SHOWN_VALUES = 16

# The default (rtol, atol) of torch.testing.assert_close, by real dtype.
_ASSERT_CLOSE = {
    "float16": (1e-3, 1e-5),
    "bfloat16": (1.6e-2, 1e-5),
    "float32": (1.3e-6, 1e-5),
    "float64": (1e-7, 1e-7),
}


@dataclass(frozen=True)
class Example:
    size: int
    kind: str
    """How the call itself fails, whatever the finding's kind."""
    message: str
    calls: list[Call]
    """The failing call comes last."""
    spellings: list[str | None]
    needs_adapter: bool
    """Whether no script can show it without the adapter."""
    refusal: Cause | None
    may_refuse: bool
    in_backward: bool
    returns_views: bool | None
    is_sequence: bool
    live: list[int]
    """The outputs that are inexact."""
    expected: list[Tensor]
    """The outputs or, for a fault in backward, the gradients."""
    failing: int
    """Which of those has bad elements, if any has."""
    answers: list[tuple[np.ndarray, np.ndarray]]
    """Its legal values, with the bounds that a fix must meet."""
    signed_zeros: bool
    may_overflow: list[int]
    evidence: Evidence | None
    stretch: Stretch | None
    window: str
    """As a cause has it."""

    @property
    def call_text(self) -> str:
        call, spelling = self.calls[-1], self.spellings[-1]
        return (
            with_scalars(spelling, call)
            if spelling
            else f"the {call.form.style} form of {call.form.path}"
        )

    @property
    def inputs_text(self) -> list[str]:
        lines, stretch = inputs_text(self.calls[-1], with_upstream=self.in_backward), self.stretch
        if stretch:
            lines.append(f"each axis of {stretch.period} is repeated {stretch.times:,} times")
        return lines + [f"the numbers are of the slice {self.window}"] * bool(self.window)


def inputs_text(call: Call, with_upstream: bool) -> list[str]:
    arrays = named_arrays(call.arguments | {"upstream": call.upstream if with_upstream else ()})
    names = {id(array): name for name, array in arrays.items()}
    twins = {name: names.get(id(value), name) for name, value in call.arguments.items()}
    lines = [f"{name}: {_summary(array)}" for name, array in arrays.items()]
    lines += [f"{name}.shape[{axis}] is unknown to the graph" for name, axis in call.unknown]
    return lines + [f"{name} is {twin}" for name, twin in twins.items() if twin != name]


def message_of(failure: Failure) -> tuple[str, Evidence | None]:
    """With the worst element, if values are wrong."""
    fault, miss = failure.fault, failure.fault.miss
    if miss is None:
        return fault.message, None
    evidence = _evidence(
        miss, _name_of_result(failure.trial.call, miss.position, fault.in_backward)
    )
    worst = next(element for element in evidence.elements if element.index == evidence.worst)
    place = f" (in {evidence.subject})" if fault.in_backward else ""
    return f"{fault.message}: {worst.actual}, not {worst.expected}{place}", evidence


def make_example(failure: Failure, note: str, backend: Backend, window: str = "") -> Example:
    fault, (check, oracle, earlier) = failure.fault, failure.trial
    subject = gradients_of(check.call) if fault.in_backward else check.subject
    expected = oracle.expected(subject) if oracle and not check.refusal else []
    (message, evidence), miss, answers = message_of(failure), fault.miss, []
    if miss and oracle:
        own = miss.expected
        answers = [(own.values, np.maximum(bounds_of(own), bounds_of(miss.broken)))]
        legal = [oracle.expected(subject, STRICT, k)[miss.position] for k in oracle.alternatives()]
        answers += [(other.values, bounds_of(other)) for other in legal if other is not own]
    calls = [*earlier, check.call]
    spellings = backend.spell(calls)
    return Example(
        failure.trial.size,
        fault.kind,
        note + message + f" in the slice {window}" * bool(window),
        calls,
        spellings,
        fault.by_adapter or None in spellings,
        check.refusal,
        bool(oracle and oracle.strict.context.may_refuse and fault.miss),
        fault.in_backward,
        not check.call.outs and failure.trial.op.views(check.call.arguments),
        bool(oracle and oracle.strict.is_sequence),
        [k for k, y in enumerate(oracle.strict.outputs if oracle else ()) if y.dtype.inexact],
        [tensor.detached() for tensor in expected],
        miss.position if miss else 0,
        answers,
        bool(miss and miss.expected.bounds is EXACT and not fault.in_backward),
        np.flatnonzero(miss.may_overflow).tolist() if miss else [],
        evidence,
        oracle and oracle.stretch,
        window,
    )


def _name_of_result(call: Call, position: int, in_backward: bool) -> str:
    if not in_backward:
        return f"output {position}" if position else "the output"
    names = {id(array): name for name, array in named_arrays(call.arguments).items()}
    if call.derivative == "forward":
        return f"the tangent of output {position}" if position else "the output's tangent"
    sources = [names[id(x)] for x in call.differentiate]
    source = sources[position] if position < len(sources) else "the upstream gradient"
    return f"the {'second ' * (call.derivative == 'second')}gradient of {source}"


def _evidence(miss: Miss, subject: str) -> Evidence:
    expected, actual, bounds = miss.expected.values, miss.actual, bounds_of(miss.expected)
    errors = np.abs(actual.astype(np.complex128) - expected)
    ratios = np.where(miss.flags, np.nan_to_num(errors / bounds, nan=np.inf, posinf=np.inf), -1.0)
    worst = int(ratios.argmax())
    bad = np.flatnonzero(miss.flags)
    around = range(max(0, worst - 2), min(len(actual), worst + _SHOWN_ELEMENTS))
    shown = sorted(list(dict.fromkeys([worst, *bad[:6].tolist(), *around]))[:_SHOWN_ELEMENTS])

    def index_text(flat: int) -> str:
        return str([int(k) for k in np.unravel_index(flat, miss.expected.shape)])

    dtype = miss.expected.dtype
    digits = digits_of(dtype)
    elements = [
        Element(
            index_text(k),
            _number(expected[k].item(), digits),
            _number(actual[k].item(), digits),
            _number(errors[k], 3),
            _number(bounds[k], 3),
            bool(miss.flags[k]),
        )
        for k in shown
    ]
    rtol, atol = _ASSERT_CLOSE.get(dtype.real.name, (0, 0))
    close = np.isclose(actual, expected, rtol, atol, True) if dtype.inexact else actual == expected
    return Evidence(subject, len(bad), len(actual), index_text(worst), elements, bool(close.all()))


def digits_of(dtype: DType) -> int:
    """Decimal ones, enough to tell all its values apart."""
    return math.ceil(dtype.digits * math.log10(2)) + 1


def _number(value: complex, digits: int) -> str:
    return str(value) if isinstance(value, int) else f"{value:.{digits}g}"


def _summary(array: Array) -> str:
    values = widened(array)
    digits = 17 if array.dtype in ("float64", "complex128") else 9
    listed = [_number(value, digits) for value in values[:_SHOWN_VALUES].tolist()]
    listed += ["..."] * (len(values) > _SHOWN_VALUES)
    layout = f", {array.layout.name} (strides {array.layout.strides})" if array.layout else ""
    return f"{array.dtype}, shape {array.shape}{layout} = [{', '.join(listed)}]"
