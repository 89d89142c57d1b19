"""Bringing a known-findings file in line with a run."""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ...protocol.dtypes import DTYPES
from ...reports.model import Cell, ErrorSize, Finding, Run
from ..causes.symptoms import GROWTH, Error, widest
from ..causes.triggers import common, from_words, in_words
from .entries import Contents, Entry, Example, Sample, WorstError
from .ranges import accepted_ranges

_LONGEST_EXAMPLE = 4000
"""Characters. A longer one would drown the review, and its entry goes without."""

Found = dict[str, Finding]
"""One cause's findings by dtype."""


class Accepted(NamedTuple):
    contents: Contents
    added: list[Entry]
    changed: list[Entry]
    removed: list[Entry]


def accept(run: Run, old: Contents, reason: str) -> Accepted:
    """Entries of the ops and dtypes that the run did not check stay as they are."""
    run = dataclasses.replace(run, cells=[cell for cell in run.cells if not cell.left_out])
    cells = {(cell.op, cell.dtype): cell for cell in run.cells}
    causes: dict[tuple[str, str], Found] = {}
    for cell in run.cells:
        for finding in cell.findings:
            causes.setdefault((cell.op, finding.cause), {})[cell.dtype] = finding
    before = {entry.id: entry for entry in old.finding}
    after = {}
    for entry in old.finding:
        gone = _gone_in(entry, run, old.sample.get(entry.op))
        if left := set(entry.dtypes) - gone:
            after[entry.id] = _in_dtypes(entry, left)
    removed = [entry for entry in old.finding if entry.id not in after]
    for (op, name), found in causes.items():
        checked = {dtype for cell_op, dtype in cells if cell_op == op}
        entry = _entry(op, found, after.get(name), checked)
        heirs = [before.get(name), *(e for e in removed if _is_renamed(e, entry))]
        reasons = [*(e.reason for e in heirs if e), *(f.reason for f in found.values()), reason]
        after[name] = replace(entry, reason=next(filter(None, reasons), ""))
    ops = sorted({entry.op for entry in after.values()})
    samples = {op: sample for op in ops if (sample := _sample(op, run, old.sample.get(op)))}
    entries = [after[name] for name in dict.fromkeys([*before, *sorted(after)]) if name in after]
    entries = [_sampled(entry, cells, samples.get(entry.op)) for entry in entries]
    return Accepted(
        replace(old, finding=entries, sample=samples, sweep=accepted_ranges(run, old.sweep)),
        [entry for entry in entries if entry.id not in before],
        [entry for entry in entries if before.get(entry.id, entry) != entry],
        [entry for entry in removed if entry.id not in after],
    )


def _gone_in(entry: Entry, run: Run, was: Sample | None) -> set[str]:
    cells = [cell for cell in run.cells if cell.op == entry.op]
    if run.known and any(listed.id == entry.id for listed in run.known.entries):
        return {cell.dtype for cell in cells if entry.id in cell.gone}
    # The run did not try the entry's example, so only the very same cases can clear it.
    seen = {cell.dtype for cell in cells if any(f.cause == entry.id for f in cell.findings)}
    cleared = {
        cell.dtype
        for cell in cells
        if was
        and cell.sample
        and _identity(was) == (run.seed, cell.sample.cases, cell.sample.generators)
        if cell.dtype not in seen and cell.status not in ("gap", "unchecked")
    }
    is_all_gone = entry.sampled_in and cleared >= set(entry.sampled_in) and not seen
    return cleared if is_all_gone else cleared & set(entry.sampled_in)


def _identity(sample: Sample) -> tuple[int, int, str]:
    return sample.seed, sample.cases, sample.generators


def _sampled(entry: Entry, cells: dict[tuple[str, str], Cell], sample: Sample | None) -> Entry:
    def shows_it(dtype: str) -> bool:
        cell = cells.get((entry.op, dtype))
        if cell is None or cell.sweep:
            return dtype in entry.sampled_in
        is_one_batch = bool(cell.sample and cell.cases <= cell.sample.cases)
        return is_one_batch and any(f.cause == entry.id and f.cases for f in cell.findings)

    dtypes = [dtype for dtype in entry.dtypes if sample and dtype in sample.dtypes]
    return replace(entry, sampled_in=list(filter(shows_it, dtypes)))


def _is_renamed(old: Entry, new: Entry) -> bool:
    a, b = from_words(old.trigger).keys(), from_words(new.trigger).keys()
    return (old.op, old.kind, old.symptom) == (new.op, new.kind, new.symptom) and (a <= b or b <= a)


def _in_dtypes(entry: Entry, dtypes: set[str]) -> Entry:
    if dtypes == set(entry.dtypes):
        return entry
    example = entry.example and replace(
        entry.example,
        fails_in=[name for name in entry.example.fails_in if name in dtypes],
        error={name: size for name, size in entry.example.error.items() if name in dtypes},
    )
    return replace(entry, dtypes=[name for name in DTYPES if name in dtypes], example=example)


def _entry(op: str, found: Found, old: Entry | None, checked: set[str]) -> Entry:
    findings = list(found.values())
    fresh = {dtype: f for dtype, f in found.items() if not (old and f.known)}
    dtypes = {*found, *(d for f in findings for d in f.example_dtypes if d in checked)}
    triggers = [from_words(item.trigger) for item in (*findings, *filter(None, [old]))]
    spares = [set(item.spares) for item in (*findings, *filter(None, [old]))]
    entry = Entry(
        id=findings[0].cause,
        op=op,
        kind=findings[0].kind,
        symptom=findings[0].symptom,
        dtypes=list(DTYPES),
        trigger=in_words(common(triggers)),
        spares=sorted(set.intersection(*spares)),
        worst_error=_worst_error(findings, old),
        sampled_in=old.sampled_in if old else [],
        example=old.example if old and not fresh else _example(fresh),
    )
    return _in_dtypes(entry, dtypes | set(old.dtypes if old else ()))


def _worst_error(findings: list[Finding], old: Entry | None) -> WorstError | None:
    was = old.worst_error if old else None
    size = start = was and ErrorSize(was.relative, was.absolute)
    for finding in findings:
        error = finding.error
        # What an entry already covers must not raise its limit, or each accept would loosen it.
        is_covered = (
            start and error and Error(error.relative, error.absolute or 0.0).fits(start, GROWTH)
        ) and finding.known
        size = size if is_covered else widest(size, error)
    return size and WorstError(
        relative=_short(size.relative), absolute=size.absolute and _short(size.absolute)
    )


def _example(found: Found) -> Example | None:
    def size(dtype: str) -> tuple[int, int, bool, int]:
        finding = found[dtype]
        reach = len(finding.example_dtypes)
        return -reach, finding.elements, dtype != "float32", len(str(finding.example))

    usable = [d for d, f in found.items() if f.example and len(str(f.example)) <= _LONGEST_EXAMPLE]
    if not usable:
        return None
    finding = found[dtype := min(usable, key=size)]
    errors = {name: _short(error) for name, error in finding.example_errors.items()}
    fails_in = [name for name in DTYPES if name in finding.example_dtypes]
    facts = {"dtype": dtype, "fails_in": fails_in, "error": errors}
    return msgspec.convert(facts | (finding.example or {}), Example)


def _sample(op: str, run: Run, old: Sample | None) -> Sample | None:
    samples = {c.dtype: c.sample for c in run.cells if c.op == op and c.sample}
    if not samples:
        return None if any(cell.op == op and not cell.sweep for cell in run.cells) else old
    first = next(iter(samples.values()))
    new = Sample(seed=run.seed, cases=first.cases, generators=first.generators, dtypes=[])
    if old is None or _identity(old) != _identity(new):
        old = new
    counts = {
        severity: {
            dtype: count
            for dtype in DTYPES
            if (
                count := (
                    samples[dtype].failing.get(severity)
                    if dtype in samples
                    else getattr(old, severity).get(dtype)
                )
            )
        }
        for severity in ("error", "gap", "warning")
    }
    return replace(new, dtypes=[d for d in DTYPES if d in samples or d in old.dtypes], **counts)


def _short(number: float) -> float:
    return float(f"{min(number, 1e308):.3g}")
