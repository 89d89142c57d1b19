"""From one case to the calls that check it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from ..cases.case import Case, lookalike, make_case
from ..cases.choices import Choices
from ..cases.declaration import Op
from ..cases.layouts import draw_layout
from ..cases.scope import WHOLE, Outside, Scope
from ..protocol.arrays import Array, map_arrays, named_arrays
from ..protocol.calls import Call, Form
from ..protocol.dialect import NO_LIMITS, Limits
from ..protocol.dtypes import DTYPES, DType, int32
from ..reference_impls.evaluation import Evaluation
from ..reference_impls.profile import IEEE, Profile
from ..reference_impls.promotion import can_cast
from ..reference_impls.rules import (
    DESTINATION_DTYPE,
    DESTINATION_SHAPE,
    Cause,
    Refusal,
    Unspecified,
)
from ..reference_impls.tensor import Tensor
from .graph_cases import with_unknown_axes
from .oracle import OUTPUTS, Oracle, Subject

_ATTEMPTS, _IN_OWN_SIZE = 400, 20
_OTHER_SIZES = ("small", "medium", "wide", "long")


class Terms(NamedTuple):
    """What a backend's cases of one op keep to, and are judged by."""

    limits: Limits = NO_LIMITS
    scope: Scope = WHOLE
    profile: Profile = IEEE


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


def draw_plan(op: Op, dtype: DType, choices: Choices, terms: Terms) -> Plan:
    """Raises Outside if the scope leaves no call.

    Generators keep to a scope's dtypes, shapes and layouts. Whether a fixed argument suits the
    others only the reference knows, so then a case is drawn again.
    """
    limits, scope, profile = terms
    if scope is WHOLE:
        return plan_case(make_case(op, dtype, choices, limits), profile)
    for attempt in range(_ATTEMPTS):
        size = _OTHER_SIZES[attempt % len(_OTHER_SIZES)] if attempt >= _IN_OWN_SIZE else None
        with suppress(Outside, Unspecified):
            case = make_case(op, dtype, choices.again(attempt), limits, scope, size)
            plan = plan_case(case, profile)
            plan.checks = [c for c in plan.checks if scope.has(c.call, bool(c.refusal))]
            plan.earlier = list(filter(scope.has, plan.earlier))
            is_as_meant = (plan.oracle is None) == (case.draw.size == "invalid")
            if plan.checks and (is_as_meant or not scope.options):
                return plan
    raise Outside


def plan_case(case: Case, profile: Profile = IEEE) -> Plan:
    """One evaluation of the reference serves all forms and layouts."""
    limits, unknown = case.draw.limits, ()
    if limits.unknown_axes:
        case, unknown = with_unknown_axes(case)
    op, arguments, draw = case
    arrays = list(named_arrays(arguments).values())
    differentiate = tuple(x for x in arrays if DTYPES[x.dtype].inexact)
    # A graph for inference is another than one for training, and there is time for only one.
    has_gradients = draw.scope.gradient_order and not op.is_procedure
    if not has_gradients or (limits.compiled and draw.deal("inference", (False, False, True))):
        differentiate = ()
    if len(differentiate) > 1 and draw.chance(25):
        differentiate = (draw.pick(differentiate),)
    forms = _graph_forms(case) if limits.compiled else _forms_of(case)
    forms = list(filter(draw.scope.has_form, forms))
    try:
        oracle = Oracle(op.signature, arguments, differentiate, profile)
    except Refusal as refusal:
        return Plan(case, None, _invalid_checks(case, forms, refusal.cause))

    outputs = oracle.strict.outputs
    main = Call(op.signature, forms[0], arguments, unknown=unknown)
    checks = [check for form in forms[1:] if (check := _in_form(case, form, outputs[0]))]
    if differentiate and all(y.dtype.inexact or oracle.strict.is_sequence for y in outputs):
        oracle.upstream = tuple(draw.upstream(y.shape, y.dtype) for y in outputs)
        main = main._replace(differentiate=differentiate, upstream=oracle.upstream)
        others = [
            c.call.form for c in checks if c[1:] == (None, OUTPUTS) and "out" not in c.call.form
        ]
        if others and not limits.compiled and draw.chance(30):
            checks.append(Check(main._replace(form=draw.pick(others))))
    checks += _beyond_limits(case, main)
    if limits.compiled:
        return Plan(case, oracle, [Check(main), *checks])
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
    op, arguments, draw = case
    main, *others = [*op.forms, draw.pick(op.rare_forms)] if op.rare_forms else op.forms
    share = 100 if draw.size in ("invalid", "large") else 40

    def is_wanted(form: Form) -> bool:
        writes = form.style in ("in-place", "out") and form not in op.rare_forms
        is_possible = form.style not in draw.skipped_styles and form.takes(arguments)
        return is_possible and (writes or draw.chance(share))

    return [main, *filter(is_wanted, others)]


def _graph_forms(case: Case) -> list[Form]:
    """Each is compiled anew, so few cases get a second one: one that writes, if there is any."""
    op, arguments, draw = case
    others = [f for f in op.forms if f.style in ("in-place", "out")] or op.forms[1:]
    others = [f for f in others if f.style not in draw.skipped_styles and f.takes(arguments)]
    is_wanted = others and draw.size in ("small", "medium") and draw.chance(35)
    return [op.forms[0], draw.pick(others)] if is_wanted else [op.forms[0]]


def _beyond_limits(case: Case, main: Call) -> list[Check]:
    """A few calls ask for what the backend's cases leave out, so that it shows as a gap."""
    _, arguments, draw = case
    limits, checks = draw.limits, []
    if (limits.layouts and limits.compiled == limits.unknown_axes) or draw.size != "medium":
        return checks
    name, first = next(iter(named_arrays(arguments).items()))
    plain = main._replace(differentiate=(), upstream=())
    if not limits.layouts:
        strided = first._replace(layout=draw_layout(draw, first.shape))
        swapped = map_arrays(lambda x: strided if x is first else x, arguments)
        checks.append(Check(plain._replace(arguments=swapped)))
    if limits.compiled != limits.unknown_axes and first.shape:
        checks.append(Check(plain._replace(unknown=((name, -1),))))
    return checks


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
