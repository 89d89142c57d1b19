"""Making calls as functions of their tensors, which in graph mode are compiled and kept."""

from __future__ import annotations

import ast
import linecache
from collections.abc import Callable
from itertools import count
from typing import Any

from ..protocol.arrays import Array
from ..protocol.calls import Call, Form, Signature
from ..protocol.programs import Program, program_of
from .driver import Driver
from .errors import Inexpressible, Unavailable

_MOST_KEPT = 64
_NUMBERS = count()


class Functions:
    """One for each worker, as the cases that share their shapes must share their graphs."""

    def __init__(self, driver: Driver) -> None:
        self._driver, self.compiles = driver, driver.limits.compiled
        self._graphs: dict[object, Callable[..., Any]] = {}
        self._refusals: dict[object, Exception] = {}
        self._is_tried = False

    def program(self, call: Call, spelling: str) -> Program:
        if call.unknown and not self._driver.limits.unknown_axes:
            raise Inexpressible("the backend's graphs have no unknown dimensions")
        return program_of(call, spelling, self._driver.dialect.is_tracing if self.compiles else "")

    def run(self, program: Program, tensors: list[Any]) -> Any:
        if not self.compiles:
            return self._defined(program)(*tensors)
        attempt = program.key, *(array.shape for array in program.tensors.values())
        if attempt in self._refusals:
            raise self._refusals[attempt]
        try:
            graph = self._graphs.pop(program.key, None)
            graph = graph or self._driver.compile(self._defined(program), tensors, program.shapes)
            result = graph(*tensors)
        except Exception as error:
            if self._driver.adapter.is_from_compiling(error):
                self._require_compiler()
                self._refusals[attempt] = error
            raise
        self._graphs[program.key] = graph
        if len(self._graphs) > _MOST_KEPT:
            del self._graphs[next(iter(self._graphs))]
        return result

    def look_up(self, spelling: str, variables: dict[str, Any]) -> None:
        """Raises AttributeError if there is no such op, which a compiler would disguise."""
        callee = ast.parse(spelling, mode="eval").body
        while isinstance(callee, ast.Call):
            callee = callee.func
        eval(ast.unparse(callee), self._driver.namespace, variables)

    def copy_of(self, array: Array) -> Any:
        """The least that a graph can do."""
        call = Call(Signature("", ("x",), {}), Form("function", ""), {"x": array})
        program = self.program(call, self._driver.dialect.copy.format(tensor="x"))
        return self.run(program, [self._driver.build(array)[0]])

    def _require_compiler(self) -> None:
        """Without a C++ compiler, say, every op would be blamed."""
        if self._graphs or self._is_tried:
            return
        self._is_tried = True
        try:
            self.copy_of(Array("float32", (2,), bytes(8)))
        except Exception as error:
            if self._driver.adapter.is_from_compiling(error):
                cause = self._driver.adapter.message(error).strip().partition("\n")[0]
                raise Unavailable(f"the backend cannot compile even a copy: {cause}") from error

    def _defined(self, program: Program) -> Callable[..., Any]:
        # Compilers read a function's source, and key what they learn on its file's name.
        name, source = f"opparity_call_{next(_NUMBERS)}.py", program.source
        if self.compiles:
            linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
        scope = dict(self._driver.namespace)
        exec(compile(source, name, "exec"), scope)
        return scope["call"]
