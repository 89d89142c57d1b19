"""An `accuracy` declaration as the primitives ask for it."""

from __future__ import annotations

from collections.abc import Mapping

from ..protocol.declarations import Accuracy
from ..protocol.dtypes import FLOATS, DType, float32

APPROXIMABLE: set[str] = set()
"""The names that primitives go by in a declaration."""
_MATRIX_DIGITS = {"tf32": 11, "bfloat16": 8}


class Profile:
    def __init__(self, accuracy: Accuracy) -> None:
        flush = accuracy.get("flush_subnormals", False)
        self.flushed = frozenset(d for d in FLOATS if flush is True or d.name in (flush or ()))
        ulps, absolute = accuracy.get("ulps", {}), accuracy.get("absolute", {})
        self.allowances = {
            name: {
                dtype: (_relative(ulps.get(name, 0.0), dtype), _in(absolute.get(name, 0.0), dtype))
                for dtype in FLOATS
            }
            for name in (*ulps, *absolute)
        }
        """The relative and the absolute error that a primitive may add, by dtype."""
        digits = _MATRIX_DIGITS.get(accuracy.get("matrix_precision", ""))
        # Matrix units may cut the digits off, and not round them.
        self.matrix_error = 2.0 ** (1 - digits) if digits else 0.0

    def allowance(self, name: str, dtype: DType) -> tuple[float, float]:
        return self.allowances[name][dtype] if name in self.allowances else (0.0, 0.0)


def _computed_in(declared: float | Mapping[str, float], dtype: DType) -> DType:
    """Half types compute in float32, unless they have a figure of their own."""
    has_own = isinstance(declared, Mapping) and dtype.name in declared
    return float32 if dtype.is_half and not has_own else dtype


def _in(declared: float | Mapping[str, float], dtype: DType) -> float:
    if isinstance(declared, Mapping):
        return declared.get(_computed_in(declared, dtype).name, 0.0)
    return declared


def _relative(ulps: float | Mapping[str, float], dtype: DType) -> float:
    return _in(ulps, dtype) * 2 * _computed_in(ulps, dtype).roundoff


IEEE = Profile({})
