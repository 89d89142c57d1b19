"""Writing elements to places in a tensor. Places are row-major, one for each element written."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...protocol.dtypes import bool_, int64
from ..kernels.devices import on_host
from ..readings import proposal
from ..tensor import Tensor
from .casts import cast
from .indexing import gather, index_tensor, scatter_sum, take
from .movement import concatenate, reshape
from .selection import as_bool, nonzero, unknown_gradient_where, where


def _flat(x: Tensor) -> Tensor:
    return reshape(x, (x.size,))


def hits(x: Tensor, places: np.ndarray) -> np.ndarray:
    """How often each of x's places is named."""
    return np.bincount(places.ravel(), minlength=x.size)


def filled(x: Tensor, places: np.ndarray, value: Tensor) -> Tensor:
    return where(index_tensor(hits(x, places).reshape(x.shape) > 0, bool_), value, x)


def _bits(x: Tensor) -> np.ndarray:
    """A row for each element. All NaNs are alike."""
    parts = on_host(x.values).view(np.float64 if x.dtype.inexact else np.int64)
    canonical = np.where(np.isnan(parts), np.nan, parts) if x.dtype.inexact else parts
    return canonical.view(np.int64).reshape(x.size, -1)


def overwritten(x: Tensor, places: np.ndarray, source: Tensor) -> Tensor:
    """Of the writes to one place any may win, and the gradients of all are unspecified."""
    places, source = places.ravel(), _flat(source)
    origins, writes = np.arange(x.size), x.size + np.arange(len(places))
    origins[places] = writes
    is_contested = hits(x, places)[places] > 1
    if is_contested.any():
        source = unknown_gradient_where(index_tensor(is_contested, bool_), source)
        if proposed := proposal():
            has_won = (_bits(proposed[0])[places] == _bits(source)).all(1)
            origins[places[has_won]] = writes[has_won]
    return reshape(gather(concatenate([_flat(x), source], 0), 0, origins), x.shape)


def members(
    x: Tensor, places: np.ndarray, source: Tensor, include_self: bool = True
) -> tuple[Tensor, np.ndarray]:
    """The elements that meet in x's places, and the place of each. No place is left empty."""
    own = np.arange(x.size) if include_self else np.flatnonzero(hits(x, places) == 0)
    kept = _flat(x) if include_self else take(x, own)
    return concatenate([kept, _flat(source)], 0), np.append(own, places)


def accumulated(x: Tensor, places: np.ndarray, source: Tensor, include_self: bool = True) -> Tensor:
    terms, homes = members(x, places, source, include_self)
    if x.dtype is bool_:
        return reshape(as_bool(nonzero(scatter_sum(cast(terms, int64), 0, homes, x.size))), x.shape)
    return reshape(scatter_sum(terms, 0, homes, x.size), x.shape)


def reduced_by_place(
    of_rows: Callable[[Tensor], Tensor], neutral: complex, terms: Tensor, homes: np.ndarray
) -> Tensor:
    """A reduction of the terms that each place has. Places with about as many are done together."""
    order, counts = homes.argsort(kind="stable"), np.bincount(homes)
    starts, widths = counts.cumsum() - counts, 4 ** np.ceil(np.log2(counts) / 2).astype(np.int64)
    parts = []
    for width in np.unique(widths):
        rows, columns = np.flatnonzero(widths == width)[:, None], np.arange(width)
        chosen = order.take(starts[rows] + columns, mode="clip")
        table = take(terms, np.where(columns < counts[rows], chosen, -1), neutral)
        parts.append(_flat(of_rows(table)))
    return gather(concatenate(parts, 0), 0, widths.argsort(kind="stable").argsort())
