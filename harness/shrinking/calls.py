"""Changing a call, so that its destination and gradients follow its arguments."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import cycle
from typing import Any

import numpy as np

from ...protocol.arrays import Array, guards, map_arrays, named_arrays
from ...protocol.calls import Call, Form, seeded
from ...protocol.dtypes import DTYPES, DType
from ...reference_impls.evaluation import Evaluation
from ...reference_impls.kernels.devices import small_arrays_only
from ...reference_impls.profile import IEEE
from ...reference_impls.rules import DESTINATION_DTYPE, Refusal, Unspecified
from ..trial import Trial, oracle_of, trial_of
from .tensors import components, converted, plain_components, resized, with_components

Change = Callable[[Call], Call]
Values = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""(a tensor's values, plain ones) -> its new values."""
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


def within(argument: str | None, convert: Callable[[str, Array], Array]) -> Change:
    """On the tensors of one argument, or with None on all."""
    return on_tensors(
        lambda name, x: convert(name, x) if argument in (None, name, name.partition("[")[0]) else x
    )


def on_values(argument: str | None, dtype: DType, make: Values) -> Change:
    """Indices change only if they are named, as most changes to them are invalid."""

    def change(call: Call) -> Call:
        operands = list(tensors_of(call))

        def convert(name: str, x: Array) -> Array:
            if name.partition("[")[0] == "out" or (argument is None and is_index(x, dtype)):
                return x
            values = components(x)
            plain = plain_components(x, 0 if is_index(x, dtype) else operands.index(name))
            return with_components(x, make(values, plain).astype(values.dtype))

        return within(argument, convert)(call)

    return change


def is_index(array: Array, dtype: DType) -> bool:
    return dtype.inexact and not DTYPES[array.dtype].inexact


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


def _fitted(call: Call, result: Evaluation, keeps_out_dtype: bool) -> Call | None:
    """With upstream gradients and destinations that suit its result, if those can be had."""
    outputs = [(y.shape, y.dtype) for y in result.outputs]
    if call.upstream:
        inputs = [(x.shape, DTYPES[x.dtype]) for x in call.differentiate]
        wanted = seeded(call.derivative, outputs, inputs)
        if len(wanted) > len(call.upstream) or not any(dtype.inexact for _, dtype in outputs):
            return None
        pairs = zip(call.upstream, wanted, strict=False)
        upstream = tuple(converted(resized(g, shape), dtype) for g, (shape, dtype) in pairs)
        call = call._replace(upstream=upstream)
    outs, operands = [], named_arrays(call.inputs).values()
    for out, (shape, dtype) in zip(cycle(call.outs), outputs):
        if not any(out is x for x in operands):
            name = out.dtype if keeps_out_dtype else dtype.name
            out = out if call.resizes_out else resized(out, shape)
            out = out._replace(dtype=name, data=guards(name, math.prod(out.shape)))
        elif (out.shape, DTYPES[out.dtype]) != (shape, dtype):
            return None
        outs.append(out)
    if not outs:
        return call
    out = tuple(outs) if result.is_sequence else outs[0]
    return call._replace(arguments=call.arguments | {"out": out})


def _still_tracked(call: Call) -> Call:
    """Without the gradients that a change has ruled out."""
    inputs = named_arrays(call.inputs).values()
    tracked = [x for x in inputs if any(x is y for y in call.differentiate)]
    tracked = [x for x in tracked if DTYPES[x.dtype].inexact and call.form.style != "out"]
    call = call._replace(differentiate=tuple(tracked))
    return call if tracked else call._replace(upstream=(), derivative="first")


def retried(trial: Trial, change: Change) -> Trial | None:
    """None if the changed call is not valid, or not invalid for the same reason."""
    call = _still_tracked(change(trial.call))
    if not call.signature.can_spell(call.form, call.inputs):
        return None
    profile = trial.oracle.profile if trial.oracle else IEEE
    try:
        with small_arrays_only():
            oracle = oracle_of(call, profile)
    except Refusal:
        changed = trial_of(call)
    except (Unspecified, ArithmeticError, LookupError, TypeError, ValueError):
        return None  # Changes that know no op can make calls that no generator would.
    else:
        call = _fitted(call, oracle.strict, trial.check.refusal is DESTINATION_DTYPE)
        changed = call and trial_of(call, profile, oracle)
    if changed is None or changed.check.refusal != trial.check.refusal:
        return None
    return changed._replace(earlier=tuple(_still_tracked(change(c)) for c in trial.earlier))
