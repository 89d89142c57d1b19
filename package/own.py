"""All that a file needs to define an op of its own. docs/own-ops.md shows how."""

# This folder is the package's root only once it is installed.
# pyright: reportMissingImports=false

from opparity.cases import mistakes
from opparity.cases.draw import Draw
from opparity.cases.own_ops import define
from opparity.protocol.dtypes import DTYPES as dtypes
from opparity.reference_impls.ops import REFERENCES as ops
from opparity.reference_impls.primitives.arithmetic import (
    absolute,
    add,
    approximate,
    divide,
    multiply,
    negate,
    subtract,
)
from opparity.reference_impls.primitives.casts import as_saved, cast
from opparity.reference_impls.primitives.exponentials import exp, expm1, log, log1p, sigmoid, sqrt
from opparity.reference_impls.primitives.movement import concatenate, narrow, permute, reshape
from opparity.reference_impls.primitives.reductions import mean_over, sum_over
from opparity.reference_impls.primitives.selection import equal, less, unknown_where, where
from opparity.reference_impls.primitives.trigonometry import cos, sin, tanh
from opparity.reference_impls.rules import Cause, Unspecified, require
from opparity.reference_impls.tensor import Tensor

__all__ = [
    "Cause", "Draw", "Tensor", "Unspecified", "define", "dtypes", "mistakes", "ops", "require",
    "absolute", "add", "approximate", "as_saved", "cast", "concatenate", "cos", "divide", "equal",
    "exp", "expm1", "less", "log", "log1p", "mean_over", "multiply", "narrow", "negate", "permute",
    "reshape", "sigmoid", "sin", "sqrt", "subtract", "sum_over", "tanh", "unknown_where", "where",
]  # fmt: skip
