"""The reference of each op, under PyTorch's parameter names and defaults."""

from . import (
    activations,
    clamps,
    distances,
    joins,
    losses,
    module_state,
    padding,
    special,
    statistics,
)
from .registry import REFERENCES

__all__ = [
    "REFERENCES",
    "activations",
    "clamps",
    "distances",
    "joins",
    "losses",
    "module_state",
    "padding",
    "special",
    "statistics",
]
