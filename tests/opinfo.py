"""Feeds the reference the samples of the installed PyTorch's OpInfo database.

`python tests/opinfo.py` does so in all dtypes, and prints the totals.
"""

import inspect
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import islice
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np
import torch
from helpers import CHOSEN
from opparity.cases.chooser import MAX_ELEMENTS
from opparity.harness.judge import Judge
from opparity.harness.trial import trial_of
from opparity.protocol.arrays import Array
from opparity.protocol.calls import Call, Outcome
from opparity.protocol.dtypes import DTYPES, DType
from opparity.reference_impls.tensor import Tensor
from opparity.reports.model import SEVERITIES
from torch_faults import fault_behind

AGREED, INEXPRESSIBLE, UNSPECIFIED, FAULT = (
    "agreed",
    "inexpressible",
    "unspecified",
    "torch's fault",
)
# They say where a result goes, and change none.
PLACEMENT = {"device", "requires_grad", "layout", "pin_memory", "memory_format", "non_blocking"}


class Inexpressible(Exception):
    pass


@cache
def entries():
    from torch.testing._internal.common_methods_invocations import op_db

    by_name = defaultdict(list)
    for entry in op_db:
        by_name[entry.name].append(entry)
    return by_name


def ours(value):
    if isinstance(value, torch.Tensor):
        is_plain = value.layout == torch.strided and value.device.type == "cpu"
        if not is_plain or value.numel() > 4 * MAX_ELEMENTS or value.is_quantized:
            raise Inexpressible("a tensor of another sort")
        flat = value.detach().resolve_conj().resolve_neg().flatten()
        flat = flat.clone(memory_format=torch.contiguous_format).as_strided((len(flat),), (1,))
        data = flat.view(torch.uint8).numpy().tobytes()
        return Array(ours(value.dtype).name, tuple(value.shape), data)
    if isinstance(value, torch.dtype):
        if (name := str(value).removeprefix("torch.")) not in DTYPES:
            raise Inexpressible(name)
        return DTYPES[name]
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(ours, value))
    return value.item() if isinstance(value, np.generic) else value


def has_type(value, hint):
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(has_type(value, part) for part in parts)
    if origin is Literal:
        return isinstance(value, type(parts[0])) or value in parts
    if origin in (Sequence, list, tuple):
        items = [part for part in parts if part is not ...]
        return type(value) in (list, tuple) and all(
            any(has_type(item, part) for part in items) for item in value
        )
    kinds = {Tensor: (Array,), float: (float, int, bool), complex: (complex, float, int, bool)}
    return hint in (Any, object) or type(value) in kinds.get(hint, (hint,))


def bound(op, positional, keywords):
    """By PyTorch's names. An overload may skip parameters, which their types tell."""
    hints, signature = op.parameters, op.signature
    if keywords.get("layout", torch.strided) not in (torch.strided, None):
        raise Inexpressible("a sparse layout")
    arguments = {k: ours(x) for k, x in keywords.items() if k not in PLACEMENT}
    arguments = {k: x for k, x in arguments.items() if k in hints or x not in (None, False)}
    values = ours(tuple(positional))
    if signature.variadic:
        return {signature.positional[0]: values} | arguments
    names = (name for name in signature.positional if name not in keywords)
    for value in values:
        arguments[next((name for name in names if has_type(value, hints[name])), "")] = value
    is_typed = all(name in hints and has_type(x, hints[name]) for name, x in arguments.items())
    if not is_typed or hints.keys() - arguments.keys() - signature.defaults.keys():
        raise Inexpressible(f"arguments {[*map(type, values), *keywords]}")
    return arguments


class FirstCall(torch.overrides.TorchFunctionMode):
    """Some entries wrap their op, and give it the sample in another order."""

    def __init__(self, name):
        super().__init__()
        self.name, self.arguments = name.rpartition(".")[2], None

    def __torch_function__(self, function, _, arguments=(), keywords=None):
        if self.arguments is None and getattr(function, "__name__", "").endswith(self.name):
            # A Python function hands on all of its defaults.
            own = inspect.signature(function).parameters if inspect.isfunction(function) else {}
            given = (keywords or {}).items()
            given = {k: x for k, x in given if k not in own or x is not own[k].default}
            self.arguments = copied(arguments), copied(given)
        return function(*arguments, **keywords or {})


def copied(value):
    """Dense and apart, as the reference knows no memory."""
    if isinstance(value, torch.Tensor) and value.layout == torch.strided:
        return value.detach().clone(memory_format=torch.contiguous_format)
    if isinstance(value, dict):
        return {name: copied(item) for name, item in value.items()}
    return type(value)(map(copied, value)) if type(value) in (list, tuple) else value


def disagreement(op, entry, sample):
    """One of the four constants, or else what is wrong."""
    given = (sample.input, *sample.args), sample.kwargs
    (positional, keywords), watch = copied(given), FirstCall(op.name)
    try:
        with watch:
            result = entry(*positional, **keywords)
    except Exception as error:
        result = error
    is_wrapped = getattr(entry.op, "__name__", "") == "<lambda>" and watch.arguments
    try:
        arguments = bound(op, *(watch.arguments if is_wrapped else given))
        after = bound(op, positional, keywords) if op.updates else {}
        results = () if isinstance(result, Exception) else ours(result)
    except Inexpressible:
        return INEXPRESSIBLE
    trial = trial_of(Call(op.signature, op.forms[0], arguments))
    if trial is None:
        return UNSPECIFIED
    if isinstance(result, Exception):
        is_refused = trial.oracle is None or trial.oracle.strict.context.may_refuse
        is_gap = isinstance(result, NotImplementedError) or "not implemented" in str(result)
        faults = [] if is_refused else [("raised", repr(result))]
        if faults and is_gap:
            return UNSPECIFIED
    else:
        outputs = [results] if type(results) is Array else list(results)
        outputs += filter(None, map(after.get, op.updates))
        is_sequence = type(results) is not Array or len(outputs) > 1
        outcome = Outcome(tuple(outputs), is_sequence, (None,) * len(outputs))
        found = Judge(op, trial.oracle).verdict(trial.check, outcome).faults
        faults = [(f.kind, f.message) for f in found if SEVERITIES[f.kind] == "error"]
    for kind, message in faults:
        text = f"{kind}: {message[:200]} | OpInfo: {summary(arguments)}"
        return FAULT if fault_behind(op.name, kind, text) else text
    return AGREED


def summary(value):
    if type(value) is Array:
        return f"{value.dtype}{list(value.shape)}"
    if type(value) is dict:
        return ", ".join(f"{name} = {summary(item)}" for name, item in value.items())
    return f"[{', '.join(map(summary, value))}]" if type(value) in (list, tuple) else repr(value)


def tally(op, dtypes: Sequence[DType], most=None):
    """How many samples, and how many error inputs, came to each end."""
    counts = Counter()
    torch.manual_seed(0)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        for entry in entries()[op.name]:
            for dtype in (getattr(torch, dtype.name) for dtype in dtypes):
                samples = (
                    entry.sample_inputs("cpu", dtype) if entry.supports_dtype(dtype, "cpu") else ()
                )
                counts.update(("sample", disagreement(op, entry, x)) for x in islice(samples, most))
            errors = entry.error_inputs("cpu") if entry.error_inputs_func else ()
            counts.update(("error input", disagreement(op, entry, x.sample_input)) for x in errors)
    return counts


def is_disagreement(end):
    return end not in (AGREED, INEXPRESSIBLE, UNSPECIFIED, FAULT)


if __name__ == "__main__":
    totals = Counter()
    for op in CHOSEN:
        counts = tally(op, op.dtypes)
        for (sort, end), count in counts.items():
            totals[sort, "disagreed" if is_disagreement(end) else end] += count
        for sort, end in [key for key in counts if is_disagreement(key[1])][:4]:
            print(f"{op.name}, {sort}: {end}")
        if 10 * counts["sample", INEXPRESSIBLE] > counts.total():
            print(f"{op.name}: {counts['sample', INEXPRESSIBLE]} of {counts.total()} inexpressible")
    covered = sum(bool(entries()[op.name]) for op in CHOSEN)
    print(f"{covered} of OpInfo's {sum(map(bool, entries().values()))} names")
    for (sort, end), count in sorted(totals.items()):
        print(f"{sort}s, {end}: {count:,}")
