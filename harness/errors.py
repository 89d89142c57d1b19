"""The error that ends a run with exit code 2."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches


class RunError(Exception):
    """The run could not be made or finished. The message names the cause and what to do."""


def unknown(what: str, name: str, hints: Iterable[str], advice: str = "") -> RunError:
    """`hints` are the legal names, or a mapping to them from what else may be typed."""
    meanings = hints if isinstance(hints, Mapping) else {hint: hint for hint in hints}
    by_lowercase = {hint.lower(): meant for hint, meant in meanings.items()}
    close = get_close_matches(name.lower(), by_lowercase, n=1)
    suggestion = f" Did you mean {by_lowercase[close[0]]!r}?" if close else ""
    return RunError(f"unknown {what} {name!r}.{suggestion} {advice}".rstrip())


def require_among(what: str, name: str, legal: Iterable[str]) -> None:
    if name not in (legal := list(legal)):
        raise unknown(what, name, legal, f"It is one of {', '.join(legal)}.")


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Says where an error's cause is."""
    try:
        yield
    except RunError as error:
        raise RunError(f"{place}: {error}") from None
