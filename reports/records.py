"""A run as the text of `run.json` and `cells.jsonl`, and back, with all damage named."""

from __future__ import annotations

import codecs
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, TypedDict

import msgspec

from ..protocol.declarations import Supports
from ..protocol.dtypes import DTYPES
from .errors import StoreError
from .migrations import FORMAT_VERSION, always_stored, current_cell, current_header
from .model import SEVERITIES, Cell, Finding, Run

# The text goes through `json` because msgspec's own refuses lone surrogates, which is how Python
# holds the undecodable bytes of an argument or a path.


class _Versioned(TypedDict):
    format_version: Annotated[int, msgspec.Meta(ge=1)]


class _Extent(TypedDict):
    complete: bool
    planned: Annotated[list[tuple[str, str]], msgspec.Meta(min_length=1)]


def header_text(run: Run) -> str:
    header = asdict(replace(run, cells=[]))
    del header["cells"]
    totals = {"cases": run.cases, "checks": run.checks, "complete": run.complete}
    record = {"format_version": FORMAT_VERSION, **totals, "exit_code": run.exit_code, **header}
    lines = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def cell_line(cell: Cell) -> str:
    return json.dumps(asdict(cell)) + "\n"


def read_run(header_path: Path, cells_path: Path) -> tuple[Run, int]:
    """The run, with its cells in the planned order, and the version that it is stored in."""
    with _blaming(header_path):
        record = json.loads(header_path.read_bytes())
        version = msgspec.convert(record, _Versioned)["format_version"]
        if version > FORMAT_VERSION:
            raise StoreError(
                f"{header_path} has format_version {version}, and this opparity reads up to "
                f"{FORMAT_VERSION}; upgrade opparity"
            )
        extent = msgspec.convert(record, _Extent)
        run = _run(record, version)
    cells: dict[tuple[str, str], Cell | None] = dict.fromkeys(extent["planned"])
    for number, record in _cell_records(cells_path):
        with _blaming(f"{cells_path}, line {number},"):
            cell = _cell(record, version)
            key = cell.op, cell.dtype
            if key not in cells or cells[key]:
                cause = (
                    "is there twice" if key in cells else f"is not planned in {header_path.name}"
                )
                raise ValueError(f"the cell of {cell.op!r} in {cell.dtype!r} {cause}")
            cells[key] = cell
    absent = [key for key, cell in cells.items() if not cell]
    if absent and extent["complete"]:
        raise StoreError(
            f"{cells_path} is damaged: {header_path.name} says that the run is complete, but "
            f"{len(absent)} of its {len(cells)} cells are missing, first {' in '.join(absent[0])}"
        )
    run.cells = [cell for cell in cells.values() if cell]
    return run, version


@contextmanager
def _blaming(place: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"cannot read {place}: {error.strerror}") from error
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if isinstance(place, Path) else ""
        cause = f"bad JSON at {line}column {error.colno}: {error.msg}"
        raise StoreError(f"{place} is damaged: {cause if error.doc else 'it is empty'}") from error
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise StoreError(f"{place} is damaged: {error}") from error


def _cell_records(path: Path) -> Iterator[tuple[int, Any]]:
    with _blaming(path):
        lines = path.read_bytes().removeprefix(codecs.BOM_UTF8).split(b"\n")
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        with _blaming(f"{path}, line {number},"):
            try:
                record = json.loads(line)
            except json.JSONDecodeError:
                if number == len(lines) and line.startswith(b"{"):
                    return  # A kill or a full disk cut it short.
                raise
        yield number, record


def _run(record: Any, version: int) -> Run:
    run = msgspec.convert(current_header(record, version) | {"cells": []}, Run)
    _check_fields(run, record, version, "$")
    seen = set()
    for k, (op, dtype) in enumerate(run.planned):
        _require(dtype in DTYPES, f"Unknown dtype {dtype!r}", f"$.planned[{k}]")
        _require((op, dtype) not in seen, "A cell is planned twice", f"$.planned[{k}]")
        seen.add((op, dtype))
    for pattern, own in run.supports.get("ops", {}).items():
        _require(
            "ops" not in msgspec.convert(own, Supports), "It is nested", f"$.supports.{pattern}"
        )
    for gate in run.fail_on:
        _require(gate in SEVERITIES.values(), f"Unknown severity {gate!r}", "$.fail_on")
    for k, entry in enumerate(run.known.entries if run.known else []):
        _require(entry.kind in SEVERITIES, f"Unknown kind {entry.kind!r}", f"$.known.entries[{k}]")
    return run


def _cell(record: Any, version: int) -> Cell:
    cell = msgspec.convert(current_cell(record, version), Cell)
    _check_fields(cell, record, version, "$")
    for curve in cell.sweep.curves if cell.sweep else ():
        _require(all(r.kind in SEVERITIES for r in curve.ranges), "Unknown kind", "$.sweep")
    _require(not cell.sweep or bool(cell.sweep.operands), "There is no operand", "$.sweep")
    for k, finding in enumerate(cell.findings):
        at = f"$.findings[{k}]"
        _check_fields(finding, record["findings"][k], version, at)
        _require(finding.kind in SEVERITIES, f"Unknown kind {finding.kind!r}", f"{at}.kind")
        for name, path in (("id", finding.id), ("repro", finding.repro)):
            _require(_stays_inside(path), f"{path!r} is no name inside the folder", f"{at}.{name}")
    return cell


def _check_fields(value: Run | Cell | Finding, record: Any, version: int, at: str) -> None:
    required = always_stored(type(value), version)
    for name in (field.name for field in fields(value)):
        if name in required and name not in record:
            raise ValueError(f"Object missing required field `{name}` - at `{at}`")
        number = getattr(value, name)
        if isinstance(number, (int, float)) and name != "seed":
            largest = math.inf if name == "timeout" else 2**63
            _require(0 <= number <= largest, f"{number} is out of range", f"{at}.{name}")


def _stays_inside(name: str) -> bool:
    path = PureWindowsPath(name)  # It knows both separators, and drives.
    return name.isprintable() and bool(path.parts) and not path.anchor and ".." not in path.parts


def _require(holds: bool, cause: str, at: str) -> None:
    if not holds:
        raise ValueError(f"{cause} - at `{at}`")
