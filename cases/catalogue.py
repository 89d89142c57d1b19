"""All ops, by name."""

from __future__ import annotations

from .declaration import Op
from .families import (
    activations,
    distances,
    elementwise,
    joins,
    losses,
    modules,
    padding,
    statistics,
)

FAMILIES: dict[str, list[Op]] = {
    module.__name__.rpartition(".")[2]: module.OPS
    for module in (elementwise, activations, padding, distances, losses, statistics, joins, modules)
}
OPS: dict[str, Op] = {op.name: op for family in FAMILIES.values() for op in family}
OPERATORS = [op for op in OPS.values() if not op.is_procedure]
"""Those that are one call of a function of tensors."""
