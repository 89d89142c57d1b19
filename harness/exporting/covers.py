"""What a call would cover as a unit test, in words: only that in which a mistake would show."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

import numpy as np

from ...cases.catalogue import OPS
from ...cases.draw import Draw
from ...cases.layouts import kinds_of
from ...protocol.arrays import Array, named_arrays
from ...protocol.calls import Call
from ...reference_impls.tensor import Tensor
from ..causes.traits import exact_option, traits_of
from ..trial import Trial

Covers = Callable[[Trial, Draw], list[str]]
GRADIENTS = "gradients "
"""Before the name of something that the backward pass is tested with too."""

_KINDS = {
    "ties": "with ties",
    "extreme scale": "at an extreme scale",
    "large mean": "with a large mean",
}
_THEMES = {"coinciding operands": "with coinciding operands", "masked": "with a mask"}
_SPECIALS = ("with NaN", "with infinity", "with -0.0")
_DEGENERATE = ("when empty", "with a 0-d tensor", "with the same tensor twice")
_OF_USE = (
    "with mixed dtypes",
    "when out is an input",
    "when out is resized",
    "with a negative dim",
)
_POSITIONS = ("dim", "blank")
"""Parameters whose values select no code."""
_LENGTHS = (25, 1024)


def counted(covered: Covers, trial: Trial, draw: Draw) -> list[str]:
    """Another form may have other code, so it stands in for the main one in nothing."""
    names, call = covered(trial, draw), trial.call
    if call.form == trial.op.forms[0]:
        return names
    if trial.check.refusal:
        return names if call.destination else []
    return [name for name in names if name.startswith("as the") or re.search(r"\bout\b", name)]


def refusal(trial: Trial, _: Draw) -> list[str]:
    return [f"refused when {cause.description}" for cause in filter(None, [trial.check.refusal])]


def arguments(trial: Trial, draw: Draw) -> list[str]:
    call, traits = trial.call, traits_of(trial.call, draw.dtype, trial.result_size)
    if degenerate := [name for name in _DEGENERATE if name in traits]:
        return _with_gradients(degenerate, call) if len(degenerate) == 1 else []
    if not _is_telling(trial):
        return []
    paths = [*_of_arguments(call), f"in {draw.dtype}", *(n for n in _OF_USE if n in traits)]
    if "broadcasting" in draw.triggers:
        paths.append("with broadcasting")
    return [*_with_gradients(paths, call), f"as the {call.form.style} {call.form.path}"]


def layouts(trial: Trial, _: Draw) -> list[str]:
    call, found = trial.call, []
    for x in named_arrays(call.inputs).values():
        for kind in kinds_of(x.shape, x.layout) if x.layout else ():
            found.append("with a storage offset" if kind == "contiguous" else f"with {kind} input")
    others = {"upstream gradient": call.upstream, "out": call.outs}
    for name, arrays in others.items():
        if any(x.layout and "strided" in kinds_of(x.shape, x.layout) for x in arrays):
            found.append(f"with a strided {name}")
    return _with_gradients(list(dict.fromkeys(found)), call) if _is_telling(trial) else []


def values(trial: Trial, draw: Draw) -> list[str]:
    if draw.kind == "constant" and trial.elements > 3 and trial.result_size:
        return _with_gradients(["with constant rows"], trial.call)
    if not _is_telling(trial):
        return []
    if draw.kind == "some specials":
        traits = traits_of(trial.call, draw.dtype, trial.result_size)
        return [name for name in _SPECIALS if name in traits]
    themes = [words for name, words in _THEMES.items() if name in draw.triggers]
    if themes and draw.kind in ("ordinary", "ties"):
        return _with_gradients(themes, trial.call)
    if draw.kind in _KINDS and not themes and (draw.dtype.inexact or draw.kind != "large mean"):
        return _with_gradients([_KINDS[draw.kind]], trial.call)
    return []


def lengths(trial: Trial, _: Draw) -> list[str]:
    shapes = [x.shape for x in named_arrays(trial.call.inputs).values() if x.shape]
    axes = {"last axis": [s[-1] for s in shapes], "other axis": [n for s in shapes for n in s[:-1]]}
    found = [
        f"with a long {name}" if least == max(_LENGTHS) else f"with over {least} along an axis"
        for name, sizes in axes.items()
        for least in _LENGTHS
        if max(sizes, default=0) > least and trial.result_size
    ]
    return _with_gradients(list(dict.fromkeys(found)), trial.call)


def _with_gradients(names: list[str], call: Call) -> list[str]:
    return names + [GRADIENTS + name for name in names if call.upstream]


def _is_telling(trial: Trial) -> bool:
    """Whether it has more than one row and column, and results that differ."""
    assert trial.oracle
    operands = [x for k, x in named_arrays(trial.call.inputs).items() if k not in trial.op.indices]
    has_room = any(min(x.shape[-2:], default=0) > 1 for x in operands) and trial.elements > 3
    results = np.concatenate([y.values for y in trial.oracle.strict.outputs])
    return has_room and len(set(results.tolist())) >= min(2, max(len(results), 1))


def _of_arguments(call: Call) -> Iterator[str]:
    defaults = call.signature.defaults
    for name, value in (call.inputs | defaults | call.inputs).items():
        if name not in call.inputs:
            yield f"with the default {name}"
        elif name == "eps":
            yield "with eps=0" if value == 0 else "with a large eps" if value > 0.1 else "with eps"
        elif defaults.get(name) is not None and name not in _POSITIONS:
            yield exact_option(name, value)
        elif type(value) in (list, tuple):
            is_negative = any(type(item) is int and item < 0 for item in value)
            yield f"with {name} as a sequence{' with negatives' * is_negative}"
        elif type(value) is not Array:
            yield f"with {name} as {'None' if value is None else 'a number'}"
        elif OPS[call.signature.op].parameters[name] is not Tensor:
            yield f"with {name} as a tensor"
