"""The list of what opparity wrote in a folder, which is all that it may replace there."""

from __future__ import annotations

import codecs
import hashlib
from pathlib import Path

from .errors import StoreError

LEDGER = "written-by-opparity.txt"


class Ledger:
    """A line for each file with its digest, so that a file that was edited is the user's."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / LEDGER
        if self._path.is_symlink():
            raise StoreError(f"cannot write to {folder}: {LEDGER} is a link")
        text = self._path.read_text("utf-8-sig", "replace") if self._path.exists() else ""
        self._lines = set(text.splitlines())

    def has(self, name: str, content: bytes) -> bool:
        return entry(name, content) in self._lines

    def add(self, name: str, content: bytes) -> None:
        """Comes before the file is written, so that a kill leaves none that is not listed."""
        line = entry(name, content)
        if line not in self._lines:
            with self._path.open("a", encoding="utf-8") as file:
                file.write(f"\n{line}")  # The break comes first, as the last line may be cut short.
            self._lines.add(line)


def entry(name: str, content: bytes) -> str:
    # What Windows or git does to a file is no edit.
    plain = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    return f"{hashlib.sha256(plain).hexdigest()} {name}"
