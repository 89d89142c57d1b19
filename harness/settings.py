"""What a run is asked to do."""

from __future__ import annotations

import sys
from dataclasses import dataclass

DEFAULT_CASES = 100
DEFAULT_SEED = 0
DEFAULT_TIMEOUT = 20.0


@dataclass(frozen=True)
class Settings:
    backend: str
    device: str = "cpu"
    cases: int = DEFAULT_CASES
    seed: int = DEFAULT_SEED
    timeout: float = DEFAULT_TIMEOUT
    python: str = sys.executable
