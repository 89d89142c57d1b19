"""What a run found, as plain data. docs/outputs.md describes how it is stored."""

from __future__ import annotations

from dataclasses import dataclass, field

_ERRORS = "crash timeout raised accepted shape dtype device value gradient alias state"
SEVERITIES = {
    **dict.fromkeys(_ERRORS.split(), "error"),
    **dict.fromkeys(("precision", "range", "message", "signature"), "warning"),
    **dict.fromkeys(("missing", "fallback"), "gap"),
}
STATUSES = {
    "error": "at least one error",
    "warning": "warnings, and no error",
    "partial": "all that ran passed, but a form, an argument or gradients are missing",
    "gap": "the backend lacks it",
    "unchecked": "it ran, but nothing in it was decisive",
    "pass": "every check passed",
}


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
class Finding:
    id: str
    form: str
    kind: str
    message: str
    repro: str
    checks: int
    forms: list[str]
    call: str
    inputs: list[str]
    evidence: Evidence | None

    @property
    def severity(self) -> str:
        return SEVERITIES[self.kind]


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

    @property
    def status(self) -> str:
        severities = {finding.severity for finding in self.findings}
        if "error" in severities:
            return "error"
        if not self.decisive or self.decisive_gradients == 0:
            return "gap" if "gap" in severities and self.decisive is None else "unchecked"
        return "warning" if "warning" in severities else "partial" if severities else "pass"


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
    cells: list[Cell] = field(default_factory=list)

    @property
    def cases(self) -> int:
        return sum(cell.cases for cell in self.cells)

    @property
    def checks(self) -> int:
        return sum(cell.checks for cell in self.cells)

    @property
    def complete(self) -> bool:
        return len(self.cells) == len(self.planned)

    @property
    def exit_code(self) -> int:
        severities = {finding.severity for cell in self.cells for finding in cell.findings}
        if not self.complete:
            return 2
        if "error" not in severities and all(c.status in ("gap", "unchecked") for c in self.cells):
            return 2
        return int(bool(severities & {"error", *self.fail_on}))
