"""What an adapter raises when it cannot do as it is asked."""

from __future__ import annotations

import re
import traceback

MAX_MESSAGE = 2000
COLOURS = re.compile(r"\x1b\[[\d;]*m")


class Inexpressible(Exception):
    """The framework has no way to say this call, dtype or layout. It is reported as a gap."""


class Unavailable(Exception):
    """The backend cannot be used as asked. The message tells the user what to do."""


def located(error: BaseException) -> str:
    """An exception and the line that raised it, without a traceback."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = "" if frame.filename.startswith("<") else f" ({frame.filename}, line {frame.lineno})"
    return f"{type(error).__name__}: {str(error)[:500]}{place}"


class Wrong(Exception):
    """(kind, description) of something that is wrong whatever the reference says."""
