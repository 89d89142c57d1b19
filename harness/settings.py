"""What a run is asked to do."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field

from ..protocol.declarations import Accuracy, Supports
from ..protocol.dialect import Mode

MAX_CASES, MAX_JOBS = 1_000_000, 256
DEFAULT_OUT, SWEEP_OUT = "opparity-run", "opparity-sweep"
DEFAULT_SEED = 0
DEFAULT_TIMEOUT = 20.0
GRAPH_TIMEOUT = 60.0
"""A call in graph mode includes its compilation."""
LARGE_PATIENCE = 30
"""A call with 2^31 elements may take so many times the timeout."""


@dataclass(frozen=True)
class Settings:
    backend: str
    device: str = "cpu"
    cases: int | None = None
    """For each op and dtype. None is each op's own default."""
    seed: int = DEFAULT_SEED
    timeout: float = DEFAULT_TIMEOUT
    python: str = sys.executable
    memory: float | None = None
    """Gigabytes that a worker may grow by once it is loaded. None is a share of what is free."""
    mode: Mode = "eager"
    imports: tuple[str, ...] = ()
    """Modules that the worker imports after the framework, such as a device's plug-in."""
    define: tuple[str, ...] = ()
    """The files that define the user's own ops."""
    folders: tuple[str, ...] = ()
    """Where it looks for modules, after the current folder and its interpreter's own."""
    supports: Supports = field(default_factory=Supports)
    accuracy: Accuracy = field(default_factory=Accuracy)
    """These two override the adapter's."""
    config: str | None = None
    """The file that some of these came from."""
    reference_device: str | None = None
    """None is wherever a case is cheaper."""
    large: bool = False
    sweep: bool = False
