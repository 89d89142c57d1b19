"""Bugs that opparity must catch, and correct re-implementations that it must let pass."""

from . import (  # noqa: F401 (importing a file registers its plants)
    bugs_clamp,
    bugs_ctc,
    bugs_digamma,
    bugs_distance,
    bugs_pad,
    bugs_stack,
    bugs_variance,
    correct_clamp,
    correct_ctc,
    correct_digamma,
    correct_distance,
    correct_pad,
    correct_stack,
    correct_variance,
    softmax,
    stages,
)
from .plant import BUGS, CORRECT, STAGES, mirror

__all__ = ["BUGS", "CORRECT", "STAGES", "mirror"]
