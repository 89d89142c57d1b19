"""Cells as pytest's tests."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from ..cases.catalogue import OPS
from ..protocol.declarations import plain
from ..reports.declared import terms
from ..reports.model import NOT_CHECKED
from ..reports.summary import MEANINGS, NOT_RUN, described, details
from .backend import WorkerBackend
from .cell import Tally, check_cell
from .checking import ParityWarning
from .errors import RunError, naming
from .execution import Executor
from .in_process import default_floating_point
from .known.entries import Known, read_known
from .options import checked_options, chosen, nearest_config, with_paths_from
from .run import new_run
from .scripts import script_for
from .settings import Settings


class Asked(NamedTuple):
    op: str
    dtype: str
    settings: Settings
    gates: list[str]
    known: Known | None


def parameters_of(metafunc: pytest.Metafunc) -> list[Any]:
    """One for each cell. Paths in a mark count from the test's folder."""
    mark, folder = (
        metafunc.definition.get_closest_marker("opparity"),
        metafunc.definition.path.parent,
    )
    try:
        with naming("the opparity mark"):
            if mark and len(mark.args) > 1:
                raise RunError("only the backend goes by position")
            given = (
                dict(zip(["backend"], mark.args, strict=False)) | dict(mark.kwargs) if mark else {}
            )
            given = with_paths_from(folder, checked_options(plain(given), folder))
        folders = [folder, *metafunc.config.getini("pythonpath")]
        settings, cells, gates, options = chosen(nearest_config(folder), given, folders)
        known = read_known(Path(options["known"]), cells) if "known" in options else None
        cells = [(op, d) for op, d in cells if d in OPS[op].scope(settings.supports).dtypes]
        if not cells:
            raise RunError("`supports` leaves out every dtype that is asked for")
    except RunError as error:
        pytest.fail(f"opparity: {error}", pytrace=False)
    return [pytest.param(Asked(*cell, settings, gates, known), id="-".join(cell)) for cell in cells]


class Workers:
    """The worker of the last test, which the next one mostly needs too."""

    def __init__(self) -> None:
        self._last: tuple[Settings, Executor] | None = None
        self._failures: list[tuple[Settings, RunError]] = []

    def executor(self, settings: Settings) -> Executor:
        for other, error in self._failures:
            if other == settings:
                raise error
        if not (self._last and self._last[0] == settings):
            self.close()
            self._last = settings, Executor(WorkerBackend(settings), settings.timeout)
            try:
                self._last[1].backend.describe()
            except RunError as error:
                self._failures.append((settings, error))
                raise
        return self._last[1]

    def close(self) -> None:
        if self._last:
            self._last[1].backend.close()
        self._last = None


class CellTest:
    def __init__(self, asked: Asked, workers: Workers, folders: pytest.TempPathFactory) -> None:
        self.op, self.dtype, self.status = asked.op, asked.dtype, NOT_RUN
        self._asked, self._workers, self._folders = asked, workers, folders

    def check(self) -> None:
        """Fails with a new error, xfails with a known one, and skips what cannot be checked."""
        __tracebackhide__ = True
        op, dtype, settings, gates, known = self._asked
        executor, tally = self._checked()
        cell, backend = tally.cell, executor.backend.describe()
        run = new_run(settings, [(op, dtype)], gates, known)
        run.supports, run.accuracy, self.status = backend.supports, backend.accuracy, cell.status
        reports = []
        for draft in (draft for draft in tally.drafts.values() if run.fails(draft.finding)):
            finding = draft.finding
            script = self._folders.mktemp("opparity") / f"{finding.id}.py"
            script.write_text(script_for(draft, backend, settings, dtype), "utf-8")
            reports.append("\n  ".join([finding.id, *details(finding), f"script: {script}"]))
        if reports:
            lines = [f"{title}: {line}." for title, line in terms(run).items()]
            pytest.fail("\n\n".join([*reports, *lines]), pytrace=False)
        notes = [f"{f.id}: {described(f)}" for f in cell.findings if not f.known and cell.cases]
        for note in (
            *notes,
            *(f"the known entry {entry} is gone in {dtype}" for entry in cell.gone),
        ):
            warnings.warn(note, ParityWarning, stacklevel=2)
        if cell.status == "known":
            errors = (f for f in cell.findings if f.severity == "error")
            pytest.xfail("; ".join(f"{f.cause}: {f.reason or f.message}" for f in errors))
        if cell.status in NOT_CHECKED:
            why = described(cell.findings[0]) if cell.findings else MEANINGS[cell.status]
            pytest.skip(f"{cell.status}: {why}")

    def _checked(self) -> tuple[Executor, Tally]:
        op, dtype, settings, _, known = self._asked
        try:
            executor = self._workers.executor(settings)
            with default_floating_point():
                return executor, check_cell(
                    op, dtype, executor, settings.seed, settings.cases, known
                )
        except BaseException as error:
            self._workers.close()  # It may be in the middle of a call.
            if not isinstance(error, RunError):
                raise
            problem = f"opparity: {error}"
        pytest.fail(problem, pytrace=False)
