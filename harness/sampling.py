"""Checking cells with generated cases, a batch at a time, in jobs or on a cluster."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from ..candidate_backends.registry import LIKE_TORCH
from ..cases.catalogue import OPS
from ..reports.model import Cell
from .backend import Description
from .cell import BATCH, Batch, Tally, batches_of, check_batch
from .cluster import run_on_cluster
from .definitions import place_of
from .errors import RunError
from .execution import Executor
from .jobs import Jobs, Task, default_jobs
from .known.entries import Known
from .large.checking import check_large
from .settings import Settings

_OPS_WORTH_WHOLE = 20
"""For each job. With fewer, one job would be left working alone at the end."""


def sampled_cells(
    cells: Sequence[tuple[str, str]],
    settings: Settings,
    jobs: int | None,
    known: Known | None,
    scheduler: str | None,
) -> Generator[tuple[Description, Tally]]:
    counts = [settings.cases or OPS[op].default_cases for op, _ in cells]
    batch_counts = [-(-count // BATCH) + settings.large for count in counts]
    by_op = (
        (op, task)
        for (op, dtype), count in zip(cells, counts, strict=True)
        for task in tasks_of(batches_of(op, dtype, settings.seed, count, known), settings.large)
    )
    tasks = (task for _, task in by_op)
    # A large case gets all of the memory.
    jobs = jobs or (1 if settings.large else default_jobs(sum(counts) * _effort(settings)))
    with ExitStack() as stack:
        if scheduler:
            results = stack.enter_context(closing(run_on_cluster(tasks, settings, scheduler)))
        else:
            pool = stack.enter_context(closing(Jobs(settings, min(jobs, sum(batch_counts)))))
            has_many_ops = len({op for op, _ in cells}) >= _OPS_WORTH_WHOLE * pool.count
            if has_many_ops and max(batch_counts) <= 2 and not settings.large:
                results = chain.from_iterable(pool.results(_whole_ops(by_op), ahead=8))
            else:
                results = pool.results(tasks)
        for (op, dtype), batch_count in zip(cells, batch_counts, strict=True):
            tally, description = Tally(Cell(op, dtype)), None
            for _ in range(batch_count):
                description, part = next(results)
                tally.absorb(part)
            assert description
            yield description, tally


def _whole_ops(tasks: Iterable[tuple[str, Task]]) -> Iterator[Task]:
    """A job that has all of an op is the only one to start a worker and to compile for it."""
    for _, group in groupby(tasks, key=itemgetter(0)):
        yield partial(_in_turn, [task for _, task in group])


def _in_turn(tasks: list[Task], executor: Executor) -> list[Any]:
    return [task(executor) for task in tasks]


def tasks_of(batches: list[Batch], large: bool) -> Iterator[Task]:
    """Of one cell. Each gives the backend's description and a tally."""
    yield from (partial(_checked, batch, False) for batch in batches)
    yield from [partial(_checked, batches[0], True)] * large


def _checked(batch: Batch, is_large: bool, executor: Executor) -> tuple[Description, Tally]:
    try:
        tally = (check_large if is_large else check_batch)(batch, executor)
    except (RunError, OSError):
        raise
    except Exception as error:
        if source := OPS[batch.op].source:
            raise RunError(
                f"{place_of(error, source)}: the definition of {batch.op} fails in {batch.dtype} "
                f"with seed {batch.seed}: {error!r}"
            ) from error
        raise RunError(
            f"opparity failed on {batch.op} in {batch.dtype} with seed {batch.seed}: {error!r}. "
            "This is a fault in opparity, not in the backend."
        ) from error
    return executor.backend.describe(), tally


def _effort(settings: Settings) -> int:
    """Roughly, in PyTorch's eager cases, what one case takes. Others compile, or fail more."""
    is_light = settings.backend in ("torch", "numpy") or settings.backend.startswith(LIKE_TORCH)
    return 1 if is_light and settings.mode == "eager" else 20
