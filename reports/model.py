"""What a run found, as plain data. docs/outputs.md describes how it is stored."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from ..protocol.declarations import Accuracy, Supports

_ERRORS = "crash timeout raised accepted shape dtype device value gradient alias state"
SEVERITIES = {
    **dict.fromkeys(_ERRORS.split(), "error"),
    **dict.fromkeys(("precision", "range", "message", "signature"), "warning"),
    **dict.fromkeys(("missing", "fallback"), "gap"),
}
STATUSES = {
    "error": "at least one new error",
    "known": "errors, all of them in the known-findings file",
    "warning": "warnings, and no error",
    "partial": "all that ran passed, but something is missing or could not be checked",
    "gap": "the backend lacks it",
    "unchecked": "it ran, but nothing in it was decisive",
    "left out": "it has no call that is declared to be supported",
    "pass": "every check passed",
}
BEYOND, LONG_AXIS = "more than 2^31 elements", "more than 65,535 along an axis"
"""What the large cases of a cell count as among its `triggers`."""
NOT_CHECKED = ("gap", "unchecked", "left out")


@dataclass
class Element:
    """Numbers are text, as JSON has no NaN, infinity or complex."""

    index: str
    expected: str
    actual: str
    error: str
    bound: str
    bad: bool


@dataclass
class Evidence:
    subject: str
    bad: int
    total: int
    worst: str
    elements: list[Element]
    passes_assert_close: bool


@dataclass
class ErrorSize:
    """How far off a cause's results are. A relative error is a share of the larger of the two."""

    relative: float
    """The worst among its failures ..."""
    absolute: float | None
    """... and likewise, if that measure is the steadier of the two."""


@dataclass
class Finding:
    """One cause in one dtype."""

    id: str
    cause: str
    """The id without the dtype, which the same cause has in every dtype."""
    form: str
    kind: str
    message: str
    repro: str
    checks: int
    forms: list[str]
    call: str
    inputs: list[str]
    evidence: Evidence | None
    cases: int = 0
    symptom: str = ""
    """What all its failures show, without their particulars. Empty in a version 1 run."""
    trigger: list[str] = field(default_factory=list)
    """What they all need. Each condition reads on after "only": "with NaN", "from length 32"."""
    spares: list[str] = field(default_factory=list)
    """The forms in which its example passes."""
    error: ErrorSize | None = None
    elements: int = 0
    """Of the largest tensor in the example."""
    example: dict[str, Any] | None = None
    """The smallest case by value, if it fails every time."""
    example_dtypes: list[str] = field(default_factory=list)
    """The dtypes in which that case was seen to fail."""
    example_errors: dict[str, float] = field(default_factory=dict)
    """Its absolute error in each, where that is finite and repeatable."""
    known: bool = False
    reason: str = ""
    """From its entry in the known-findings file."""
    grown: str = ""
    """If it has an entry and still fails the run: how it is worse than the entry says."""

    @property
    def severity(self) -> str:
        return SEVERITIES[self.kind]

    @property
    def only(self) -> str:
        """Such as "only when non-contiguous and with NaN", or nothing."""
        listed = " and ".join(filter(None, (", ".join(self.trigger[:-1]), *self.trigger[-1:])))
        return f"only {listed}" if listed else ""


@dataclass
class Sample:
    """A cell's first batch, against which a known-findings file holds later runs."""

    cases: int
    generators: str
    """A digest of the code that makes cases."""
    failing: dict[str, int]
    """The cases with a failure, by severity."""


@dataclass
class SweptInput:
    operands: list[str]
    actual: str
    expected: str
    ulps: float | None
    """None if a special value is at fault, and then `allowed` is too."""
    allowed: float | None


@dataclass
class FailingRange:
    """Of the first operand. Not all inputs in it need fail."""

    kind: str
    is_special: bool
    """Whether a NaN, an infinity or the sign of a zero is at fault."""
    low: str
    high: str
    inputs: int
    bins: tuple[int, int]
    """The first and the end, as a curve counts them."""
    worst: SweptInput


@dataclass
class Curve:
    """A sweep's errors in one result."""

    subject: str
    worst: SweptInput | None
    errors: list[float | None]
    """The worst in ULPs, of equally many values of the first operand each, in ascending order."""
    allowed: list[float | None]
    """The bound at each of those inputs."""
    ranges: list[FailingRange]


@dataclass
class Sweep:
    inputs: int
    operands: list[str]
    judged: str
    """Where."""
    ticks: dict[str, float]
    """Some values, and how far along a curve they lie, from 0 to 1."""
    curves: list[Curve]


@dataclass
class Cell:
    """One op in one dtype."""

    op: str
    dtype: str
    cases: int = 0
    checks: int = 0
    failed: int = 0
    warned: int = 0
    seconds: float = 0.0
    decisive: float | None = None
    """Of output elements. None if none was compared."""
    decisive_gradients: float | None = None
    forms: dict[str, int] = field(default_factory=dict)
    triggers: dict[str, int] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    unexercised: list[str] = field(default_factory=list)
    """What no judged check had: forms ("out form"), layouts, kinds of values, "gradients"."""
    sample: Sample | None = None
    """None if crashes or hangs cut the first batch short."""
    gone: list[str] = field(default_factory=list)
    """The known entries that list this dtype, and of which no sign was left here."""
    left_out: str = ""
    """Why the backend's `supports` leaves it no call."""
    skipped: list[str] = field(default_factory=list)
    """What was asked for and could not be checked, and why."""
    sweep: Sweep | None = None

    @property
    def status(self) -> str:
        if self.left_out and not self.cases:
            return "left out"
        severities = {finding.severity for finding in self.findings}
        if "error" in severities:
            is_new = any(f.severity == "error" and not f.known for f in self.findings)
            return "error" if is_new else "known"
        if not self.decisive or self.decisive_gradients == 0:
            return "gap" if "gap" in severities and self.decisive is None else "unchecked"
        if "warning" in severities:
            return "warning"
        return "partial" if severities or self.skipped else "pass"


@dataclass
class KnownEntry:
    """What a report needs of an entry in the known-findings file."""

    id: str
    op: str
    kind: str
    dtypes: list[str]
    reason: str


@dataclass
class KnownFile:
    path: str
    digest: str
    entries: list[KnownEntry]
    """Those of the ops in this run."""


@dataclass
class Shard:
    index: int
    count: int
    whole: list[list[str]]
    """The [op, dtype] of each cell of all shards."""
    code: str
    """A digest of opparity's sources."""

    @property
    def name(self) -> str:
        return f"{self.index}/{self.count}"


@dataclass
class Run:
    backend: str
    device: str
    command: list[str]
    seed: int
    cases_per_cell: int | None
    fail_on: list[str]
    started: str
    opparity_version: str
    machine: str
    planned: list[list[str]]
    """The [op, dtype] of each cell that was asked for."""
    framework: dict[str, str] = field(default_factory=dict)
    seconds: float = 0.0
    timeout: float = 20.0
    python: str | None = None
    """The backend's interpreter, if one was asked for."""
    mode: Literal["eager", "graph"] = "eager"
    imports: list[str] = field(default_factory=list)
    define: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    """Where else the worker looked for modules."""
    supports: Supports = field(default_factory=Supports)
    accuracy: Accuracy = field(default_factory=Accuracy)
    """These two are the adapter's with the user's."""
    sweep: bool = False
    large: bool = False
    reference_device: str | None = None
    """If one was asked for."""
    shard: Shard | None = None
    known: KnownFile | None = None
    cells: list[Cell] = field(default_factory=list)

    @property
    def place(self) -> str:
        """The device, and the mode unless it is eager."""
        return f"{self.device} in graph mode" if self.mode == "graph" else self.device

    @property
    def cases(self) -> int:
        return sum(cell.cases for cell in self.cells)

    @property
    def checks(self) -> int:
        return sum(cell.checks for cell in self.cells)

    @property
    def complete(self) -> bool:
        return len(self.cells) == len(self.planned)

    def fails(self, finding: Finding) -> bool:
        """With a known-findings file, a new gap fails too: it is something that got lost."""
        gates = {"error", *self.fail_on, *(["gap"] if self.known else [])}
        return finding.severity in gates and not finding.known

    @property
    def exit_code(self) -> int:
        if not self.complete or all(cell.status in NOT_CHECKED for cell in self.cells):
            return 2
        return int(any(self.fails(finding) for cell in self.cells for finding in cell.findings))
