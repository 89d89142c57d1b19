"""Cases of more than 2^31 elements, which repeat a small tile along one axis.

The reference evaluates the tile alone, and counts each term of a sum along that axis so many times.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from ...candidate_backends.stretched import perform_stretched
from ...protocol.arrays import Array, Shape, Stretch, map_arrays, named_arrays
from ...protocol.calls import Fold, Folded
from ...protocol.dtypes import DTYPES
from ...reference_impls.tensor import Tensor
from ...reports.model import SEVERITIES
from ..backend import OUT_OF_MEMORY, WorkerBackend
from ..execution import Executor
from ..judge import Fault, Judge, Verdict
from ..oracle import GRADIENTS, OUTPUTS, Oracle
from ..planning import Terms
from ..settings import LARGE_PATIENCE
from ..trial import Trial
from .lengthening import Way, trial_with

ELEMENTS = 2**31 + 2**26
"""Of the largest input at least, so that millions of them lie past a 32-bit index."""
PERIOD = 251
"""An offset that is off by a power of two never lands on the same place of another repeat."""
_FRUGAL = 3.5
"""Of the largest input's size. A case whose tensors need more is chosen only if all do."""
_MOST_TRIED = 40


class Stretched(NamedTuple):
    way: Way
    stretch: Stretch

    def with_times(self, times: int) -> Stretched:
        return self._replace(stretch=self.stretch._replace(times=times))

    def trial(self, terms: Terms, with_gradients: bool) -> Trial | None:
        arguments = self.way.with_length(self.stretch.period)
        return trial_with(self.way.op, arguments, terms, with_gradients, self.stretch)


def stretched_cases(ways: list[Way], terms: Terms) -> list[Iterator[Stretched]]:
    """Those that take the long axis slice by slice, and those that reduce it, the best first."""
    period = PERIOD * math.lcm(*terms.scope.multiples)
    sorts: dict[bool, list[tuple[tuple[bool, float], Stretched]]] = {True: [], False: []}
    for way in ways:
        case = Stretched(way, Stretch(period, -(-ELEMENTS // (way.width * period))))
        if way.is_full and (trial := case.trial(terms, with_gradients=False)):
            has_axis = any(period in y.shape for y in _results(trial))
            keeps = has_axis and not (trial.oracle and trial.oracle.strict.context.sums_repeats)
            itemsize = DTYPES[next(iter(way.tensors.values())).dtype].itemsize
            share = bytes_for(trial) / (ELEMENTS * itemsize)
            sorts[keeps].append(((way.is_lone, max(share, _FRUGAL)), case))
    found = []
    for cases in sorts.values():
        cases.sort(key=lambda pair: pair[0])
        periodic = islice((case for _, case in cases if _is_periodic(case, terms)), _MOST_TRIED)
        if best := next(periodic, None):
            found.append(chain([best], periodic))
    return found


def bytes_for(trial: Trial) -> int:
    """Of its inputs, results and upstream gradients. An op may need more."""
    assert trial.oracle and trial.oracle.stretch
    call, stretch = trial.call, trial.oracle.stretch
    arrays = [*named_arrays(call.arguments).values(), *call.differentiate, *call.upstream]
    tensors = [(x.shape, DTYPES[x.dtype]) for x in arrays]
    tensors += [(y.shape, y.dtype) for y in trial.oracle.strict.outputs]
    return sum(math.prod(stretch.of(shape)) * dtype.itemsize for shape, dtype in tensors)


def _results(trial: Trial) -> list[Tensor]:
    assert trial.oracle
    gradients = trial.oracle.expected(GRADIENTS) if trial.call.upstream else []
    return trial.oracle.expected(OUTPUTS) + gradients


def _is_periodic(case: Stretched, terms: Terms) -> bool:
    """Whether three repeats, written out, give what the reference makes of their tile."""
    thrice = Stretch(case.stretch.period, 3)
    tile = case.with_times(3).trial(terms, with_gradients=True)
    if not tile or any(y.shape.count(thrice.period) > 1 for y in _results(tile)):
        return False

    def tiled(values: np.ndarray) -> np.ndarray:
        return np.tile(values, thrice.counts(values.shape))

    def written_out(x: Array) -> Array:
        return Array(x.dtype, thrice.of(x.shape), tiled(x.storage()).tobytes())

    arrays = {id(x): written_out(x) for x in named_arrays(tile.call.arguments).values()}
    arguments = map_arrays(lambda x: arrays[id(x)], tile.call.arguments)
    whole = trial_with(tile.op, arguments, terms, with_gradients=True)
    if not (whole and whole.oracle and tile.oracle):
        return False
    shapes = [thrice.of(y.shape) for y in tile.oracle.strict.outputs]
    if shapes != [y.shape for y in whole.oracle.strict.outputs]:
        return False
    whole.oracle.upstream = tuple(map(written_out, tile.call.upstream))
    return all(
        np.allclose(tiled(y.values.reshape(y.shape)).ravel(), full.values, 1e-9, 1e-12, True)
        for y, full in zip(_results(tile), _results(whole), strict=True)
    )


def stretched_verdict(trial: Trial, executor: Executor) -> tuple[Verdict, int] | None:
    """With the repeat that its first fault is in. None if the memory did not suffice."""
    backend, oracle = executor.backend, trial.oracle
    assert isinstance(backend, WorkerBackend) and oracle and oracle.stretch
    backend.refresh()  # A framework keeps the memory that it has had.
    errand = partial(perform_stretched, trial.call, oracle.stretch)
    folded, ending = backend.errand(errand, LARGE_PATIENCE * executor.timeout)
    backend.refresh()
    if ending and ending != OUT_OF_MEMORY:
        return Verdict((Fault(*ending),)), 0
    return folded and max(_verdicts(trial, oracle, folded), key=_weight)


def _weight(judged: tuple[Verdict, int]) -> tuple[bool, bool, int]:
    severities = {SEVERITIES[fault.kind] for fault in judged[0].faults}
    return "error" in severities, "warning" in severities, -judged[1]


def _verdicts(trial: Trial, oracle: Oracle, folded: Folded) -> Iterator[tuple[Verdict, int]]:
    outcome = folded.outcome
    results = [*(outcome.outputs or ()), *(outcome.gradients or ())]

    def verdict_with(position: int, data: bytes) -> Verdict:
        changed = [
            y and y._replace(data=data) if k == position else y for k, y in enumerate(results)
        ]
        count = len(outcome.outputs or ())
        other = outcome._replace(
            outputs=tuple(changed[:count]), gradients=outcome.gradients and tuple(changed[count:])
        )
        return Judge(trial.op, oracle).verdict(trial.check, other)

    yield Judge(trial.op, oracle).verdict(trial.check, outcome), 0
    for position, folds in enumerate(folded.folds):
        for fold in folds:
            first = results[position]
            assert first
            for fault in verdict_with(position, fold.data).faults:
                if fault.miss and fault.miss.flags.size == math.prod(first.shape):
                    repeat, data = _earliest(fold, first, fault.miss.flags)
                    yield verdict_with(position, data), repeat


def _earliest(fold: Fold, first: Array, flags: np.ndarray) -> tuple[int, bytes]:
    """The first repeat with a flagged extreme, and as much of that repeat as is known."""
    kind = f"i{DTYPES[first.dtype].real.itemsize}"
    repeats = np.frombuffer(fold.repeats, np.int64).reshape(len(flags), -1)
    repeat = int(repeats[flags].max(1).min())
    extremes, usual = (
        np.frombuffer(x, kind).reshape(repeats.shape) for x in (fold.data, first.data)
    )
    return repeat, np.where(repeats.max(1, keepdims=True) == repeat, extremes, usual).tobytes()


def window(shape: Shape, stretch: Stretch, repeat: int) -> str:
    """The index that takes one repeat from a result, or nothing if it has no long axis."""
    if stretch.period not in shape:
        return ""
    start = repeat * stretch.period
    return f"[{':, ' * shape.index(stretch.period)}{start}:{start + stretch.period}]"
