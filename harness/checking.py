"""`opparity.check`: a user's own function, checked as one op."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..protocol.declarations import Accuracy, Supports
from ..reports.declared import allowances, left_out
from ..reports.model import NOT_CHECKED, Cell, Finding
from ..reports.summary import MEANINGS, by_cause, described, details
from ..reports.text import counted
from .cell import check_cell
from .errors import RunError
from .execution import Executor
from .findings import Draft
from .in_process import InProcess, default_floating_point
from .options import checked_options
from .selection import select_gates
from .settings import DEFAULT_SEED

_MOST_SHOWN = 3
_ADVICE = "If the function is not meant to take such calls, say so in `supports`."


class ParityError(AssertionError):
    def __init__(self, message: str, arguments: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.arguments = arguments
        """Of the smallest failing call, with the framework's tensors."""


class ParityWarning(UserWarning):
    pass


@dataclass(frozen=True)
class Checked:
    op: str
    dtypes: list[str]
    cases: int
    checks: int
    warnings: list[str]
    left_out: list[str]
    accuracy: list[str]

    def __str__(self) -> str:
        effort = f"{counted(self.cases, 'case')} in {', '.join(self.dtypes) or 'no dtype'}"
        lines = {"Accuracy profile": self.accuracy, "Left out": self.left_out}
        terms = [f"{title}: {'; '.join(items)}." for title, items in lines.items() if items]
        return "\n".join([f"Checked as {self.op}: {effort}.", *terms])


def check(
    function: Callable[..., Any],
    op: str,
    *,
    supports: Supports | None = None,
    accuracy: Accuracy | None = None,
    backend: str = "torch",
    device: object = "cpu",
    cases: int | None = None,
    seed: int = DEFAULT_SEED,
    fail_on: str | Sequence[str] = (),
) -> Checked:
    """Holds `function` to what PyTorch specifies for `op`, on tensors of `backend`.

    Raises ParityError, an AssertionError, with the smallest failing case. It is also raised if the
    function lacks something that `supports` does not leave out, or if nothing was checked.
    """
    __tracebackhide__ = True
    if not callable(function) or not isinstance(op, str):
        raise RunError("check takes a function, and then the name of an op")
    given = {"seed": seed, "fail_on": fail_on if isinstance(fail_on, str) else list(fail_on)}
    options = checked_options(given | ({} if cases is None else {"cases": cases}))
    gates = {"error", "gap", *select_gates(",".join(options["fail_on"]))}
    host = InProcess(op, backend, device, supports, accuracy)
    host.host(function)
    executor, cells = Executor(host, math.inf, shrinks_warnings="warning" in gates), []
    with default_floating_point():
        for dtype in sorted(host.op.dtypes, key=lambda dtype: dtype is not host.op.main_dtype):
            tally = check_cell(host.op.name, dtype.name, executor, seed, cases)
            cells.append(tally.cell)
            if failing := [d for d in tally.drafts.values() if d.finding.severity in gates]:
                error, cause = _failure(host, dtype.name, failing, _checked(host, cells))
                raise error from cause
    checked = _checked(host, cells)
    if lacking := _unchecked(host, cells):
        raise ParityError(f"{lacking}\n\n{checked}")
    for text in checked.warnings:
        warnings.warn(text, ParityWarning, stacklevel=2)
    return checked


def _checked(host: InProcess, cells: list[Cell]) -> Checked:
    causes = by_cause((c, f) for c in cells for f in c.findings if f.severity == "warning")
    supports = host.describe().supports.copy()
    supports.pop("forms")  # A function has no others.
    return Checked(
        host.op.name,
        [cell.dtype for cell in cells if cell.cases],
        sum(cell.cases for cell in cells),
        sum(cell.checks for cell in cells),
        [f"{c.op} in {', '.join(c.dtypes)}: {described(c.finding)}" for c in causes],
        list(left_out(supports)),
        list(allowances(host.describe().accuracy)),
    )


def _unchecked(host: InProcess, cells: list[Cell]) -> str:
    name, supported = host.op.name, host.op.scope(host.describe().supports).dtypes
    if not any(cell.dtype in supported for cell in cells):
        return f"Nothing was checked: {name} is defined in {', '.join(c.dtype for c in cells)}."
    for cell in cells:
        if cell.dtype in supported and cell.status in NOT_CHECKED:
            return f"Nothing was checked in {cell.dtype}: {MEANINGS[cell.status]}."
    return ""


def _failure(
    host: InProcess, dtype: str, drafts: list[Draft], checked: Checked
) -> tuple[ParityError, Exception | None]:
    """With what the function raised on the first case that is shown."""

    def urgency(draft: Draft) -> tuple[bool, int]:
        return draft.finding.severity != "error", -draft.finding.cases

    drafts = sorted(drafts, key=urgency)
    findings, call = [draft.finding for draft in drafts], drafts[0].example.calls[-1]
    parts = [f"The function does not behave as torch.{host.op.name} in {dtype}."]
    parts += [_in_full(finding, dtype) for finding in findings[:_MOST_SHOWN]]
    if more := findings[_MOST_SHOWN:]:
        parts.append("\n".join(f"Also: {described(finding)}" for finding in more))
    if any(f.kind in ("raised", "missing", "accepted") or _lacks_gradient(f) for f in findings):
        parts.append(_ADVICE)
    host.last_error = None
    if findings[0].kind in ("raised", "missing"):
        host.perform([[call]], math.inf)
    message = "\n\n".join([*parts, str(checked)])
    return ParityError(message, host.tensors(call.arguments)), host.last_error


def _in_full(finding: Finding, dtype: str) -> str:
    others = [name for name in finding.example_dtypes if name != dtype]
    lines = [*details(finding), *[f"also fails in {', '.join(others)}"] * bool(others)]
    return f"{finding.kind} in {counted(finding.cases, 'case')}: " + "\n  ".join(lines)


def _lacks_gradient(finding: Finding) -> bool:
    return "is not computed" in finding.message
