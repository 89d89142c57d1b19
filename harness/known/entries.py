"""The known-findings file: its schema, and reading it. docs/known.md describes the format."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
import tomllib

from ...cases.catalogue import OPS
from ...protocol.dtypes import DTYPES
from ...reports.model import SEVERITIES, KnownEntry, KnownFile
from ..causes.symptoms import LONGEST_PATTERN
from ..causes.traits import STRETCHED
from ..errors import RunError, unknown
from .stored_calls import StoredCall, Table, restored

FORMAT_VERSION = 1
_LARGEST_FILE = 20 * 2**20
_Number = Annotated[str, msgspec.Meta(pattern=r"^-?(inf|nan|\d+(\.\d+)?(e[-+]?\d+)?)$")]


class WorstError(Table, kw_only=True):
    relative: float
    absolute: float | None = None


class Example(StoredCall, kw_only=True):
    dtype: str
    fails_in: list[str]
    """The dtypes in which it fails once its tensors are converted."""
    error: dict[str, float] = {}
    """Its absolute error in each of those, where that is finite and repeatable."""


class Entry(Table, kw_only=True):
    id: str
    reason: str = ""
    op: str
    kind: str
    symptom: str
    dtypes: list[str]
    trigger: list[str] = []
    spares: list[str] = []
    worst_error: WorstError | None = None
    sampled_in: list[str] = []
    """The dtypes in which cases of the op's sample show it."""
    example: Example | None = None

    def __post_init__(self) -> None:
        self.symptom = self.symptom[:LONGEST_PATTERN]

    @property
    def is_stretched(self) -> bool:
        return STRETCHED in self.trigger


class Sample(Table, kw_only=True):
    """How many of an op's cases failed when its findings were accepted."""

    seed: int
    cases: int
    generators: str
    dtypes: list[str]
    error: dict[str, int] = {}
    gap: dict[str, int] = {}
    warning: dict[str, int] = {}


class KnownRange(Table, kw_only=True):
    subject: str
    kind: str
    special: bool = False
    low: _Number
    high: _Number
    inputs: int
    ulps: float = 0.0


Cells = Sequence[tuple[str, str]]
Sweeps = dict[str, dict[str, list[KnownRange]]]
"""By op and dtype."""


class Contents(Table, kw_only=True):
    format_version: int
    finding: list[Entry] = []
    sample: dict[str, Sample] = {}
    sweep: Sweeps = {}


@dataclass(frozen=True)
class KnownOfOp:
    entries: list[Entry] = field(default_factory=list)
    sample: Sample | None = None
    ranges: dict[str, list[KnownRange]] = field(default_factory=dict)


@dataclass(frozen=True)
class Known:
    path: Path
    contents: Contents

    def of(self, op: str) -> KnownOfOp:
        entries = [entry for entry in self.contents.finding if entry.op == op]
        return KnownOfOp(entries, self.contents.sample.get(op), self.contents.sweep.get(op, {}))

    def record(self, ops: set[str]) -> KnownFile:
        digest = hashlib.sha256(msgspec.json.encode(self.contents)).hexdigest()[:12]
        entries = [e for e in self.contents.finding if e.op in ops]
        listed = [KnownEntry(e.id, e.op, e.kind, e.dtypes, e.reason) for e in entries]
        return KnownFile(str(self.path), digest, listed)


def text_of(path: Path) -> str:
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise RunError(f"{path} {problem}. `opparity accept DIR --known FILE` writes such a file.")
    if path.stat().st_size > _LARGEST_FILE:
        raise RunError(f"{path} is over {_LARGEST_FILE >> 20} MiB, the most for known findings")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise RunError(f"{path} is not UTF-8, as TOML must be: {error}") from error


def read_known(path: Path, cells: Cells | None = None) -> Known:
    """Examples take time to check, so only those of the ops in `cells` are, if these are given."""
    try:
        # An empty file knows nothing, so that a gate can be set up before there is any finding.
        tables = tomllib.loads(text_of(path)) or {"format_version": FORMAT_VERSION}
        version = tables.get("format_version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise ValueError(f"its format_version is {version}, which needs a newer opparity")
        contents = msgspec.convert(tables, Contents)
    except (ValueError, msgspec.ValidationError) as error:
        raise RunError(f"{path} cannot be read as known findings: {error}") from error
    validate(contents, path, cells)
    return Known(path, contents)


def validate(contents: Contents, path: Path, cells: Cells | None = None) -> None:
    seen, wanted = set(), set(OPS) if cells is None else {op for op, _ in cells}
    for entry in contents.finding:
        try:
            if entry.id in seen:
                raise ValueError("there are two entries with this id")
            seen.add(entry.id)
            _validate_entry(entry, wanted)
        except (RunError, ValueError) as error:
            raise RunError(f"{path}, entry {entry.id!r}: {error}") from error


def _validate_entry(entry: Entry, wanted: set[str]) -> None:
    """`accept` may be given a run of ops that the user has defined, and does not load those."""
    example = entry.example
    dtypes = [*entry.dtypes, *([example.dtype, *example.fails_in] if example else [])]
    for what, names, legal in (
        ("op", [entry.op], wanted if entry.op in wanted else OPS),
        ("kind", [entry.kind], SEVERITIES),
        ("dtype", dtypes, DTYPES),
    ):
        for name in names:
            if name not in legal:
                raise unknown(what, name, list(legal))
    start, _, digest = entry.id.rpartition("-")
    if start != f"{entry.op}-{entry.kind}" or not (digest.isascii() and digest.isalnum()):
        raise ValueError(f"the id must be {entry.op}-{entry.kind}- and then letters or digits")
    if example and entry.op in wanted and entry.op in OPS:
        try:
            with np.errstate(all="ignore"):
                restored(OPS[entry.op], example)
        except ValueError as error:
            raise ValueError(f"in its example, {error}") from error
