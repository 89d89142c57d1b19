"""The tables of `opparity ops` and `opparity backends`."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.util import find_spec

from rich.console import Console
from rich.table import Column, Table

from ..candidate_backends.registry import BUILTINS, LIKE_TORCH
from ..cases.catalogue import FAMILIES
from ..protocol.dtypes import ALL, COMPLEXES, FLOATS, INTEGERS, DType, bool_

_GROUPS = {"bool": (bool_,), "integers": INTEGERS, "floats": FLOATS, "complex": COMPLEXES}


def print_ops() -> None:
    table = _table("op", "also called", "dtypes", "forms")
    for ops in FAMILIES.values():
        for op in ops:
            styles = dict.fromkeys(form.style for form in op.forms)
            table.add_row(op.name, "\n".join(op.aliases), _dtypes(op.dtypes), ", ".join(styles))
    _print(table)


def print_backends() -> None:
    table = _table("backend", "checks", "state")
    for name, builtin in BUILTINS.items():
        state = "installed" if find_spec(builtin.requires) else f"absent: {builtin.install}"
        table.add_row(name, builtin.description, state)
    table.add_row(f"{LIKE_TORCH}MODULE", "any importable module with torch's API", "")
    _print(table)


def _dtypes(dtypes: Sequence[DType]) -> str:
    if len(dtypes) == len(ALL):
        return "all"
    whole = {name: group for name, group in _GROUPS.items() if set(group) <= set(dtypes)}
    rest = [d.name for d in dtypes if not any(d in group for group in whole.values())]
    return ", ".join([*whole, *rest])


def _table(first: str, *rest: str) -> Table:
    columns = [Column(header, overflow="fold") for header in rest]
    return Table(Column(first, no_wrap=True), *columns, box=None, pad_edge=False)


def _print(table: Table) -> None:
    console = Console(markup=False)
    if not console.is_terminal:
        console.width = 160
    console.print(table)
