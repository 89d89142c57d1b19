"""Standalone scripts that exit 1 while a fault is there, and 0 once it is gone."""

from __future__ import annotations

import base64
import os
import sys
import textwrap
import zlib
from functools import cache
from pathlib import Path

import jinja2
import numpy as np

from ..protocol.arrays import Array, named_arrays
from ..protocol.calls import Call
from ..protocol.dialect import Dialect
from ..protocol.dtypes import DTYPES
from ..protocol.programs import literal, program_of, variable_for, with_scalars
from ..reference_impls.elements import widened
from .backend import Description
from .findings import Draft
from .judge import PATHS
from .settings import Settings

_MOST_WRITTEN_OUT = 600


def script_for(draft: Draft, backend: Description, settings: Settings, dtype: str) -> str:
    example, finding, dialect = draft.example, draft.finding, backend.dialect
    call, identifier = example.calls[-1], finding.id
    title = "; ".join(filter(None, (f"{identifier}: {finding.message}", finding.only)))
    if example.needs_adapter or finding.example is None:
        command = ["run", settings.backend, "--ops", call.signature.op, "--jobs", "1"]
        command += ["--device", settings.device, "--mode", settings.mode]
        command += ["--seed", str(settings.seed)]
        command += [word for module in settings.imports for word in ("--import", module)]
        command += ["--python", settings.python] if settings.python != sys.executable else []
        config = settings.config and ["--config", os.path.abspath(settings.config)]
        command += config or ["--no-config"]
        command += ["--cases", str(settings.cases)] if settings.cases else []
        command += ["--dtypes", dtype] if example.needs_adapter else []
        return template("rerun.py.jinja").render(title=title, command=command, id=identifier)
    functions: dict[object, str] = {}
    writers = [
        _CallWriter(c, s or "", backend, functions)
        for c, s in zip(example.calls, example.spellings, strict=True)
    ]
    answers = [(_listed(values), _listed(bounds)) for values, bounds in example.answers]
    facts = {
        "title": title,
        "example": example,
        "dialect": dialect,
        "paths": PATHS,
        "device": backend.device,
        "timeout": settings.timeout,
        "memory": settings.memory,
        "earlier": writers[:-1],
        "main": writers[-1],
        "style": call.form.style,
        "unpacks": "unpack(" in str([answers, *(writer.setup for writer in writers)]),
        "answers": list(dict.fromkeys(answers)),
    }
    script = template("repro.py.jinja")
    return script.render(facts, helpers=dialect.helpers_for(script.render(facts, helpers=[])))


def building(variable: str, array: Array, dialect: Dialect, keeps_storage: bool) -> list[str]:
    """The statements that make a tensor. A strided one's storage is `VARIABLE_storage`."""
    storage = widened(Array(array.dtype, (), array.storage().tobytes()))
    values = _listed(storage.astype(bool) if array.dtype == "bool" else storage)
    tensor, statements = dialect.tensor.format(values=values, dtype=array.dtype), []
    if array.layout or keeps_storage:
        statements.append(f"{variable}_storage = {tensor}")
        tensor = f"{variable}_storage"
    if array.layout:
        tensor = dialect.view.format(flat=tensor, **array.view_facts())
    elif len(array.shape) != 1:
        tensor = dialect.reshape.format(flat=tensor, shape=array.shape)
    return [*statements, f"{variable} = {tensor}"]


class _CallWriter:
    """The statements that build one call's tensors and make the call."""

    def __init__(
        self, call: Call, spelling: str, backend: Description, functions: dict[object, str]
    ) -> None:
        """`functions` names the graphs of earlier calls, which this one may share."""
        dialect = self._dialect = backend.dialect
        self._variables: dict[int, str] = {}
        self.setup: list[str] = []
        self.memories: list[str] = []
        """An expression for the address and the size in bytes of each tensor's storage."""
        upstream = {"upstream": list(call.upstream)} if call.upstream else {}
        arguments = call.arguments | upstream
        for name, array in named_arrays(arguments).items():
            self._define(variable_for(name), array, call)
        self.inputs = [self._variables[id(x)] for x in call.differentiate]
        is_function = backend.limits.compiled or (self.inputs and dialect.differentiates_functions)
        for name, value in (upstream if is_function else arguments).items():
            if named_arrays({name: value}) and (text := literal(value, self._variables)) != name:
                self.setup.append(f"{name} = {text}")
        self.destination = call.destination and self._variables[id(call.destination)]
        self.destination_array = call.destination
        if self.inputs and call.destination:
            name = call.signature.positional[0]
            self.setup.append(f"leaf, {name} = {name}, {dialect.copy.format(tensor=name)}")
            self.inputs = ["leaf" if variable == name else variable for variable in self.inputs]
            self.destination = None
        written = call.destination if self.destination else None
        self.unchanged = [name for key, name in self._variables.items() if key != id(written)]
        self.expression = with_scalars(spelling, call)
        if is_function:
            self.expression = self._as_function(call, spelling, backend.limits.compiled, functions)
        self.live = [k for k, g in enumerate(call.upstream) if DTYPES[g.dtype].inexact]
        """The outputs that have a gradient."""

    def _define(self, variable: str, array: Array, call: Call) -> None:
        dialect = self._dialect
        self._variables[id(array)] = variable
        self.setup += building(variable, array, dialect, array is call.destination)
        address = dialect.address.format(tensor=variable + "_storage" * bool(array.layout))
        self.memories.append(f"({address}, {array.storage().nbytes})")
        tracked = dialect.track.format(tensor=variable)
        if tracked != variable and any(array is x for x in call.differentiate):
            self.setup.append(f"{variable} = {tracked}")

    def _as_function(
        self, call: Call, spelling: str, compiles: bool, functions: dict[object, str]
    ) -> str:
        program = program_of(call, spelling, self._dialect.is_tracing if compiles else "")
        tensors = ", ".join(program.tensors)
        if program.key not in functions:
            name = functions[program.key] = f"call{len(functions) or ''}"
            self.setup.append("\n\n" + program.source.replace("def call", f"def {name}", 1) + "\n")
            if compiles:
                parts = {"function": name, "inputs": f"[{tensors}]", "shapes": program.shapes}
                self.setup.append(f"{name} = {self._dialect.compile.format(**parts)}")
        return f"{functions[program.key]}({tensors})"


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
def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["literal"] = ascii
    return environment.get_template(name)
