"""Writing all reports of a run, or of several."""

from __future__ import annotations

import os
from pathlib import Path

from .errors import StoreError
from .junit import junit_xml
from .markdown import scoreboard_markdown, summary_markdown
from .model import Run
from .pages import report_page, scoreboard_page
from .scoreboard import Scoreboard
from .store import RunFolder
from .tables import findings_csv, results_csv, scoreboard_csv


def write_reports(run: Run, folder: RunFolder) -> Path:
    """For a run that holds its folder. Returns the page's path."""
    for name, text in _reports(run, folder, ".").items():
        folder.write(name, text)
    return folder.path / "report.html"


def rebuild_reports(run: Run, folder: RunFolder, out: Path) -> Path:
    """Returns the page's path. The scripts stay where they are, and the reports point there."""
    destination = _Destination(out)
    way_to_run = os.path.relpath(folder.path.resolve(), out.resolve())
    if way_to_run != "." and destination.has_run:
        raise StoreError(f"{out} holds another run; give --out another folder")
    destination.write_all(_reports(run, folder, way_to_run))
    return out / "report.html"


def write_scoreboard(board: Scoreboard, out: Path) -> Path:
    """Returns the page's path."""
    files = {
        "scoreboard.csv": scoreboard_csv(board),
        "scoreboard.md": scoreboard_markdown(board),
        "scoreboard.html": scoreboard_page(board),
    }
    _Destination(out).write_all(files)
    return out / "scoreboard.html"


def _reports(run: Run, folder: RunFolder, way_to_run: str) -> dict[str, str]:
    return {
        "results.csv": results_csv(run),
        "findings.csv": findings_csv(run, way_to_run),
        "junit.xml": junit_xml(run, way_to_run),
        "summary.md": summary_markdown(run),
        "report.html": report_page(run, folder, way_to_run),
    }


class _Destination(RunFolder):
    """A folder that gets reports only, and so claims none of a run's other names."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def write_all(self, files: dict[str, str]) -> None:
        """Or none, if one would overwrite a file of the user's."""
        with self.locked():
            for name in files:
                self._refuse_if_foreign(name)
            for name, text in files.items():
                self.write(name, text)
