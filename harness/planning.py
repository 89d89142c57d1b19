"""From one case to the calls that check it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ..cases.case import Case, lookalike
from ..protocol.arrays import Array, map_arrays, named_arrays
from ..protocol.calls import Call, Form
from ..protocol.dtypes import DTYPES, int32
from ..reference_impls.evaluation import Evaluation
from ..reference_impls.promotion import can_cast
from ..reference_impls.rules import (
    DESTINATION_DTYPE,
    DESTINATION_SHAPE,
    Cause,
    Refusal,
    Unspecified,
)
from ..reference_impls.tensor import Tensor
from .oracle import OUTPUTS, Oracle, Subject


class Check(NamedTuple):
    call: Call
    refusal: Cause | None = None
    """Why the call must raise, if it must."""
    subject: Subject = OUTPUTS


@dataclass(eq=False)
class Plan:
    case: Case
    oracle: Oracle | None
    """None for an invalid case."""
    checks: list[Check] = field(default_factory=list)
    earlier: list[Call] = field(default_factory=list)
    """Made first and not judged: they only leave behind whatever the backend caches."""

    @property
    def calls(self) -> list[Call]:
        return [*self.earlier, *(check.call for check in self.checks)]


def plan_case(case: Case) -> Plan:
    """One evaluation of the reference serves all forms and layouts."""
    op, arguments, draw = case
    arrays = list(named_arrays(arguments).values())
    differentiate = tuple(x for x in arrays if DTYPES[x.dtype].inexact)
    if len(differentiate) > 1 and draw.chance(25):
        differentiate = (draw.pick(differentiate),)
    forms = _forms_of(case)
    try:
        oracle = Oracle(op.signature, arguments, differentiate)
    except Refusal as refusal:
        return Plan(case, None, _invalid_checks(case, forms, refusal.cause))

    outputs = oracle.strict.outputs
    main = Call(op.signature, forms[0], arguments)
    checks = [check for form in forms[1:] if (check := _in_form(case, form, outputs[0]))]
    if differentiate and all(y.dtype.inexact or oracle.strict.is_sequence for y in outputs):
        oracle.upstream = tuple(draw.upstream(y.shape, y.dtype) for y in outputs)
        main = main._replace(differentiate=differentiate, upstream=oracle.upstream)
        others = [
            c.call.form for c in checks if c[1:] == (None, OUTPUTS) and "out" not in c.call.form
        ]
        if others and draw.chance(30):
            checks.append(Check(main._replace(form=draw.pick(others))))
    is_plain = not main.differentiate and not any(x.layout for x in arrays)
    if not is_plain and draw.chance(100 if draw.size in ("large", "huge") else 35):
        # Dense inputs that need no gradient often have a fast path of their own.
        dense = {id(x): x.dense() for x in arrays}
        plain = map_arrays(lambda x: dense[id(x)], arguments)
        checks.insert(0, Check(Call(op.signature, forms[0], plain)))
    return Plan(case, oracle, [Check(main), *checks], _earlier_calls(case, forms[0]))


def _forms_of(case: Case) -> list[Form]:
    """The main form and those that write somewhere have kernels of their own, so each case gets
    them. The rest mostly forward to the main one, and time is better spent on more cases."""
    op, _, draw = case
    main, *others = [*op.forms, draw.pick(op.rare_forms)] if op.rare_forms else op.forms
    share = 100 if draw.size in ("invalid", "large") else 40

    def is_wanted(form: Form) -> bool:
        writes = form.style in ("in-place", "out") and form not in op.rare_forms
        return form.style not in draw.skipped_styles and (writes or draw.chance(share))

    return [main, *filter(is_wanted, others)]


def _invalid_checks(case: Case, forms: list[Form], cause: Cause) -> list[Check]:
    """The forms that write somewhere are left out: their destination would be a second mistake."""
    plain = [form for form in forms if form.style not in ("out", "in-place")]
    return [Check(Call(case.op.signature, form, case.arguments), cause) for form in plain]


def expectation(call: Call, result: Tensor) -> Check | None:
    """What a call with valid inputs must do, given its destination. None if it breaks two rules."""
    destination = call.destination
    if destination is None:
        return Check(call)
    dtype = DTYPES[destination.dtype]
    if call.form.style == "in-place" and destination.shape != result.shape:
        return Check(call, DESTINATION_SHAPE) if can_cast(result.dtype, dtype) else None
    if not can_cast(result.dtype, dtype):
        return Check(call, DESTINATION_DTYPE)
    if call.form.style == "out":
        call = call._replace(resizes_out=destination.shape != result.shape)
    return Check(call, None, OUTPUTS if dtype is result.dtype else Subject(written_as=dtype))


def _in_form(case: Case, form: Form, result: Tensor) -> Check | None:
    arguments, first = case.arguments, case.op.signature.positional[0]
    if form.style == "in-place" and _overlaps_itself(arguments[first]):
        arguments = arguments | {first: arguments[first].dense()}
    elif form.style == "out":
        arguments = arguments | {"out": _destination(case, result)}
    return expectation(Call(case.op.signature, form, arguments), result)


def _destination(case: Case, result: Tensor) -> Array:
    draw = case.draw
    sort = draw.below(25)
    if sort == 24 and result.dtype.inexact and result.size:
        return draw.destination(result.shape, int32)
    if sort == 23:
        draw.triggers.add("out= is resized")
        return Array(result.dtype.name, (0,), b"")
    if sort >= 17 and case.op.elementwise:
        inputs = named_arrays(case.arguments).values()
        alike = [x for x in inputs if x[:2] == (result.dtype.name, result.shape)]
        if alike := [x for x in alike if not _overlaps_itself(x)]:
            draw.triggers.add("out= is an input")
            return draw.pick(alike)
    return draw.destination(result.shape, result.dtype)


def _overlaps_itself(array: Array) -> bool:
    return array.layout is not None and 0 in array.layout.strides


def _earlier_calls(case: Case, form: Form) -> list[Call]:
    draw, signature = case.draw, case.op.signature
    if draw.size not in ("small", "medium") or not draw.chance(15):
        return []
    arguments = lookalike(case)
    try:
        Evaluation(signature, arguments)
    except (Refusal, Unspecified):
        return []
    draw.triggers.add("after a similar call")
    return [Call(signature, form, arguments)]
