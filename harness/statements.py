"""The statements that make a call in a backend's own spelling, for scripts and exported tests."""

from __future__ import annotations

from collections.abc import Sequence

from ..protocol.arrays import Array, Stretch, guards, named_arrays
from ..protocol.calls import Call
from ..protocol.dialect import Dialect
from ..protocol.dtypes import DTYPES, bool_
from ..protocol.programs import literal, program_of, variable_for, with_scalars
from ..reference_impls.elements import widened
from .backend import Description
from .literals import listed, shortest_in


def building(
    variable: str, array: Array, dialect: Dialect, keeps_storage: bool, guard: int | None = None
) -> list[str]:
    """The statements that make a tensor. A strided one's storage is `VARIABLE_storage`.

    `guard` is a shorter number to write for the guard value.
    """
    dtype = DTYPES[array.dtype]
    storage = widened(Array(array.dtype, (), array.storage().tobytes()))
    if guard and (dtype.inexact or dtype.itemsize > 2):
        storage[storage == widened(Array(array.dtype, (), guards(array.dtype, 1)))] = guard
    values = listed(storage.astype(bool) if dtype is bool_ else storage, shortest_in(dtype))
    tensor, statements = dialect.tensor.format(values=values, dtype=array.dtype), []
    if array.layout or keeps_storage:
        statements.append(f"{variable}_storage = {tensor}")
        tensor = f"{variable}_storage"
    if array.layout:
        tensor = dialect.view.format(flat=tensor, **array.view_facts())
    elif len(array.shape) != 1:
        tensor = dialect.reshape.format(flat=tensor, shape=array.shape)
    return [*statements, f"{variable} = {tensor}"]


def _stretching(variable: str, array: Array, stretch: Stretch, dialect: Dialect) -> list[str]:
    """The statements that put a tile's repeats in its place."""
    exact = "float32" if array.dtype == "bfloat16" else array.dtype
    values = f"np.tile(tile, {stretch.counts(array.shape)}).ravel()"
    flat = dialect.tensor.format(values=values, dtype=array.dtype)
    return [
        f"tile = {dialect.to_numpy.format(tensor=variable)}.astype({exact!r})",
        f"{variable} = {dialect.reshape.format(flat=flat, shape=stretch.of(array.shape))}",
    ]


class CallWriter:
    """The statements that build one call's tensors and make the call."""

    def __init__(
        self,
        call: Call,
        spelling: str,
        backend: Description,
        functions: dict[object, str],
        guard: int | None = None,
        stretch: Stretch | None = None,
        live: Sequence[int] = (0,),
    ) -> None:
        """`functions` names the graphs of earlier calls, which this one may share.

        `live` are the outputs that have a gradient.
        """
        self.live = list(live)
        dialect = self._dialect = backend.dialect
        self._guard, self._stretch = guard, stretch
        self._variables: dict[int, str] = {}
        self.setup: list[str] = []
        self.memories: list[str] = []
        """An expression for the address and the size in bytes of each tensor's storage."""
        upstream = {"upstream": list(call.upstream)} if call.upstream else {}
        arguments = call.arguments | upstream
        for name, array in named_arrays(arguments).items():
            self._define(variable_for(name), array, call)
        self.inputs = [self._variables[id(x)] for x in call.differentiate]
        self.derivative = dialect.derivatives.get(call.derivative, "")
        """The dialect's expression, for one beyond the first."""
        takes_function = self.derivative or dialect.differentiates_functions
        is_function = backend.limits.compiled or (self.inputs and takes_function)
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
        written = [] if call.destination and not self.destination else list(map(id, call.written))
        self.unchanged = [name for key, name in self._variables.items() if key not in written]
        self.expression = with_scalars(spelling, call)
        if is_function:
            self.expression = self._as_function(call, spelling, backend.limits.compiled, functions)

    def _define(self, variable: str, array: Array, call: Call) -> None:
        dialect = self._dialect
        self._variables[id(array)] = variable
        keeps_storage = array is call.destination and not self._guard
        self.setup += building(variable, array, dialect, keeps_storage, self._guard)
        if self._stretch and self._stretch.period in array.shape:
            self.setup += _stretching(variable, array, self._stretch, dialect)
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
