"""Several runs side by side."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from .model import Cell, Run
from .summary import MEANINGS, count_statuses, planned_cells
from .text import percent


class Entrant(NamedTuple):
    label: str
    run: Run
    cells: dict[tuple[str, str], Cell | None]
    """Every cell of the board, so that leaving one out earns nothing."""
    counts: dict[str, int]


class Scoreboard(NamedTuple):
    keys: list[tuple[str, str]]
    """The op and dtype of each cell that any run planned."""
    entrants: list[Entrant]

    @property
    def statuses(self) -> list[str]:
        """Those that occur, best first."""
        order = dict.fromkeys(("pass", "partial", "warning", "known", *MEANINGS))
        return [status for status in order if any(status in e.counts for e in self.entrants)]

    @property
    def totals(self) -> list[tuple[str, str, list[int]]]:
        """For each run: its label, the share that passes, and a count for each status."""
        return [
            (
                entrant.label + ("" if entrant.run.complete else " (incomplete)"),
                percent(entrant.counts.get("pass", 0) / max(len(self.keys), 1)),
                [entrant.counts.get(status, 0) for status in self.statuses],
            )
            for entrant in self.entrants
        ]

    @property
    def table(self) -> list[list[str]]:
        """The totals as text, under a header."""
        rows = [[label, share, *map(str, counts)] for label, share, counts in self.totals]
        return [["run", "passing", *self.statuses], *rows]

    @property
    def rule(self) -> str:
        return f"Passing is the share of all {len(self.keys):,} cells whose status is pass."


def scoreboard(runs: Mapping[str, Run]) -> Scoreboard:
    """`runs` is keyed by folder, which tells apart those that nothing else does."""
    keys = list(dict.fromkeys(key for run in runs.values() for key in planned_cells(run)))
    names = [_name(run) for run in runs.values()]
    entrants = []
    for name, (folder, run) in zip(names, runs.items(), strict=True):
        cells = {**dict.fromkeys(keys), **planned_cells(run)}
        label = name if names.count(name) == 1 else f"{name} ({folder})"
        entrants.append(Entrant(label, run, cells, count_statuses(cells.values())))
    return Scoreboard(keys, entrants)


def _name(run: Run) -> str:
    words = run.backend, run.framework.get("version"), "on", run.place
    return " ".join(filter(None, (*words, "with an accuracy profile" * bool(run.accuracy))))
