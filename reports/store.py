"""The run folder: `run.json`, `cells.jsonl` and the scripts, from which all reports are made."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from .errors import StoreError
from .model import Cell, Element, Evidence, Finding, Run

FORMAT_VERSION = 1
REPORTS = ("report.html", "results.csv", "findings.csv")
_RUN, _CELLS = "run.json", "cells.jsonl"


class RunFolder:
    def __init__(self, path: Path) -> None:
        """Changes nothing yet, but refuses a folder where writing would destroy someone's files."""
        self.path = path
        nearest = next(p for p in (path, *path.resolve().parents) if p.exists())
        if not nearest.is_dir():
            raise StoreError(f"cannot write a run to {path}: {nearest} is a file")
        if not os.access(nearest, os.W_OK):
            raise StoreError(f"cannot write a run to {path}: {nearest} is not writable")
        taken = [name for name in (_RUN, _CELLS, *REPORTS) if (path / name).exists()]
        if taken and not self._holds_a_run():
            raise StoreError(
                f"{path / taken[0]} is not from an opparity run and would be overwritten; "
                "give --out another folder"
            )

    def begin(self, run: Run) -> None:
        """Replaces an earlier run. Only the files that it lists as its own are removed."""
        for script in self._own_scripts():
            script.unlink(missing_ok=True)
        for name in REPORTS:
            (self.path / name).unlink(missing_ok=True)
        (self.path / "repro").mkdir(parents=True, exist_ok=True)
        self.save(run)
        self.write(_CELLS, "")

    def add(self, cell: Cell, scripts: dict[str, str]) -> None:
        with (self.path / _CELLS).open("a", encoding="utf-8") as file:
            file.write(json.dumps(asdict(cell)) + "\n")
        for name, text in scripts.items():
            (self.path / name).write_text(text, encoding="utf-8")

    def save(self, run: Run) -> None:
        header = {f.name: getattr(run, f.name) for f in fields(run) if f.name != "cells"}
        totals = {"cases": run.cases, "checks": run.checks, "complete": run.complete}
        record = {"format_version": FORMAT_VERSION, **totals, "exit_code": run.exit_code, **header}
        lines = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items()]
        self.write(_RUN, "{\n" + ",\n".join(lines) + "\n}\n")

    def write(self, name: str, text: str) -> Path:
        """Whole or not at all."""
        partial = self.path / f".{name}.partial"
        partial.write_text(text, encoding="utf-8", newline="")
        return partial.replace(self.path / name)

    def script(self, finding: Finding) -> Path:
        return self.path / finding.repro

    def load(self) -> Run:
        header = json.loads((self.path / _RUN).read_bytes())
        run = Run(**{f.name: header[f.name] for f in fields(Run) if f.name != "cells"})
        run.cells = [_cell(record) for record in self._cell_records()]
        return run

    def _holds_a_run(self) -> bool:
        try:
            return "opparity_version" in json.loads((self.path / _RUN).read_bytes())
        except (OSError, ValueError, TypeError):
            return False

    def _cell_records(self) -> list[dict[str, Any]]:
        path = self.path / _CELLS
        # Whatever follows the last line break was cut short by a kill or a full disk.
        lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
        records = []
        for number, line in enumerate(lines, 1):
            try:
                records.append(json.loads(line))
            except ValueError as error:
                raise StoreError(f"{path}, line {number}, is damaged: {error}") from error
        return records

    def _own_scripts(self) -> list[Path]:
        findings = [finding for cell in self._cell_records() for finding in cell["findings"]]
        return [self.path / "repro" / Path(finding["repro"]).name for finding in findings]


def _cell(record: dict[str, Any]) -> Cell:
    record["findings"] = [_finding(item) for item in record["findings"]]
    return Cell(**record)


def _finding(record: dict[str, Any]) -> Finding:
    if evidence := record["evidence"]:
        evidence["elements"] = [Element(**element) for element in evidence["elements"]]
        record["evidence"] = Evidence(**evidence)
    return Finding(**record)
