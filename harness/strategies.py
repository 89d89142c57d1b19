"""`opparity.strategy`: an op's cases for a user's own Hypothesis tests."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from ..cases.case import seeded_choices
from ..cases.choices import ROUND, Choices, Seat, SeededChoices
from ..cases.scope import Outside
from ..protocol.arrays import named_arrays
from ..protocol.calls import Call
from ..protocol.declarations import Accuracy, Supports
from ..protocol.dialect import Limits
from ..protocol.dtypes import DType
from ..reference_impls.profile import Profile
from ..reference_impls.tensor import bounds_of
from ..reports.model import SEVERITIES
from .causes.symptoms import Failure
from .checking import ParityError
from .errors import RunError
from .example import inputs_text, message_of
from .in_process import InProcess, default_floating_point
from .judge import Judge
from .oracle import OUTPUTS
from .planning import Check, Plan, Terms, draw_plan
from .trial import Trial


class Sample:
    """One valid call of an op."""

    def __init__(self, plan: Plan, host: InProcess) -> None:
        assert plan.oracle
        self._check = Check(Call(host.op.signature, host.op.forms[0], plan.case.arguments))
        self._oracle, self._host = plan.oracle, host

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """Under PyTorch's names, with the framework's tensors."""
        return self._host.tensors(self._check.call.arguments)

    @property
    def expected(self) -> list[np.ndarray]:
        """Each output, in float64, complex128 or int64."""
        return [y.values.reshape(y.shape).copy() for y in self._oracle.expected(OUTPUTS)]

    @property
    def bounds(self) -> list[np.ndarray]:
        """The error that each element may have with no warning. Infinity is any."""
        return [bounds_of(y).reshape(y.shape).copy() for y in self._oracle.expected(OUTPUTS)]

    def assert_matches(self, result: object) -> None:
        """Raises ParityError if its dtype, shape or values would be an error in a run."""
        __tracebackhide__ = True
        outcome = self._host.outcome_of(result)
        with _as_the_reference_needs():
            verdict = Judge(self._host.op, self._oracle).verdict(self._check, outcome)
            errors = [fault for fault in verdict.faults if SEVERITIES[fault.kind] == "error"]
            failures = (Failure(Trial(self._check, self._oracle), fault) for fault in errors)
            message = next((message_of(failure)[0] for failure in failures), "")
        if message:
            raise ParityError(f"{message}\n{self!r}", self.arguments)

    def __repr__(self) -> str:
        call = self._check.call
        scalars = [f"{k} = {x!r}" for k, x in call.arguments.items() if not named_arrays({k: x})]
        lines = inputs_text(call, with_upstream=False) + scalars
        return f"<{call.signature.op} with {'; '.join(lines)}>"


class DrawnChoices:
    """Hypothesis's choices, for the generators."""

    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw

    def below(self, limit: int) -> int:
        return self._draw(st.integers(0, limit - 1))

    def dealt(self, deck: str, limit: int, seat: Seat | None) -> int:
        return DrawnChoices.below(self, limit)

    def shared_at(self, seat: Seat) -> Choices:
        return self

    def again(self, attempt: int) -> Choices:
        return self


class _Themed(DrawnChoices):
    """Hypothesis picks the theme and the shapes. The values come from a seed, and so stay as they
    are while it shrinks those."""

    def __init__(self, draw: st.DrawFn) -> None:
        super().__init__(draw)
        self._values = SeededChoices("strategy", draw(st.integers(0, 2**32)))

    def below(self, limit: int) -> int:
        return self._values.below(limit)

    def shared_at(self, seat: Seat) -> Choices:
        return DrawnChoices(self._draw)


def strategy(
    op: str,
    *,
    supports: Supports | None = None,
    accuracy: Accuracy | None = None,
    backend: str = "torch",
    device: object = "cpu",
) -> st.SearchStrategy[Sample]:
    """The valid calls of `op` that `supports` leaves, on tensors of `backend`."""

    def resolved() -> st.SearchStrategy[Sample]:
        host = InProcess(op, backend, device, supports, accuracy)
        declared = host.describe()
        scope = replace(
            host.op.scope(declared.supports),
            invalid_calls=False,
            gradient_order=0,
            forms=host.op.forms[:1],
        )
        # With a limit on shapes, they have a stream of choices of their own.
        terms = Terms(Limits(shapes=ROUND), scope, Profile(declared.accuracy))
        dtypes = [dtype for dtype in host.op.dtypes if dtype.name in scope.dtypes]
        dtypes.sort(key=lambda dtype: dtype is not host.op.main_dtype)
        if not (dtypes and _has_calls(host, dtypes[0], terms)):
            raise RunError(f"`supports` leaves no valid call of {host.op.name}")
        return st.sampled_from(dtypes).flatmap(lambda dtype: _samples(host, dtype, terms))

    # Collecting tests then costs nothing, and loading kernels does not count as drawing.
    return st.deferred(resolved)


def _has_calls(host: InProcess, dtype: DType, terms: Terms) -> bool:
    """This also loads the reference's kernels."""
    with _as_the_reference_needs(), suppress(Outside):
        for index in range(ROUND):
            choices = seeded_choices(host.op, dtype, 0, index, terms.limits)
            draw_plan(host.op, dtype, choices, terms)
        return True
    return False


@st.composite
def _samples(draw: st.DrawFn, host: InProcess, dtype: DType, terms: Terms) -> Sample:
    plan = None
    with _as_the_reference_needs(), suppress(Outside):
        plan = draw_plan(host.op, dtype, _Themed(draw), terms)
    assume(plan and plan.oracle and not plan.oracle.strict.context.may_refuse)
    assert plan
    return Sample(plan, host)


@contextmanager
def _as_the_reference_needs() -> Iterator[None]:
    with np.errstate(all="ignore"), default_floating_point():
        yield
