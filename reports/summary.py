"""A run in a few words."""

from __future__ import annotations

from typing import NamedTuple

from .model import Finding, KnownEntry, Run


class Cause(NamedTuple):
    """Findings of one op that differ only in dtype."""

    op: str
    dtypes: list[str]
    findings: list[Finding]

    @property
    def finding(self) -> Finding:
        return self.findings[self.dtypes.index("float32") if "float32" in self.dtypes else 0]


def causes(run: Run) -> list[Cause]:
    """Errors first, then warnings, then gaps."""
    found: dict[tuple[str, bool], Cause] = {}
    for cell in run.cells:
        for finding in cell.findings:
            key = finding.cause, finding.known
            cause = found.setdefault(key, Cause(cell.op, [], []))
            cause.dtypes.append(cell.dtype)
            cause.findings.append(finding)
    order = ("error", "warning", "gap")
    return sorted(found.values(), key=lambda cause: order.index(cause.finding.severity))


class Fixed(NamedTuple):
    entry: KnownEntry
    dtypes: list[str]
    """Where it is gone."""

    @property
    def can_go(self) -> bool:
        return set(self.dtypes) == set(self.entry.dtypes)


def fixed(run: Run) -> list[Fixed]:
    """The known entries that are gone in some or all of their dtypes."""
    gone: dict[str, list[str]] = {}
    for cell in run.cells:
        for identifier in cell.gone:
            gone.setdefault(identifier, []).append(cell.dtype)
    entries = run.known.entries if run.known else []
    return [Fixed(entry, gone[entry.id]) for entry in entries if entry.id in gone]


def headline(run: Run) -> str:
    severities = [cause.finding.severity for cause in causes(run)]
    counts = ", ".join(
        f"{count or 'no'} {severity}{'' if count == 1 else 's'}"
        for severity in ("error", "warning", "gap")
        for count in [severities.count(severity)]
    )
    if not run.complete:
        return f"INCOMPLETE: {len(run.cells)} of {len(run.planned)} cells were run; {counts}."
    if run.exit_code == 2:
        return f"NOTHING CHECKED: no cell had a decisive check; {counts}."
    unchecked = sum(cell.status in ("gap", "unchecked") for cell in run.cells)
    rest = f" {unchecked} of {len(run.cells)} cells were not checked." if unchecked else ""
    return f"{'FAILED' if run.exit_code else 'PASSED'}: {counts}.{rest}"
