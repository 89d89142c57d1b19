"""Holding a table that a user typed against a TypedDict, with errors that say what was meant."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec

from .errors import RunError, naming, require_among, unknown


def checked_table(table: object, schema: type, hints: Mapping[str, str] = {}) -> dict[str, Any]:
    """Keys may have hyphens for underscores. `hints` maps other guesses to the right key."""
    if not isinstance(table, dict):
        raise RunError(f"this must be a table, not {table!r}")
    types, checked = get_type_hints(schema, include_extras=True), {}
    for key, value in table.items():
        if (name := key.replace("-", "_")) not in types:
            legal = {name: name for name in types}
            raise unknown("key", key, legal | dict(hints), f"The keys are {', '.join(types)}.")
        if name in checked:
            raise RunError(f"{name} is there twice")
        with naming(key):
            checked[name] = checked_value(value, types[name])
    return checked


def checked_value(value: Any, kind: Any) -> Any:
    """A lone item stands for a list of one."""
    if get_origin(kind) is Sequence and not isinstance(value, list | dict):
        value = [value]
    if words := list(_words_in(kind)):
        items = value.values() if isinstance(value, dict) else value
        for item in items if isinstance(value, list | dict) else [value]:
            require_among("value", str(item), words)
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        advice = ""
        with suppress(msgspec.ValidationError):
            meant = msgspec.json.encode(msgspec.convert(value, kind, strict=False)).decode()
            advice = f" Did you mean {meant}?"
        raise RunError(f"{value!r} will not do. {error}.{advice}") from error


def _words_in(kind: Any) -> Iterator[str]:
    for part in get_args(kind):
        yield from [part] if get_origin(kind) is Literal else _words_in(part)
