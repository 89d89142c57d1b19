"""All inputs of an op in one dtype, numbered by their bits."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ...cases.catalogue import OPS
from ...cases.declaration import Op
from ...protocol.arrays import Array
from ...protocol.calls import Call
from ...protocol.dtypes import DTYPES, DType
from ...reference_impls.elements import packed, widened
from ...reference_impls.evaluation import Evaluation
from ...reference_impls.kernels.devices import library, placed
from ...reference_impls.rules import Refusal, Unspecified

BINS = 512
"""Equal runs of the first operand's bits. In float32 and bfloat16, each is one binade."""
MOST_BITS = 32
_SCALES = np.random.RandomState(0).choice([1.0, -1.0, 2.0, -2.0, 0.5, -0.5], 251)
"""Upstream gradients. Powers of two leave the derivative's own error as it is."""


def operands_of(op: Op) -> list[str]:
    """Nothing, unless the op is a function of one or two elements, and of no optional tensor."""
    tensors = [name for name, hint in op.parameters.items() if "Tensor" in str(hint)]
    required = [name for name in op.parameters if name not in op.signature.defaults]
    is_plain = op.elementwise and tensors == required and "dtype" not in op.parameters
    return tensors if is_plain and len(tensors) <= 2 else []


def can_sweep(op: Op, dtype: DType) -> bool:
    """Errors are counted in ULPs, so its result must be one tensor of that dtype."""
    if not (dtype.inexact and 0 < len(operands_of(op)) * 8 * dtype.itemsize <= MOST_BITS):
        return False
    try:
        nothing = dict.fromkeys(operands_of(op), Array(dtype.name, (0,), b""))
        return [y.dtype for y in Evaluation(op.signature, nothing).outputs] == [dtype]
    except (Refusal, Unspecified):
        return False


@dataclass(frozen=True)
class Inputs:
    """An input's number is its bits. A pair's has the first operand's above the second's."""

    op_name: str
    dtype_name: str
    has_gradients: bool = True

    @property
    def op(self) -> Op:
        return OPS[self.op_name]

    @property
    def dtype(self) -> DType:
        return DTYPES[self.dtype_name]

    @cached_property
    def operands(self) -> list[str]:
        return operands_of(self.op)

    @property
    def count(self) -> int:
        return 2 ** (8 * self.dtype.itemsize * len(self.operands))

    @property
    def in_bin(self) -> int:
        return self.count // BINS

    def run(self, start: int, size: int) -> Call:
        """Of consecutive inputs. Its arrays hold flat arrays on the current device."""
        numbers = library().arange(size, dtype=np.uint32) + np.uint32(start)
        return self._call(numbers, _scales_for_runs(self.dtype, size, library()))

    def picked(self, start: int, offsets: np.ndarray, size: int) -> Call:
        """Those of the run of `size` from `start` that are at these offsets."""
        scales = _scales_for_runs(self.dtype, size, library())[offsets]
        return self._call(offsets.astype(np.uint32) + np.uint32(start), scales)

    def sample(self, size: int) -> Call:
        """About so many, spread evenly over all."""
        numbers = library().arange(0, self.count, self.count // size | 1).astype(np.uint32)
        return self._call(numbers, _scales_for_runs(self.dtype, len(numbers), library()))

    def repeated(self, number: int, upstream: bytes, times: int) -> Call:
        scales = np.frombuffer(upstream * times, f"i{self.dtype.itemsize}")
        return as_bytes(self._call(np.full(times, number, np.uint32), scales))

    def values(self, number: int) -> list[float]:
        call = self.repeated(number, bytes(self.dtype.itemsize), 1)
        return [widened(x).item() for x in call.arguments.values()]

    def _call(self, numbers: np.ndarray, scales: np.ndarray) -> Call:
        kind, last = np.dtype(f"u{self.dtype.itemsize}"), len(self.operands) - 1

        def array(bits: Any) -> Array:
            return Array(self.dtype_name, (len(bits),), bits.view(self.dtype.carrier))

        arguments = {
            name: array((numbers if k == last else numbers >> 16).astype(kind, copy=False))
            for k, name in enumerate(self.operands)
        }
        call = Call(self.op.signature, self.op.forms[0], arguments)
        tracked = self.op.differentiable(arguments) if self.has_gradients else ()
        return call._replace(differentiate=tracked, upstream=(array(scales),)) if tracked else call


@lru_cache(maxsize=2)
def _scales_for_runs(dtype: DType, size: int, _: Any) -> np.ndarray:
    scales = placed(np.frombuffer(packed(_SCALES, dtype), f"i{dtype.itemsize}"))
    return np.tile(scales, size // len(scales) + 1)[:size]


def as_bytes(call: Call) -> Call:
    """As it can travel to a worker. Its arrays must be on the host."""

    def converted(x: Array) -> Array:
        return x._replace(data=memoryview(x.data).tobytes())

    arguments = {name: converted(x) for name, x in call.arguments.items()}
    return call._replace(
        arguments=arguments,
        differentiate=OPS[call.signature.op].differentiable(arguments) if call.upstream else (),
        upstream=tuple(map(converted, call.upstream)),
    )
