"""The tables of `opparity ops` and `opparity backends`."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Column, Table

from ..candidate_backends.registry import BUILTINS, LIKE_TORCH, plug_ins
from ..cases.catalogue import FAMILIES, OPS
from ..protocol.dtypes import ALL, COMPLEXES, FLOATS, INTEGERS, DType, bool_
from .causes.symptoms import printable

if TYPE_CHECKING:
    from .adapter_check import Result

_GROUPS = {"bool": (bool_,), "integers": INTEGERS, "floats": FLOATS, "complex": COMPLEXES}


def print_ops() -> None:
    table = _table("op", "also called", "dtypes", "forms", "derivatives")
    for family, ops in FAMILIES.items():
        table.add_row(f"{family.replace('_', ' ').upper()} ({len(ops)})", style="bold")
        for op in ops:
            styles = ", ".join(dict.fromkeys(form.style for form in op.forms))
            others = "\n".join(dict.fromkeys(name for name in op.names if name != op.name))
            is_inexact = not op.is_procedure and any(dtype.inexact for dtype in op.dtypes)
            orders = ("", "first", "first, second")[op.derivatives * is_inexact]
            table.add_row(f"  {op.name}", others, _dtypes(op.dtypes), styles, orders)
    _print(table)
    print(f"{len(OPS)} ops in {len(FAMILIES)} families.")


def print_backends() -> None:
    table = _table("backend", "is", "state")
    for name, builtin in BUILTINS.items():
        state = "installed" if find_spec(builtin.requires) else f"absent: {builtin.install}"
        table.add_row(name, builtin.description, state)
    for name, point in plug_ins().items():
        if name not in BUILTINS:
            table.add_row(name, f"the plug-in {point.value}", "installed")
    table.add_row("FILE.py", "an adapter of your own; `opparity new-backend` writes one", "")
    table.add_row(f"{LIKE_TORCH}MODULE", "any importable module with torch's API", "")
    _print(table)


def print_adapter_check(results: Sequence[Result]) -> None:
    tests = list(dict.fromkeys(result.test for result in results))
    worst_last = sorted(results, key=lambda result: ("ok", "gap", "failed").index(result.status))
    statuses = {(result.dtype, result.test): result.status for result in worst_last}
    table = _table("dtype", *tests)
    for dtype in dict.fromkeys(result.dtype for result in results):
        table.add_row(dtype, *(statuses.get((dtype, test), "") for test in tests))
    _print(table)
    for status, reason in dict.fromkeys((r.status, r.reason) for r in worst_last if r.reason):
        alike = [result for result in results if result[2:] == (status, reason)]
        dtypes, names = (", ".join(dict.fromkeys(r[k] for r in alike)) for k in (0, 1))
        print(printable(f"{status}: {reason} ({dtypes}: {names})"))
    failed = sum(status == "failed" for status in statuses.values())
    print(f"{failed} failed; mend the adapter first." if failed else "The adapter is sound.")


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
