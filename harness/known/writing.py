"""Writing a known-findings file, so that its diff shows only what changed and comments stay."""

from __future__ import annotations

import re
import shutil
from pathlib import Path
from typing import Any

import msgspec
import tomlkit
import tomllib

from ..errors import RunError
from .entries import FORMAT_VERSION, Contents, Entry, text_of

_PREAMBLE = f"""\
# Findings that `opparity run --known` shows and lets pass. `opparity accept` updates this file.
# Give each a reason; reasons and comments are kept.
format_version = {FORMAT_VERSION}
"""
_BLOCK = re.compile(
    r"^(?:[ \t]*#.*\n)*[ \t]*(?:\[\[ *finding *\]\]|\[ *(sample|sweep)\b)", re.MULTILINE
)
_WIDTH = 100


def write_known(path: Path, contents: Contents) -> None:
    """Whole or not at all."""
    preamble, blocks = _blocks(text_of(path) if path.exists() else "")
    parts = [preamble if "format_version" in tomllib.loads(preamble) else preamble + _PREAMBLE]
    for entry in contents.finding:
        block = blocks.get(entry.id) or tomlkit.parse("[[finding]]\n")
        _update(block["finding"][0], _fields(entry))
        parts.append(block.as_string())
    for heading in ("sample", "sweep"):
        for op, table in getattr(contents, heading).items():
            key = tomlkit.key(op).as_string()
            block = blocks.get(f"{heading}.{op}") or tomlkit.parse(f"[{heading}.{key}]\n")
            _update(block[heading][op], msgspec.to_builtins(table))
            parts.append(block.as_string())
    text = "\n".join(part.strip("\n") + "\n" for part in parts)
    if msgspec.convert(tomllib.loads(text), Contents) != contents:
        raise ValueError("its layout is not one table for each finding")
    target = path.resolve()
    partial = target.with_name(f".{target.name}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.write_text(text, "utf-8")
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise RunError(f"cannot write {path}, which is left as it was: {error.strerror}") from error
    finally:
        partial.unlink(missing_ok=True)


def _blocks(text: str) -> tuple[str, dict[str, tomlkit.TOMLDocument]]:
    """What precedes the tables, and each of those with the comments above it."""
    starts = [match.start() for match in _BLOCK.finditer(text)] + [len(text)]
    blocks = {}
    for start, stop in zip(starts, starts[1:], strict=False):
        block = tomlkit.parse(text[start:stop].rstrip() + "\n")
        tables = block.unwrap()
        ids = [entry["id"] for entry in tables.get("finding", [])]
        blocks |= dict.fromkeys(ids or [f"{k}.{op}" for k in tables for op in tables[k]], block)
    return text[: starts[0]], blocks


def _fields(entry: Entry) -> dict[str, Any]:
    return {"id": entry.id, "reason": entry.reason, "trigger": []} | msgspec.to_builtins(entry)


def _update(table: Any, fields: dict[str, Any]) -> None:
    for key in [key for key in table if key not in fields]:
        del table[key]
    for key, value in fields.items():
        if key == "example":
            _update(table.setdefault(key, tomlkit.table()), value)
        elif key not in table or table[key] != value:
            table[key] = _item(key, value)


def _item(key: str, value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table
    if not isinstance(value, list):
        return value
    array = tomlkit.array()
    array.extend(_item("", item) for item in value)
    return array.multiline(bool(key) and len(key) + len(array.as_string()) + 3 > _WIDTH)
