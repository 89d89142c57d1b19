"""The versions of the stored run, and bringing a record of an older one up to date."""

from __future__ import annotations

from argparse import ArgumentError, ArgumentParser
from typing import Any, TypedDict

import msgspec

from .model import Cell, Finding, Run

FORMAT_VERSION = 2

_ADDED = {
    1: {
        Run: "framework seconds",
        Cell: "cases checks failed warned seconds decisive decisive_gradients forms triggers "
        "findings",
    },
    2: {
        Run: "timeout python known",
        Cell: "unexercised sample gone",
        Finding: "cases symptom trigger spares error elements example example_dtypes "
        "example_errors known reason grown",
    },
}


def always_stored(kind: type, version: int) -> list[str]:
    """Fields with a default that no record may lack: a cell without `findings` would pass."""
    return [name for v in range(1, version + 1) for name in _ADDED[v].get(kind, "").split()]


class _RunV1(TypedDict):
    command: list[str]


class _FindingV1(TypedDict):
    id: str
    kind: str


class _CellV1(TypedDict):
    op: str
    findings: list[_FindingV1]


def current_header(record: Any, version: int) -> Any:
    if version > 1:
        return record
    # Version 1 has these two only in its command.
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--timeout", type=float, default=Run.timeout)
    parser.add_argument("--python")
    try:
        options, _ = parser.parse_known_args(msgspec.convert(record, _RunV1)["command"])
    except ArgumentError as error:
        raise ValueError(f"{error} - at `$.command`") from error
    return record | vars(options)


def current_cell(record: Any, version: int) -> Any:
    if version > 1:
        return record
    op = msgspec.convert(record, _CellV1)["op"]
    findings = [
        finding | {"cause": f"{op}-{finding['kind']}-{finding['id'].rpartition('-')[2]}"}
        for finding in record["findings"]
    ]
    return record | {"findings": findings}
