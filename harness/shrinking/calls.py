"""Changing a call, so that its destination and gradients follow its arguments."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from ...protocol.arrays import Array, guards, map_arrays, named_arrays
from ...protocol.calls import Call, Form
from ...protocol.dtypes import DTYPES, DType
from ...reference_impls.rules import DESTINATION_DTYPE, Refusal, Unspecified
from ..trial import Trial, oracle_of, trial_of
from .tensors import converted, resized

Change = Callable[[Call], Call]
UPSTREAM = "upstream"


def tensors_of(call: Call) -> dict[str, Array]:
    return named_arrays(call.arguments | {UPSTREAM: call.upstream})


def on_tensors(convert: Callable[[str, Array], Array]) -> Change:
    """`convert` gets each tensor once, with its name, so those that were one stay one."""

    def change(call: Call) -> Call:
        new = {id(array): convert(name, array) for name, array in tensors_of(call).items()}
        return call._replace(
            arguments=map_arrays(lambda x: new[id(x)], call.arguments),
            differentiate=tuple(new[id(x)] for x in call.differentiate),
            upstream=tuple(new[id(x)] for x in call.upstream),
        )

    return change


def on_argument(name: str, convert: Callable[[Any], Any]) -> Change:
    def change(call: Call) -> Call:
        if name not in call.arguments:
            return call
        return call._replace(arguments=call.arguments | {name: convert(call.arguments[name])})

    return change


def without_argument(name: str) -> Change:
    return lambda call: call._replace(
        arguments={key: value for key, value in call.arguments.items() if key != name}
    )


def in_form(form: Form) -> Change:
    def change(call: Call) -> Call:
        call = call._replace(form=form)
        if form.style != "out":
            return without_argument("out")(call._replace(resizes_out=False))
        blank = Array("bool", (), b"")
        return call._replace(arguments={**call.arguments, "out": call.arguments.get("out", blank)})

    return change


def in_dtype(old: DType, new: DType) -> Change:
    return on_tensors(lambda _, x: converted(x, new) if x.dtype == old.name else x)


def retried(trial: Trial, change: Change) -> Trial | None:
    """None if the changed call is not valid, or not invalid for the same reason."""
    call = change(trial.call)
    inputs = named_arrays(without_argument("out")(call).arguments).values()
    tracked = [x for x in inputs if any(x is y for y in call.differentiate)]
    tracked = [x for x in tracked if DTYPES[x.dtype].inexact and call.form.style != "out"]
    call = call._replace(differentiate=tuple(tracked), upstream=call.upstream if tracked else ())
    try:
        oracle = oracle_of(call)
    except (Refusal, Unspecified):
        changed = trial_of(call)
    else:
        outputs = [(y.shape, y.dtype) for y in oracle.strict.outputs]
        if call.upstream:
            if len(outputs) > len(call.upstream):
                return None
            pairs = zip(call.upstream, outputs, strict=False)
            upstream = tuple(converted(resized(g, shape), dtype) for g, (shape, dtype) in pairs)
            call = call._replace(upstream=upstream)
        out = call.arguments.get("out")
        if out and not any(out is x for x in inputs):
            shape, dtype = outputs[0]
            name = out.dtype if trial.check.refusal is DESTINATION_DTYPE else dtype.name
            out = out if call.resizes_out else resized(out, shape)
            out = out._replace(dtype=name, data=guards(name, math.prod(out.shape)))
            call = call._replace(arguments=call.arguments | {"out": out})
        elif out and (out.shape, DTYPES[out.dtype]) != outputs[0]:
            return None
        changed = trial_of(call, oracle)
    if changed is None or changed.check.refusal != trial.check.refusal:
        return None
    return changed._replace(earlier=tuple(map(change, trial.earlier)))
