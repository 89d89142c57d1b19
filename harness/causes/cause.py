"""Failures that have one cause, as far as experiments can tell."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ...protocol.calls import Call, Form
from ...reports.model import SEVERITIES, ErrorSize
from .symptoms import GROWTH, Failure, Symptom
from .traits import Traits
from .triggers import Trigger, holds

if TYPE_CHECKING:
    from ..known.entries import Entry


@dataclass(eq=False)
class Cause:
    symptom: Symptom
    kind: str
    """The symptom's, unless it turned out to be a matter of `state` or `signature`."""
    failures: list[Failure]
    shrunk: Failure | None = None
    needs: Trigger = field(default_factory=dict)
    """The traits without which the example passed."""
    trigger: Trigger = field(default_factory=dict)
    """Those, and the traits on which its failures gather."""
    spared: frozenset[str] = frozenset()
    """The forms in which the example passes."""
    limit: ErrorSize | None = None
    """The size of its errors, if far larger ones are another cause's."""
    is_predictable: bool = False
    """Whether most cases with the trigger fail."""
    is_repeatable: bool = True
    is_steady: bool = True
    """Whether the example is wrong by the same amount each time, which a stray read is not."""
    note: str = ""
    entry: Entry | None = None
    """Its entry in the known-findings file."""
    grown: str = ""
    window: str = ""
    """For a stretched call: the slice of its result that the example's numbers are of."""

    @property
    def severity(self) -> str:
        return SEVERITIES[self.kind]

    @property
    def example(self) -> Failure:
        return self.shrunk or self.failures[0]

    @property
    def cases(self) -> set[int]:
        return {failure.case for failure in self.failures}

    @property
    def checks(self) -> set[int]:
        """Their identities."""
        return {id(failure.source or failure.trial.check) for failure in self.failures}

    def has_symptom_of(self, other: Cause) -> bool:
        return (self.kind, self.symptom.pattern) == (other.kind, other.symptom.pattern)

    def is_as_large_as(self, failure: Failure, margin: float = GROWTH) -> bool:
        error = failure.error if self.limit else None
        return not (self.limit and error) or error.fits(self.limit, margin)

    def explains(self, call: Call, traits: Traits) -> bool:
        return holds(self.trigger, traits) and form_label(call.form) not in self.spared


def form_label(form: Form) -> str:
    return f"{form.style} {form.path}"


def identifier(op: str, kind: str, *identity: object) -> str:
    return f"{op}-{kind}-{hashlib.sha256(ascii(identity).encode()).hexdigest()[:6]}"
