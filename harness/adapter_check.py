"""`opparity backends --check`: does each dtype and layout get to a backend and back unchanged?"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from ..cases.catalogue import OPS
from ..cases.choices import SeededChoices
from ..cases.draw import Draw
from ..cases.layouts import LAYOUTS
from ..cases.scope import Scope
from ..cases.values import specials, to_integers
from ..protocol.arrays import Array
from ..protocol.calls import Probe
from ..protocol.dtypes import ALL, DType, float32
from ..reference_impls.elements import widened
from .backend import Description, WorkerBackend
from .errors import unknown
from .settings import Settings
from .shrinking.tensors import components, with_components
from .statements import building

_DENSE_SHAPES = ((2, 3, 5), (), (0, 3), (1,))
_STRIDED_SHAPE = (2, 3, 4, 5)


class Result(NamedTuple):
    dtype: str
    test: str
    status: str
    """ok, gap or failed."""
    reason: str


def check_adapter(settings: Settings) -> list[Result]:
    with closing(WorkerBackend(settings)) as backend, np.errstate(all="ignore"):
        description = backend.describe()
        _check_names(description.names)
        scopes = [op.scope(description.supports) for op in OPS.values()]

        def tried(probe: Probe) -> tuple[str, str]:
            if any(_is_needed(probe, scope) for scope in scopes):
                return backend.probe(probe, settings.timeout)
            return "gap", "`supports` leaves it out"

        return [
            Result(dtype.name, test, *tried(probe))
            for dtype in ALL
            for test, probe in _probes(dtype, description)
        ]


def _is_needed(probe: Probe, scope: Scope) -> bool:
    array = probe.array
    has_array = array.dtype in scope.dtypes and scope.has_layout(array.shape, array.layout)
    return has_array and (scope.gradient_order > 0 or probe.test != "gradients")


def _check_names(names: list[str]) -> None:
    """A mistyped line is never used, and its op would look like a gap."""
    legal = [form.path for op in OPS.values() for form in op.forms]
    for name in names:
        if name not in legal:
            raise unknown("op in the adapter's `names`:", name, legal, "`opparity ops` lists them.")


def _probes(dtype: DType, backend: Description) -> Iterator[tuple[str, Probe]]:
    dense = [_sample(dtype, shape) for shape in _DENSE_SHAPES]
    strided = _in_each_layout(dtype)
    for array in (*dense, *strided):
        yield array.layout.name if array.layout else "dense", Probe("round trip", array)
    for array in (*dense, *strided[: 2 * backend.limits.layouts]):
        code = "\n".join(building("x", array, backend.dialect, keeps_storage=False))
        yield "scripts", Probe("script", array, code, widened(array).tolist())
    ordinary = Draw(SeededChoices("check", 0), dtype).tensor((2, 3), kind="ordinary").dense()
    for array in (ordinary, *strided) if backend.limits.layouts else (ordinary,):
        if dtype.inexact:
            finite = np.nan_to_num(components(array), nan=1.0, posinf=2.0, neginf=3.0)
            # A framework may flush subnormals, or add a gradient to zero.
            array = with_components(array, np.where(abs(finite) < 1e-3, 0.5, finite))
            yield "gradients", Probe("gradients", array)
    if backend.limits.compiled and dtype is float32:
        yield "graph", Probe("graph", ordinary)


def _sample(dtype: DType, shape: tuple[int, ...]) -> Array:
    """Every special value, and others that need all their digits."""
    draw = Draw(SeededChoices("check", 0), dtype)
    count = math.prod(shape) * (1 + dtype.is_complex)
    values = np.resize([0.1, *specials(dtype.real), *draw.normals(11) * 100], count)
    if dtype.is_complex:
        values = values.view(np.complex128)
    elif not dtype.inexact and count:
        values = to_integers(draw, values, dtype)
    return draw.array(values, shape, dtype).dense()


def _in_each_layout(dtype: DType) -> list[Array]:
    found: dict[str, Array] = {}
    whole, index = _sample(dtype, _STRIDED_SHAPE), 0
    while len(found) < len(LAYOUTS):
        index += 1
        array = Draw(SeededChoices("check", index), dtype).tensor(_STRIDED_SHAPE, kind="ordinary")
        if layout := array.layout:
            # Along a stride of 0, the values must repeat.
            found[layout.name] = array if 0 in layout.strides else whole._replace(layout=layout)
    return [found[name] for name in LAYOUTS]
