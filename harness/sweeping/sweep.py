"""Sweeping cells, each with all jobs."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from ...cases.catalogue import OPS
from ...protocol.dtypes import DTYPES
from ...reports.model import Cell
from ..backend import Description
from ..cell import Tally
from ..errors import RunError
from ..execution import Executor
from ..jobs import Jobs, Task, default_jobs
from ..known.entries import Known, KnownOfOp
from ..selection import select_dtypes, select_ops, split_list
from ..settings import Settings
from .inputs import Inputs, as_bytes, can_sweep
from .measures import Measures
from .parts import HOST_RUN, Route, route_for, swept
from .witnesses import concluded

Results = Callable[[Iterable[Task]], Iterator[Any]]
OnPart = Callable[[str, float], None]
"""Gets a cell's name, and the share of its inputs that is done."""

_PART = 2**23
_MOST_DEATHS = 16
"""Each costs a timeout or a restart. The cell has an error by then, and the rest is not checked."""


def sweepable(
    cells: Sequence[tuple[str, str]], ops: Sequence[str], dtypes: Sequence[str]
) -> list[tuple[str, str]]:
    """An op or a dtype that was asked for by its name, and not by a pattern, must be among them."""
    kept = [(op, dtype) for op, dtype in cells if can_sweep(OPS[op], DTYPES[dtype])]
    lost = set[str]()
    for given, select in ((ops, select_ops), (dtypes, select_dtypes)):
        names = [name for name in split_list(",".join(given)) if not set(name) & set("*?[")]
        asked = select(",".join(names)) if names else set[str]()
        lost |= asked - {part for cell in kept for part in cell}
    if lost or not kept:
        raise RunError(
            f"cannot sweep {', '.join(sorted(lost)) or 'any of these'}. A sweep takes a unary op "
            "in float16, bfloat16 or float32, or a binary op in the first two, whose one result "
            "has that dtype."
        )
    return kept


def swept_cells(
    cells: Sequence[tuple[str, str]],
    settings: Settings,
    jobs: int | None,
    known: Known | None,
    on_part: OnPart,
) -> Generator[tuple[Description, Tally]]:
    total = sum(Inputs(*cell).count for cell in cells)
    jobs = jobs or default_jobs(total // 2**10)
    with ExitStack() as stack:
        # A GPU has its memory for one job, and keeps that one busy.
        is_gpu = settings.device.startswith(("cuda", "gpu"))
        pool = stack.enter_context(closing(Jobs(settings, 1 if is_gpu else jobs)))
        [(route, description)] = pool.results([partial(_prepared, settings.reference_device)])
        if is_gpu and route.device == "cpu" and jobs > 1:
            stack.close()
            pool = stack.enter_context(closing(Jobs(settings, jobs)))
        for op, dtype in cells:
            own = known.of(op) if known else KnownOfOp()
            # Compiling for a GPU takes longer than so few inputs do on a CPU.
            is_small = Inputs(op, dtype).count <= HOST_RUN and not settings.reference_device
            results, taken = partial(pool.results, ahead=2), Route() if is_small else route
            yield description, swept_cell(op, dtype, results, taken, own, on_part)


def _prepared(reference: str | None, executor: Executor) -> tuple[Route, Description]:
    return route_for(reference, executor), executor.backend.describe()


def swept_cell(
    op: str,
    dtype: str,
    results: Results,
    route: Route,
    known: KnownOfOp,
    on_part: OnPart = lambda *_: None,
) -> Tally:
    [inputs] = results([partial(_supported, op, dtype)])
    if inputs is None:
        return Tally(Cell(op, dtype, left_out="no valid call is supported"))
    size, measures, deaths = min(inputs.count, max(_PART, route.run)), Measures(), 0
    starts = range(0, inputs.count, size)
    parts = (
        partial(swept, inputs, range(k, k + size), route) for k in starts if deaths < _MOST_DEATHS
    )
    for done, part in enumerate(results(parts), 1):
        measures.absorb(part)
        deaths += any(symptom.kind in ("crash", "timeout") for symptom in part.troubles)
        on_part(f"{op} in {dtype}", done / len(starts))
    [tally] = results([partial(concluded, inputs, measures, route, known)])
    return tally


def _supported(op: str, dtype: str, executor: Executor) -> Inputs | None:
    executor.turn_to(op)
    scope = executor.terms(OPS[op]).scope
    inputs = Inputs(op, dtype, scope.gradient_order > 0 and OPS[op].derivatives > 0)
    return inputs if scope.has(as_bytes(inputs.run(0, min(inputs.count, HOST_RUN)))) else None
