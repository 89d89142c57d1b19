"""Standalone scripts that exit 1 while a fault is there, and 0 once it is gone."""

from __future__ import annotations

import base64
import textwrap
import zlib
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from ..protocol.arrays import Array, named_arrays
from ..protocol.calls import Call, Dialect
from ..protocol.dtypes import DTYPES
from ..reference_impls.elements import widened
from .example import with_scalars
from .findings import Draft
from .settings import Settings

_MOST_WRITTEN_OUT = 600


def script_for(draft: Draft, dialect: Dialect, settings: Settings, dtype: str) -> str:
    example, finding = draft.example, draft.finding
    call, identifier = example.calls[-1], finding.id
    title = "; ".join(filter(None, (f"{identifier}: {finding.message}", finding.only)))
    unspellable = None in example.spellings or (example.in_backward and not dialect.gradients)
    if unspellable or finding.example is None:
        command = ["opparity", "run", settings.backend, "--ops", call.signature.op, "--jobs", "1"]
        command += ["--device", settings.device, "--seed", str(settings.seed)]
        command += ["--cases", str(settings.cases)] if settings.cases else []
        command += ["--dtypes", dtype] if unspellable else []
        return _template("rerun.py.jinja").render(title=title, command=command, id=identifier)
    writers = [
        _CallWriter(c, s or "", dialect)
        for c, s in zip(example.calls, example.spellings, strict=True)
    ]
    answers = [(_listed(values), _listed(bounds)) for values, bounds in example.answers]
    return _template("repro.py.jinja").render(
        title=title,
        example=example,
        dialect=dialect,
        timeout=settings.timeout,
        memory=settings.memory,
        earlier=writers[:-1],
        main=writers[-1],
        style=call.form.style,
        unpacks="unpack(" in str([answers, *(writer.setup for writer in writers)]),
        answers=list(dict.fromkeys(answers)),
    )


class _CallWriter:
    """The statements that build one call's tensors and make the call."""

    def __init__(self, call: Call, spelling: str, dialect: Dialect) -> None:
        self._dialect = dialect
        self._variables: dict[int, str] = {}
        self.setup: list[str] = []
        self.memories: list[str] = []
        """An expression for the address and the size in bytes of each tensor's storage."""
        upstream = {"upstream": list(call.upstream)} if call.upstream else {}
        arguments = call.arguments | upstream
        for name, array in named_arrays(arguments).items():
            self._define(name.replace("[", "_").replace("]", ""), array, call)
        for name, value in arguments.items():
            if named_arrays({name: value}) and (text := self._expression(value)) != name:
                self.setup.append(f"{name} = {text}")
        self.inputs = [self._variables[id(x)] for x in call.differentiate]
        self.destination = call.destination and self._variables[id(call.destination)]
        self.destination_array = call.destination
        if self.inputs and call.destination:
            name = call.signature.positional[0]
            self.setup.append(f"leaf, {name} = {name}, {dialect.intermediate.format(tensor=name)}")
            self.inputs = ["leaf" if variable == name else variable for variable in self.inputs]
            self.destination = None
        written = call.destination if self.destination else None
        self.unchanged = [name for key, name in self._variables.items() if key != id(written)]
        self.expression = with_scalars(spelling, call)

    def _define(self, variable: str, array: Array, call: Call) -> None:
        dialect, layout = self._dialect, array.layout
        self._variables[id(array)] = variable
        storage = widened(Array(array.dtype, (), array.storage().tobytes()))
        values = _listed(storage.astype(bool) if array.dtype == "bool" else storage)
        tensor = dialect.tensor.format(values=values, dtype=array.dtype)
        if layout or array is call.destination:
            self.setup.append(f"{variable}_storage = {tensor}")
            tensor = f"{variable}_storage"
        address = dialect.address.format(tensor=tensor if layout else variable)
        self.memories.append(f"({address}, {len(storage) * DTYPES[array.dtype].itemsize})")
        if layout:
            in_bytes = tuple(stride * DTYPES[array.dtype].itemsize for stride in layout.strides)
            tensor = dialect.view.format(
                flat=tensor, shape=array.shape, byte_strides=in_bytes, **layout._asdict()
            )
        elif len(array.shape) != 1:
            tensor = dialect.reshape.format(flat=tensor, shape=array.shape)
        if dialect.track and any(array is x for x in call.differentiate):
            tensor = dialect.track.format(tensor=tensor)
        self.setup.append(f"{variable} = {tensor}")

    def _expression(self, value: Any) -> str:
        if type(value) is Array:
            return self._variables[id(value)]
        if type(value) is list:
            return f"[{', '.join(map(self._expression, value))}]"
        if type(value) is tuple:
            return f"({''.join(self._expression(item) + ', ' for item in value).rstrip()})"
        return repr(value)


def _listed(values: np.ndarray) -> str:
    """An expression for a Python list. The script defines `nan`, `inf` and `unpack`."""
    if len(values) > _MOST_WRITTEN_OUT:
        packed = base64.b64encode(zlib.compress(values.tobytes(), 1)).decode()
        return f"unpack({values.dtype.str!r}, {packed!r})"
    if values.dtype.kind == "c":
        items = [f"complex({z.real!r},{z.imag!r})" for z in values.tolist()]
    else:
        items = list(map(repr, values.tolist()))
    lines = [", ".join(items[start : start + 8]) for start in range(0, len(items), 8)]
    if len(lines) < 2:
        return f"[{''.join(lines)}]"
    return "[\n" + textwrap.indent(",\n".join(lines), "    ") + ",\n]"


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["literal"] = ascii
    return environment.get_template(name)
