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


def pattern(fault: Fault) -> tuple[str, str]:
    """What faults of one cause have in common, once shapes, numbers and names are taken out."""
    return fault.kind, _PARTICULARS.sub("#", fault.message)


class Groups(dict[tuple[str, str, Form], Group]):
    def add_case(self, failures: Iterable[Failure]) -> None:
        """A fault in many forms of a case is filed under the first, so that a fault of only the
        in-place form, say, gets a group of its own."""
        first: dict[tuple[str, str], Group] = {}
        for failure in failures:
            key, form = pattern(failure.fault), failure.check.call.form
            if key not in first:
                first[key] = self.setdefault((*key, form), Group())
                first[key].failures.append(failure)
            first[key].checks.add(id(failure.check))
            first[key].forms[form] = None
