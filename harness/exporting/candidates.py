"""The calls that could become unit tests: generated ones, made short enough to read."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...cases.case import seeded_choices
from ...cases.choices import ROUND
from ...cases.declaration import Op
from ...cases.draw import Draw
from ...cases.scope import Outside
from ...protocol.arrays import Array
from ...protocol.calls import Call
from ...protocol.dtypes import DTYPES, DType
from ...reference_impls.elements import widened
from ..literals import period_of
from ..oracle import GRADIENTS
from ..planning import Terms, draw_plan
from ..shrinking.calls import Change, on_tensors, retried, tensors_of
from ..shrinking.moves import rounded
from ..shrinking.tensors import components, cut, with_components
from ..trial import Trial
from . import covers

_MOST_NUMBERS = 150
"""That one test may list."""
_CASES = 600
_SHORT, _LONGEST = 3, 5000
_PERIOD = 7
_NEED_ALL_DIGITS = ("large mean", "some specials")


class Candidate(NamedTuple):
    trial: Trial
    covers: list[str]
    numbers: int


def candidates(op: Op, dtypes: Sequence[DType], seed: int, terms: Terms) -> Iterator[Candidate]:
    # Few shapes would only cost variety, as few of these calls are made.
    terms = terms._replace(limits=terms.limits._replace(shapes=None, derivatives=()))
    for dtype in dtypes:
        for index in range(ROUND * math.ceil(_CASES / ROUND / len(dtypes))):
            with suppress(Outside):
                choices = seeded_choices(op, dtype, seed, index, terms.limits)
                plan = draw_plan(op, dtype, choices, terms)
                for place, check in enumerate(plan.checks):
                    is_main = check.call.form == op.forms[0]
                    if is_main or (index + place) % 3 == 0:
                        trial = Trial(check, plan.oracle)
                        yield from _Variants(trial, plan.case.draw).candidates(is_main)


class _Variants:
    """Each tests one sort of thing, so that a test that fails says what is wrong."""

    def __init__(self, trial: Trial, draw: Draw) -> None:
        self._trial, self._draw = trial, draw

    def candidates(self, is_main: bool) -> Iterator[Candidate]:
        trial, draw, dense = self._trial, self._draw, on_tensors(lambda _, x: x.dense())
        if trial.elements > _LONGEST:
            return
        if trial.check.refusal:
            yield from self._first_of(covers.refusal, [dense, self._with_few_digits()])
            return
        ordinary = self._with_new_values(period=None)
        yield from self._first_of(covers.arguments, [dense, _short, ordinary], [dense, ordinary])
        if any(x.layout for x in tensors_of(trial.call).values()):
            yield from self._first_of(covers.layouts, [_short, ordinary], [ordinary])
        if is_main and draw.size in ("small", "medium", "empty"):
            own = [dense] if draw.kind in _NEED_ALL_DIGITS else [dense, self._with_few_digits()]
            own += [_forward] * (draw.kind == "some specials")  # Their gradients are not specified.
            yield from self._first_of(covers.values, [_short, *own], own)
        if is_main and covers.lengths(trial, draw):
            # A long tensor can be written down if its values repeat.
            long = [dense, self._with_new_values(_PERIOD)]
            yield from self._first_of(covers.lengths, long, [*long, _forward])

    def _first_of(self, covered: covers.Covers, *recipes: list[Change]) -> Iterator[Candidate]:
        for recipe in recipes:
            trial = retried(self._trial, _in_turn(recipe))
            if not trial or not self._draw.scope.has(trial.call, bool(trial.check.refusal)):
                continue
            # A test holds one answer, or two.
            context = trial.oracle and trial.oracle.strict.context
            is_free = context and (context.may_refuse or context.takes_proposal)
            if not is_free and (numbers := _numbers(trial)) <= _MOST_NUMBERS:
                yield Candidate(trial, covers.counted(covered, trial, self._draw), numbers)
                return

    def _with_new_values(self, period: int | None) -> Change:
        def convert(name: str, x: Array) -> Array:
            if name.partition("[")[0] in ("out", *self._trial.op.indices):
                return x
            old, dtype = components(x), DTYPES[x.dtype]
            new = np.resize(self._draw.content.normals(period or len(old)), len(old))
            if not dtype.inexact:
                whole = np.rint(new * 4 if dtype.signed else abs(new) * 4).astype(np.int64)
                return with_components(x, whole % 2 if dtype.digits == 1 else whole)
            # Log-probabilities stay negative.
            is_negative = self._trial.op.indices and not (old > 0).any()
            return _few_digits(x, -abs(new) if is_negative else new)

        return on_tensors(convert)

    def _with_few_digits(self) -> Change:
        return on_tensors(
            lambda _, x: _few_digits(x, components(x)) if DTYPES[x.dtype].inexact else x
        )


def _few_digits(x: Array, values: np.ndarray) -> Array:
    if DTYPES[x.dtype].is_half:  # Few decimal digits are many once they are rounded.
        fractions, exponents = np.frexp(values)
        return with_components(x, np.ldexp(np.trunc(fractions * 16) / 16, exponents))
    period = period_of(values)
    return with_components(x, np.resize(rounded(values[:period], 2), len(values)))


def _in_turn(changes: list[Change]) -> Change:
    def change(call: Call) -> Call:
        for step in changes:
            call = step(call)
        return call

    return change


_short = on_tensors(lambda _, x: cut(x, range(len(x.shape)), slice(_SHORT)) if x.shape else x)


def _forward(call: Call) -> Call:
    return call._replace(differentiate=(), upstream=())


def _numbers(trial: Trial) -> int:
    """Those of float64 are longer, and count more."""
    tensors = tensors_of(trial.call).values()
    lists = [widened(Array(x.dtype, (), x.storage().tobytes())) for x in tensors]
    if trial.oracle and not trial.check.refusal:
        subjects = [trial.check.subject, *[GRADIENTS] * bool(trial.call.upstream)]
        lists += [y.values for subject in subjects for y in trial.oracle.expected(subject)] * 2
    count = sum(period_of(x) * (1 + (x.dtype.kind == "c")) + 3 for x in lists)
    return count * 3 // 2 if any(DTYPES[x.dtype].digits == 53 for x in tensors) else count
