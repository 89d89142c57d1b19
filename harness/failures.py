"""Collecting failed checks that look alike."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..protocol.arrays import named_arrays
from ..protocol.calls import Call, Form
from ..protocol.dtypes import DTYPES
from .judge import Fault
from .planning import Check, Plan

_DTYPE_NAME = r"\b(b?float|u?int|complex)\d+\b|\bbool\b"
# Without these, the messages of one cause are the same.
_PARTICULARS = re.compile(
    rf"\(last output.*|'[A-Z]\w*'|\"[^\"]*\"|\([^()]*\)|\[[^][]*\]|{_DTYPE_NAME}|-?\d[\d.e+-]*"
)


class Failure(NamedTuple):
    fault: Fault
    plan: Plan
    check: Check
    history: list[list[Call]]
    """The calls of the batch's cases ..."""
    position: int
    """... and how many of them came before this one's."""

    @property
    def size(self) -> int:
        arrays = named_arrays(self.check.call.arguments).values()
        return sum(len(x.data) // DTYPES[x.dtype].itemsize + len(x.shape) for x in arrays)


@dataclass
class Group:
    failures: list[Failure] = field(default_factory=list)
    """One for each case."""
    checks: set[int] = field(default_factory=set)
    """The identities of all its checks."""
    forms: dict[Form, None] = field(default_factory=dict)


Key = tuple[str, str, str]
"""A kind, a message's pattern, and the first form that shows it."""


class Groups(dict[Key, Group]):
    def add_case(self, failures: Iterable[Failure]) -> None:
        """A fault in many forms of a case is filed under the first, so that a fault of only the
        in-place form, say, gets a group of its own. One gap lists all the forms that have it."""
        first: dict[tuple[str, str], Group] = {}
        for failure in failures:
            fault, form = failure.fault, failure.check.call.form
            symptom = fault.kind, _PARTICULARS.sub("#", fault.message)
            if symptom not in first:
                is_gap = fault.kind == "missing" and not fault.at_binding
                key = (*symptom, "" if is_gap else f"{form.style} {form.path}")
                first[symptom] = self.setdefault(key, Group())
                first[symptom].failures.append(failure)
            first[symptom].checks.add(id(failure.check))
            first[symptom].forms[form] = None
