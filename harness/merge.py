"""Splitting a run into shards, and making one run of them again."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from ..reports.model import Run, Shard
from ..reports.store import RunFolder
from .errors import RunError
from .resume import differences, terms_of

Shards = Sequence[tuple[RunFolder, Run]]
BUILD_FACTS = ("version", "commit")
"""These must agree. Machines may differ in the others."""


@cache
def code_digest() -> str:
    """Of what makes and judges cases. Builds of one version may differ in it."""
    root = Path(__file__).parents[1]
    folders = ("cases", "harness", "reference_impls")
    sources = sorted(path for folder in folders for path in (root / folder).rglob("*.py"))
    return hashlib.sha256("".join(p.read_text("utf-8") for p in sources).encode()).hexdigest()[:12]


def as_shard(run: Run, text: str) -> Run:
    """Cells are dealt in turn, so that each shard gets its share of the slow ops."""
    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
    index, count = map(int, match.groups() if match else (0, 0))
    if not 1 <= index <= count:
        raise RunError(f"--shard takes I/N with I from 1 to N, such as 2/4, and not {text!r}")
    if count > len(run.planned):
        raise RunError(f"{count} shards are too many for {len(run.planned)} cells")
    shard = Shard(index, count, run.planned, code_digest())
    return replace(run, shard=shard, planned=run.planned[index - 1 :: count])


def merged(shards: Shards) -> tuple[Run, dict[str, str]]:
    """The whole run, and the text of each of its scripts."""
    _require_whole(shards)
    runs = [run for _, run in shards]
    first, planned = runs[0], _shard(*shards[0]).whole
    cells = {(cell.op, cell.dtype): cell for run in runs for cell in run.cells}
    if absent := [cell for cell in planned if tuple(cell) not in cells]:
        raise RunError(f"no shard has {' in '.join(absent[0])}, so one of them is damaged")
    scripts = {
        finding.repro: folder.script(finding).read_text("utf-8")
        for folder, run in shards
        for cell in run.cells
        for finding in cell.findings
    }
    facts = {
        name: "; ".join(dict.fromkeys(run.framework.get(name, "") for run in runs))
        for name in first.framework
    }
    command = re.sub(r"\0--shard[=\0][^\0]*", "", "\0".join(first.command)).split("\0")
    whole = replace(first, shard=None, planned=planned, command=command, framework=facts)
    whole.started = min(run.started for run in runs)
    whole.seconds = round(sum(run.seconds for run in runs), 3)
    whole.cells = [cells[op, dtype] for op, dtype in planned]
    return whole, scripts


def _require_whole(shards: Shards) -> None:
    seen: dict[int, Path] = {}
    first_folder, first = shards[0]
    for folder, run in shards:
        shard = _shard(folder, run)
        if unlike := differences(_terms(first_folder, first, run), _terms(folder, run, first)):
            listed = "".join(f"\n  {name}: {one}, and {other}" for name, one, other in unlike)
            raise RunError(f"{first_folder.path} and {folder.path} are not of one run:{listed}")
        if shard.index in seen:
            raise RunError(f"{seen[shard.index]} and {folder.path} are both shard {shard.name}")
        if not run.complete:
            raise RunError(f"shard {shard.name} in {folder.path} is incomplete; --resume it")
        seen[shard.index] = folder.path
    count = _shard(first_folder, first).count
    if missing := [f"{index}/{count}" for index in range(1, count + 1) if index not in seen]:
        raise RunError(f"missing: shard {', '.join(missing)}")


def _shard(folder: RunFolder, run: Run) -> Shard:
    if run.shard is None:
        raise RunError(f"{folder.path} is a whole run, and was not made with --shard")
    return run.shard


def _terms(folder: RunFolder, run: Run, other: Run) -> dict[str, object]:
    shard = _shard(folder, run)
    whole, whole_other = (
        replace(x, planned=x.shard.whole if x.shard else x.planned, shard=None)
        for x in (run, other)
    )
    facts = {f"the framework's {name}": run.framework.get(name) for name in BUILD_FACTS}
    own = {"the number of shards": shard.count, "opparity's code": shard.code}
    return terms_of(whole, whole_other) | facts | own
