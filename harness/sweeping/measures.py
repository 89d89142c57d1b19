"""What runs of a sweep's inputs have shown, bin by bin."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ..causes.symptoms import Symptom
from ..judge import Fault


class Point(NamedTuple):
    """One input with one of its results."""

    ulps: float
    """-1 if there is no finite error."""
    number: int
    actual: float
    expected: float
    bound: float
    upstream: bytes


class Place(NamedTuple):
    result: int
    """0 is the output, and then come the operands' gradients."""
    bin: int


class Sort(NamedTuple):
    """Of failure."""

    explanation: str
    is_special: bool
    """Whether a NaN, an infinity or the sign of a zero is at fault."""


class Failing(NamedTuple):
    inputs: int
    first: int
    last: int
    worst: Point

    def joined(self, other: Failing) -> Failing:
        ends = min(self.first, other.first), max(self.last, other.last)
        return Failing(self.inputs + other.inputs, *ends, worse(self.worst, other.worst))


class Trouble(NamedTuple):
    """A fault of a whole call, such as a gap or a crash."""

    start: int
    size: int
    fault: Fault


def worse(first: Point, second: Point) -> Point:
    return second if (second.ulps, -second.number) > (first.ulps, -first.number) else first


@dataclass
class Measures:
    judged: dict[bool, int] = field(default_factory=lambda: {False: 0, True: 0})
    """Inputs whose outputs (False) and gradients (True) were held against the reference."""
    failed: int = 0
    warned: int = 0
    worst: dict[Place, Point] = field(default_factory=dict)
    failing: dict[tuple[Place, Sort], Failing] = field(default_factory=dict)
    troubles: dict[Symptom, Trouble] = field(default_factory=dict)
    """The first with each symptom."""
    seconds: float = 0.0

    def absorb(self, later: Measures) -> None:
        self.judged = {key: count + later.judged[key] for key, count in self.judged.items()}
        self.failed += later.failed
        self.warned += later.warned
        self.seconds += later.seconds
        self.troubles = later.troubles | self.troubles
        for place, point in later.worst.items():
            self.worst[place] = worse(self.worst.get(place, point), point)
        for key, failing in later.failing.items():
            self.failing[key] = (
                self.failing[key].joined(failing) if key in self.failing else failing
            )
