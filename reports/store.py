"""The run folder: `run.json`, `cells.jsonl` and the scripts, from which all reports are made.

Writes are ordered so that the folder can be read whenever the writer is killed.
"""

from __future__ import annotations

import fcntl
import itertools
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from .errors import StoreError
from .ledger import LEDGER, Ledger, entry
from .model import Cell, Finding, Run
from .records import cell_line, header_text, read_run

REPORTS = ("report.html", "results.csv", "findings.csv", "junit.xml", "summary.md")
_RUN, _CELLS, _SCRIPTS = "run.json", "cells.jsonl", "repro"
_STORE = (_RUN, _CELLS)
"""These change as a run goes on, so the ledger lists them by name, as if they were empty."""
_WRITTEN_BY_VERSION_1 = (*_STORE, *REPORTS[:3])


class RunFolder:
    def __init__(self, path: Path) -> None:
        """Changes nothing yet, but refuses a folder where writing would destroy someone's files."""
        self.path = path
        nearest = next(p for p in (path, *path.absolute().parents) if os.path.lexists(p))
        if not nearest.is_dir():
            raise StoreError(f"cannot write a run to {path}: {nearest} is not a folder")
        if not os.access(nearest, os.W_OK):
            raise StoreError(f"cannot write a run to {path}: {nearest} is not writable")
        scripts = path / _SCRIPTS
        if scripts.is_symlink() or (scripts.exists() and not scripts.is_dir()):
            raise StoreError(f"cannot write a run to {path}: {scripts} is a file or a link")
        self._ledger = Ledger(path)
        for name in (*_STORE, *REPORTS):
            self._refuse_if_foreign(name)

    @classmethod
    def open(cls, path: Path) -> RunFolder:
        """A folder that holds a run, for reading. One of its files stands for the folder."""
        if path.is_file() and path.name in (*_STORE, *REPORTS):
            path = path.parent
        if not path.is_dir():
            cause = "it is not a folder" if path.exists() else "there is no such folder"
            raise StoreError(f"{path} is not an opparity run: {cause}")
        folder = cls.__new__(cls)
        folder.path = path
        if not folder.has_run:
            raise StoreError(f"{path} is not an opparity run: it has no {_RUN}")
        if not (path / _CELLS).exists() and not folder._header_is_ours():
            raise StoreError(f"{path} is not an opparity run: its {_RUN} is not opparity's")
        return folder

    @property
    def has_run(self) -> bool:
        return (self.path / _RUN).exists()

    def load(self) -> Run:
        return self.load_with_version()[0]

    def load_with_version(self) -> tuple[Run, int]:
        return read_run(self.path / _RUN, self.path / _CELLS)

    def script(self, finding: Finding) -> Path:
        return self.path / finding.repro

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other runs out. The system drops the lock when this process ends."""
        made = [p for p in (self.path, *self.path.parents) if not p.exists()]
        with self._writing(""):
            self.path.mkdir(parents=True, exist_ok=True)
            held = [os.open(self.path, os.O_RDONLY)]

        def release() -> None:
            while held:
                os.close(held.pop())

        # A fork shares the lock, and would keep it for as long as it lives.
        os.register_at_fork(after_in_child=release)
        try:
            try:
                fcntl.flock(held[0], fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                made.clear()
                raise StoreError(
                    f"another opparity run is writing to {self.path}; "
                    "wait for it, or give --out another folder"
                ) from None
            except OSError:
                pass  # Some network file systems have no locks.
            self._ledger = Ledger(self.path)
            yield
        finally:
            with suppress(OSError):  # Only a folder that stayed empty goes.
                for folder in made:
                    folder.rmdir()
            release()

    def begin(self, run: Run) -> None:
        """Replaces an earlier run."""
        for name in _STORE:
            self._refuse_if_foreign(name)
        self._remove_reports_and_scripts(keep=set())
        self._replace(LEDGER, "\n".join(entry(name, b"") for name in _STORE).encode())
        self._ledger = Ledger(self.path)
        # The old header must never be seen with the new cells, nor the reverse.
        (self.path / _RUN).unlink(missing_ok=True)
        with self._writing(_SCRIPTS):
            (self.path / _SCRIPTS).mkdir(exist_ok=True)
        self._write_cells(run)
        self.save(run)

    def resume(self, run: Run) -> None:
        """Clears away what an interruption left: stale reports, half a line, spare scripts."""
        self._remove_reports_and_scripts({f.repro for cell in run.cells for f in cell.findings})
        with self._writing(LEDGER):
            for name in reversed(_STORE):
                self._ledger.add(name, b"")
        self.save(run)  # First, as it may be taking back that the run is complete.
        self._write_cells(run)

    def add(self, cell: Cell, scripts: dict[str, str]) -> None:
        """`scripts` is by `Finding.repro`, which changes if the user has a file of that name."""
        for finding in cell.findings:
            if (text := scripts.get(finding.repro)) is not None:
                finding.repro = self._free_name(finding.repro)
                self.write(finding.repro, text)
        with self._writing(_CELLS), (self.path / _CELLS).open("ab") as file:
            file.write(cell_line(cell).encode())

    def save(self, run: Run) -> None:
        self.write(_RUN, header_text(run))

    def write(self, name: str, text: str) -> Path:
        """Whole or not at all, and never over a file of the user's."""
        self._refuse_if_foreign(name)
        content = text.encode(errors="backslashreplace")
        with self._writing(name):
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            if name not in _STORE:
                self._ledger.add(name, content)
        return self._replace(name, content)

    @cached_property
    def _ledger(self) -> Ledger:
        return Ledger(self.path)

    def _write_cells(self, run: Run) -> None:
        self.write(_CELLS, "".join(map(cell_line, run.cells)))

    def _replace(self, name: str, content: bytes) -> Path:
        # All scripts go through one name, so the next write clears what a kill left of the last.
        partial = self.path / f".opparity-{Path(name).parts[0]}.partial"
        with self._writing(name):
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                partial.unlink(missing_ok=True)
                partial.write_bytes(content)
                return partial.replace(self.path / name)
            finally:
                partial.unlink(missing_ok=True)

    @contextmanager
    def _writing(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"cannot write {self.path / name}: {error.strerror}") from error

    def _remove_reports_and_scripts(self, keep: set[str]) -> None:
        scripts = [f"{_SCRIPTS}/{path.name}" for path in (self.path / _SCRIPTS).glob("*.py")]
        for name in (*REPORTS, *scripts):
            if name not in keep and self._is_ours(name):
                (self.path / name).unlink()

    def _free_name(self, script: str) -> str:
        numbered = (f"{script.removesuffix('.py')}.{n}.py" for n in itertools.count(2))
        return next(n for n in itertools.chain([script], numbered) if not self._is_foreign(n))

    def _refuse_if_foreign(self, name: str) -> None:
        if self._is_foreign(name):
            raise StoreError(
                f"{self.path / name} is not as opparity wrote it and would be overwritten; "
                "move it away, or give --out another folder"
            )

    def _is_foreign(self, name: str) -> bool:
        return os.path.lexists(self.path / name) and not self._is_ours(name)

    def _is_ours(self, name: str) -> bool:
        path = self.path / name
        if path.is_symlink() or not path.is_file():
            return False
        if self._ledger.has(name, b"" if name in _STORE else path.read_bytes()):
            return True
        has_no_ledger = not self._ledger.has(_RUN, b"")
        return has_no_ledger and name in _WRITTEN_BY_VERSION_1 and self._header_is_ours()

    def _header_is_ours(self) -> bool:
        try:
            return "opparity_version" in json.loads((self.path / _RUN).read_bytes())
        except (OSError, ValueError, TypeError, RecursionError):
            return False
