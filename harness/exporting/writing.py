"""`opparity export`: from chosen calls to files of unit tests."""

from __future__ import annotations

import builtins
import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from ...cases.catalogue import OPS
from ...cases.declaration import Op
from ...protocol.dtypes import DTYPES, FLOATS
from ...reference_impls.readings import STRICT
from ...reference_impls.tensor import EXACT, Tensor
from ...reports.declared import allowances, left_out
from ...reports.text import counted
from ..backend import Description, WorkerBackend
from ..bounds import error_threshold
from ..errors import RunError
from ..execution import Executor
from ..literals import listed, shortest_in
from ..oracle import GRADIENTS, Oracle, Subject
from ..scripts import rendered
from ..settings import Settings
from ..statements import CallWriter
from ..terminal import print_text
from . import covers
from .candidates import candidates
from .choosing import Choice, Test, choose

_NEXT_LINE = "\n" + " " * len("within(")
_GUARD = 99
"""Stands in the memory around a strided tensor."""


def export_tests(
    settings: Settings, cells: Sequence[tuple[str, str]], out: Path | None, mark_failing: bool
) -> int:
    """Returns the exit code."""
    dtypes = {OPS[op]: [d for _, d in own] for op, own in groupby(cells, key=lambda cell: cell[0])}
    files: dict[Path, list[Op]] = {}
    for op in dtypes:
        named = (out or Path()) / f"test_{_words(op.name.removeprefix('nn.functional.'))}.py"
        files.setdefault(out if out and out.suffix == ".py" else named, []).append(op)
    for path in files:
        if path.exists():
            raise RunError(
                f"{path} exists, and is left as it was; remove it, or give another --out"
            )
    with closing(WorkerBackend(settings)) as worker, np.errstate(all="ignore"):
        executor = Executor(worker, settings.timeout)
        choices = {op: _choice(op, names, settings, executor) for op, names in dtypes.items()}
        texts = {
            path: _text({op: choices[op] for op in ops}, worker, mark_failing)
            for path, ops in files.items()
        }
    failing = 0
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
        tests = [pair for op in files[path] for pair in _named(choices[op].tests)]
        print_text(f"Wrote {path}: {counted(len(tests), 'test')}.")
        for name, test in (pair for pair in tests if pair[1].failure):
            print_text(f"  {name} {'is marked' if mark_failing else 'fails'}: {test.failure[:200]}")
            failing += not mark_failing
    if failing:
        print_text("Mend these, or have --mark-failing mark them as expected to fail.")
    return int(failing > 0)


def _choice(op: Op, names: list[str], settings: Settings, executor: Executor) -> Choice:
    terms = executor.terms(op)
    if not executor.backend.describe().dialect.gradients:
        terms = terms._replace(scope=replace(terms.scope, gradient_order=0))
    executor.turn_to(op.name)
    dtypes = [DTYPES[name] for name in names if name in terms.scope.dtypes]
    choice = choose(candidates(op, dtypes, settings.seed, terms), executor)
    if all(test.trial.check.refusal for test in choice.tests):
        raise RunError(
            f"{settings.backend} has no valid call of {op.name} to test, so nothing was written; "
            "`opparity run` tells what it lacks"
        )
    return choice


def _text(choices: dict[Op, Choice], worker: WorkerBackend, mark_failing: bool) -> str:
    backend = worker.describe()
    classes = [
        {
            "op": op,
            "name": "Test"
            + _words(op.name.removeprefix("nn.functional.")).title().replace("_", ""),
            "left_out": _comment("Not covered", _without_repeats(choice.left_out)),
            "tests": [_facts(*pair, worker, backend) for pair in _named(choice.tests)],
        }
        for op, choice in choices.items()
    ]
    notes = _comment("Left out", list(left_out(backend.supports)))
    notes += _comment("The bounds allow for", list(allowances(backend.accuracy)))
    facts = {"classes": classes, "notes": notes, "marks": mark_failing}
    # The exporter's own folders mean nothing in the framework's repository.
    facts["imports"] = re.sub(r"\A\nsys\.path .*\n", "", backend.dialect.imports)
    facts["largest"] = {dtype.name: dtype.max for dtype in FLOATS}
    return rendered("unittest.py.jinja", facts, backend.dialect)


def _without_repeats(names: list[str]) -> list[str]:
    return [name for name in names if name.partition(covers.GRADIENTS)[2] not in names]


def _comment(title: str, items: list[str]) -> list[str]:
    return textwrap.wrap(f"{title}: {'; '.join(items)}.", 92) if items else []


def _named(tests: list[Test]) -> Iterator[tuple[str, Test]]:
    ordered = sorted(tests, key=lambda test: bool(test.trial.check.refusal))
    for number, test in enumerate(ordered, 1):
        first = re.sub(r"^(gradients )?((with|when|as|at|in) )?((an?|the) )?", "", test.covers[0])
        yield f"test_{number:02}_{_words(first.replace('=-', '=minus '))[:56].rstrip('_')}", test


def _words(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")


def _facts(name: str, test: Test, worker: WorkerBackend, backend: Description) -> dict[str, Any]:
    (check, oracle, _), call = test.trial, test.trial.call
    [spelling] = worker.spell([call])
    facts = {"name": name, "test": test, "raises": None, "gradients": []}
    plain = dict.fromkeys(cover.removeprefix(covers.GRADIENTS) for cover in test.covers)
    facts["covers"] = "\n".join(textwrap.wrap(f"{', '.join(plain)}.", 84))
    live = [k for k, g in enumerate(call.upstream) if DTYPES[g.dtype].inexact]
    facts["writer"] = CallWriter(call, spelling or "", backend, {}, _GUARD, live=live)
    if check.refusal or not oracle:
        return facts | {"raises": _raises(test)}
    subjects = {"outputs": check.subject} | ({"gradients": GRADIENTS} if call.upstream else {})
    facts |= {key: list(_expectations(oracle, subject)) for key, subject in subjects.items()}
    views = not call.outs and test.trial.op.views(call.arguments)
    return facts | {"is_sequence": oracle.strict.is_sequence, "views": views}


def _raises(test: Test) -> str:
    """A class or words that differ from PyTorch's are no error, so they must not fail a test."""
    refusal, raised = test.trial.check.refusal, test.outcome.raised
    assert refusal
    if raised is None or test.failure:
        return "assertRaises(Exception)"
    kind = next(name for name in raised.classes if hasattr(builtins, name))
    if test.has_right_error:
        return f"assertRaisesRegex({kind}, {'(?i)' + refusal.keywords!r})"
    return f"assertRaises({kind})"


def _expectations(oracle: Oracle, subject: Subject) -> Iterator[tuple[Tensor, list[str]]]:
    """Each result, with the arguments that give its legal answers."""
    for position, y in enumerate(oracle.expected(subject)):
        answers = []
        for alternative in oracle.alternatives():
            expected = oracle.expected(subject, STRICT, alternative)[position]
            bounds = error_threshold(oracle, subject, position, alternative)
            is_moved = expected.bounds is EXACT and not subject.gradients
            answers.append((expected, bounds, is_moved))
        first, _, is_moved = answers[0]
        gaps = [(_gaps(other.values, first.values), bounds) for other, bounds, _ in answers]
        # Formulas that differ only in their last digits are written as one.
        if all((gap <= bounds / 4).all() for gap, bounds in gaps):
            answers = [(first, np.max([gap + bounds for gap, bounds in gaps], axis=0), is_moved)]
        yield y, [_answer(*answer) for answer in answers]


def _gaps(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    is_same = (values == others) | (np.isnan(values) & np.isnan(others))
    return np.where(is_same, 0.0, abs(values - others))


def _answer(expected: Tensor, bounds: np.ndarray, is_moved: bool) -> str:
    dtype, values = expected.dtype, expected.values
    if not bounds.any():
        exact = listed(values, shortest_in(dtype))
        return f"exactly({exact})" if is_moved else f"within({exact}, 0)"
    digits = math.ceil(dtype.digits * math.log10(2)) + 1

    def shortened(part: np.ndarray) -> np.ndarray:
        return np.where(bounds > 0, [float(f"{x:.{digits}g}") for x in part], part)

    short = values.copy()
    short.real = shortened(np.real(values))
    if dtype.is_complex:
        short.imag = shortened(np.imag(values))
    # Two digits of a bound are rounded up, and it takes in what the value lost.
    reach = (bounds + np.nan_to_num(abs(short - values), posinf=0.0)) * 1.05
    bounds = np.array([float(f"{x:.2g}") for x in reach])
    is_even = bounds.max() <= 3 * bounds.min()
    parts = [listed(short), repr(bounds.max().item()) if is_even else listed(bounds)]
    is_short = "\n" in parts[0] or "\n" in parts[1] or len("".join(parts)) < 76
    return f"within({(', ' if is_short else ',' + _NEXT_LINE).join(parts)})"
