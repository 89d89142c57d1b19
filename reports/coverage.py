"""What a run exercised of each op, and what it did not."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from .model import Cell, Run
from .summary import Cause, by_cause, planned_cells

SORTS = {
    "layouts": "transposed,stepped,offset,sliced rows,mixed,channels-last,stride 0",
    "special values": "some specials,only specials,repeated special",
    "other values": "ordinary,ties,extreme scale,mixed scales,large mean,same sign,constant,"
    "sparse,near integers",
    "sizes": "empty,small,medium,wide,long,large,huge",
}
"""The generators' names for what a case has. Any other is listed under "also"."""
_SORT_OF = {name: sort for sort, names in SORTS.items() for name in names.split(",")}


class Coverage(NamedTuple):
    op: str
    planned: dict[str, Cell | None]
    """By dtype."""

    @property
    def cells(self) -> list[Cell]:
        return [cell for cell in self.planned.values() if cell]

    @property
    def forms(self) -> list[tuple[str, int]]:
        return sum((Counter(cell.forms) for cell in self.cells), Counter[str]()).most_common()

    @property
    def triggers(self) -> dict[str, list[tuple[str, int]]]:
        counts = Counter[str]()
        for cell in self.cells:
            counts.update(cell.triggers)
        sorts: dict[str, list[tuple[str, int]]] = {sort: [] for sort in (*SORTS, "also")}
        for name, count in counts.most_common():
            sorts[_SORT_OF.get(name, "also")].append((name, count))
        return sorts

    @property
    def unexercised(self) -> dict[tuple[str, ...], list[str]]:
        """By the dtypes that lack it."""
        lacking: dict[str, list[str]] = {}
        for cell in self.cells:
            for what in cell.unexercised:
                lacking.setdefault(what, []).append(cell.dtype)
        grouped: dict[tuple[str, ...], list[str]] = {}
        for what, dtypes in lacking.items():
            grouped.setdefault(tuple(dtypes), []).append(what)
        return grouped

    @property
    def gaps(self) -> list[Cause]:
        return by_cause((c, f) for c in self.cells for f in c.findings if f.severity == "gap")

    @property
    def not_run(self) -> list[str]:
        return [dtype for dtype, cell in self.planned.items() if not cell]

    @property
    def least_decisive(self) -> float | None:
        shares = (share for c in self.cells for share in (c.decisive, c.decisive_gradients))
        return min((share for share in shares if share is not None), default=None)


def coverage(run: Run) -> list[Coverage]:
    ops: dict[str, Coverage] = {}
    for (op, dtype), cell in planned_cells(run).items():
        ops.setdefault(op, Coverage(op, {})).planned[dtype] = cell
    return list(ops.values())
