"""From one case to the calls that check it."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from ..cases.case import Case, lookalike, make_case
from ..cases.choices import Choices
from ..cases.declaration import Op
from ..cases.layouts import draw_layout
from ..cases.scope import WHOLE, Outside, Scope
from ..protocol.arrays import Array, map_arrays, named_arrays
from ..protocol.calls import MAX_ELEMENTS, MAX_EXPANSION, Call, Derivative, Form, seeded
from ..protocol.dialect import NO_LIMITS, Limits
from ..protocol.dtypes import DTYPES, DType, int32
from ..reference_impls.elements import widened
from ..reference_impls.evaluation import Evaluation
from ..reference_impls.kernels.devices import small_arrays_only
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
_SHORT_SIZES = ("small", "medium", "empty", "wide")
_MODERATE_KINDS = ("ordinary", "ties", "same sign", "constant", "sparse")
_OTHER_SIZES = ("small", "medium", "wide", "long")


class Terms(NamedTuple):
    """What a backend's cases of one op keep to, and are judged by."""

    limits: Limits = NO_LIMITS
    scope: Scope = WHOLE
    profile: Profile = IEEE
    source: str = ""
    """The file of a user's own op."""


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
    others, and whether a call is specified, only the reference knows. Then a case is drawn again.
    """
    limits, scope, profile, _ = terms
    for attempt in range(_ATTEMPTS):
        size = _OTHER_SIZES[attempt % len(_OTHER_SIZES)] if attempt >= _IN_OWN_SIZE else None
        with suppress(Outside, Unspecified), small_arrays_only():
            case = make_case(op, dtype, choices.again(attempt), limits, scope, size)
            plan = plan_case(case, profile)
            if scope is WHOLE and plan.checks:
                return plan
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
    differentiate = op.differentiable(arguments)
    # A graph for inference is another than one for training, and there is time for only one.
    is_inference = limits.compiled and draw.deal("inference", (False, False, True))
    if is_inference or not draw.scope.gradient_order:
        differentiate = ()
    if len(differentiate) > 1 and draw.chance(25):
        differentiate = (draw.pick(differentiate),)
    forms = _graph_forms(case) if limits.compiled else _forms_of(case)
    forms = list(filter(draw.scope.has_form, forms))
    try:
        oracle = Oracle(op.signature, arguments, differentiate, profile)
    except Refusal as refusal:
        is_made = limits.checks_values or not refusal.cause.in_values
        return Plan(case, None, _invalid_checks(case, forms, refusal.cause) * is_made)

    outputs = oracle.strict.outputs
    elements = sum(y.size for y in outputs) - MAX_ELEMENTS
    if elements > 0 and elements > MAX_EXPANSION * sum(math.prod(x.shape) for x in arrays):
        raise Outside  # The worker would not send so much.
    main = Call(op.signature, forms[0], arguments, unknown=unknown)
    checks = [check for form in forms[1:] if (check := _in_form(case, form, oracle.strict))]
    if oracle.strict.context.may_refuse:  # A bad destination would be a second cause.
        checks = [check for check in checks if not check.refusal]
    lacking = oracle.strict.context.lacking
    if differentiate and "first" not in lacking and any(y.dtype.inexact for y in outputs):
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
    earlier = _earlier_calls(case, forms[0])
    checks += [c for c in _further_derivatives(case, main) if c.call.derivative not in lacking]
    return Plan(case, oracle, [Check(main), *checks], earlier)


def derivatives_of(op: Op, dtype: DType) -> list[Derivative]:
    """Those beyond the first. In half types, their many roundings would leave nothing decisive."""
    has_any = dtype.inexact and not dtype.is_half and op.derivatives and not op.is_procedure
    return [] if not has_any else ["second", "forward"] if op.derivatives > 1 else ["forward"]


def _further_derivatives(case: Case, main: Call) -> list[Check]:
    """Their formulas differ in the range that they need, so values are of moderate size."""
    op, arguments, draw = case
    is_wanted = main.upstream and draw.size in _SHORT_SIZES and draw.kind in _MODERATE_KINDS
    if not (is_wanted and (offered := derivatives_of(op, draw.dtype))):
        return []
    derivative = draw.deal("derivative", [*offered, None])
    arrays = [*named_arrays(arguments).values(), *main.upstream]
    if derivative not in draw.limits.derivatives or not all(map(_is_moderate, arrays)):
        return []
    directions = [draw.upstream(x.shape, DTYPES[x.dtype]) for x in main.differentiate]
    upstream = tuple(seeded(derivative, main.upstream, directions))
    return [Check(main._replace(derivative=derivative, upstream=upstream))]


def _is_moderate(array: Array) -> bool:
    dtype = DTYPES[array.dtype]
    return not dtype.inexact or (not dtype.is_half and bool((abs(widened(array)) < 1e4).all()))


def _forms_of(case: Case) -> list[Form]:
    """The main form and those that write somewhere have kernels of their own, so each case gets
    them. The rest mostly forward to the main one, and time is better spent on more cases."""
    op, _, draw = case
    main, *others = [*op.forms, draw.pick(op.rare_forms)] if op.rare_forms else op.forms
    share = 100 if draw.size in ("invalid", "large") else 40

    def is_wanted(form: Form) -> bool:
        writes = form.style in ("in-place", "out") and form not in op.rare_forms
        return _is_possible(case, form) and (writes or draw.chance(share))

    return [main, *filter(is_wanted, others)]


def _is_possible(case: Case, form: Form) -> bool:
    is_skipped = not case.draw.skipped_styles.isdisjoint((form.style, form.path))
    return not is_skipped and case.op.signature.can_spell(form, case.arguments)


def _graph_forms(case: Case) -> list[Form]:
    """Each is compiled anew, so few cases get a second one: one that writes, if there is any."""
    op, _, draw = case
    others = [f for f in op.forms if f.style in ("in-place", "out")] or op.forms[1:]
    others = [form for form in others if _is_possible(case, form)]
    is_wanted = others and draw.size in ("small", "medium") and draw.chance(35)
    return [op.forms[0], draw.pick(others)] if is_wanted else [op.forms[0]]


def _beyond_limits(case: Case, main: Call) -> list[Check]:
    """A few calls ask for what the backend's cases leave out, so that it shows as a gap."""
    _, arguments, draw = case
    limits, checks = draw.limits, []
    is_within = limits.layouts and limits.compiled == limits.unknown_axes
    if is_within or draw.size != "medium" or not named_arrays(arguments):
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


def expectation(call: Call, results: list[Tensor]) -> Check | None:
    """What a call with valid inputs must do, given its destination. None if it breaks two rules."""
    destination = call.destination
    if destination is None:
        return Check(call)
    dtype, result = DTYPES[destination.dtype], results[0]
    if call.form.style == "in-place" and destination.shape != result.shape:
        return Check(call, DESTINATION_SHAPE) if can_cast(result.dtype, dtype) else None
    if not can_cast(result.dtype, dtype):
        return Check(call, DESTINATION_DTYPE)
    if call.form.style == "out":
        call = call._replace(resizes_out=destination.shape != result.shape)
    return Check(call, None, OUTPUTS if dtype is result.dtype else Subject(written_as=dtype))


def _in_form(case: Case, form: Form, result: Evaluation) -> Check | None:
    arguments, first = case.arguments, case.op.signature.positional[0]
    if form.style == "in-place" and _overlaps_itself(arguments[first]):
        arguments = arguments | {first: arguments[first].dense()}
    elif form.style == "out" and result.is_sequence:
        outs = tuple(case.draw.destination(y.shape, y.dtype) for y in result.outputs)
        arguments = arguments | {"out": outs}
    elif form.style == "out":
        arguments = arguments | {"out": _destination(case, result.outputs[0])}
    return expectation(Call(case.op.signature, form, arguments), result.outputs)


def _destination(case: Case, result: Tensor) -> Array:
    draw = case.draw
    sort = draw.below(25)
    if sort == 24 and result.dtype.inexact and result.size and not case.op.out_sets_dtype:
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
    if not signature.can_spell(form, arguments):
        return []
    draw.triggers.add("after a similar call")
    return [Call(signature, form, arguments)]
