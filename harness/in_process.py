"""A backend in this very process, for a function that no other process has."""

from __future__ import annotations

import ctypes
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from ..candidate_backends.driver import Driver
from ..candidate_backends.errors import Inexpressible, Unavailable
from ..candidate_backends.graphs import Functions
from ..candidate_backends.performer import Performer
from ..candidate_backends.registry import load_adapter
from ..protocol.arrays import Array, map_arrays, named_arrays
from ..protocol.calls import Call, Outcome
from ..protocol.declarations import Accuracy, Supports, overridden, plain
from ..protocol.dialect import Limits
from ..protocol.dtypes import ALL, DType
from .backend import Description, Request
from .binding import NAME, Binding
from .declarations import checked_accuracy, checked_supports
from .errors import RunError
from .selection import check_backend, op_named
from .settings import Settings

_C = ctypes.CDLL(None)
_DEFAULT_ENVIRONMENT = ctypes.c_void_p(-1)
"""FE_DFL_ENV."""


class InProcess:
    """Nothing here can be restarted, so a crash or a hang is the caller's too."""

    is_fork = restarts_cheaply = False
    longest_call = 0.0

    def __init__(
        self, op: str, backend: str, device: object, supports: object, accuracy: object
    ) -> None:
        self.op = op_named(op)
        if self.op.is_procedure:
            raise RunError(f"{self.op.name} is no single function; check it with `opparity run`")
        declared = checked_supports(plain(supports or {}), "supports", [self.op])
        promised: Accuracy = checked_accuracy(plain(accuracy or {}), "accuracy")
        check_backend(Settings(backend))
        self._environment = _floating_point_environment()
        with self._in_framework():
            self._driver = Driver(load_adapter(backend, str(device), "eager", ()))
            own = Description(*self._driver.description()).under({}, promised)
            limits = overridden(self._inherent_limits(), own.supports)
        self._description = own._replace(supports=overridden(limits, declared))
        self.last_error: Exception | None = None

    def host(self, function: Callable[..., Any]) -> None:
        """Has every call go to `function`."""

        def watched(*arguments: Any, **keywords: Any) -> Any:
            try:
                return function(*arguments, **keywords)
            except Exception as error:
                self.last_error = error
                raise

        binding, supports = Binding(function, self.op), self._description.supports
        fixed = binding.unreachable(self.op.scope(supports).options)
        supports = overridden(supports, {"fixed": fixed} if fixed else {}) | {"forms": []}
        self._description = self._description._replace(supports=supports)
        self._driver.namespace[NAME] = watched
        # A function's own use of the host is not the device falling back.
        vars(self._driver.adapter).update(spell=binding.spell, fell_back=lambda: None)

    @property
    def limits(self) -> Limits:
        return self._description.limits

    def describe(self) -> Description:
        return self._description

    def perform(self, batch: Request, limit: float) -> list[Outcome]:
        functions = Functions(self._driver)
        with self._in_framework():
            performers = ((Performer(self._driver, functions), calls) for calls in batch)
            return [performer.perform(call) for performer, calls in performers for call in calls]

    def spell(self, calls: Sequence[Call]) -> list[str | None]:
        return [self._driver.spell(call) for call in calls]

    def refresh(self) -> None: ...

    def close(self) -> None: ...

    def tensors(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments with the framework's tensors, in fresh memory."""
        with self._in_framework():
            built = {id(x): self._driver.build(x)[0] for x in named_arrays(arguments).values()}
        return map_arrays(lambda x: built[id(x)], arguments)

    def outcome_of(self, result: object) -> Outcome:
        """For a result that the user has made."""
        is_sequence = isinstance(result, tuple | list)
        results = list(result) if is_sequence else [result]
        if strangers := [y for y in results if not self._driver.is_tensor(y)]:
            return Outcome(fault=("dtype", f"it is a {type(strangers[0]).__name__}, not a tensor"))
        outputs = tuple(map(self._driver.read, results))
        return Outcome(outputs, is_sequence, (None,) * len(outputs))

    def _inherent_limits(self) -> Supports:
        """What the framework cannot give to any function, and what is not assumed of one."""
        # Few kernels have more than a backward pass, so more is checked only if it is declared.
        dialect, limits = self._driver.dialect, Supports(gradient_order=1, forward_mode=False)
        if len(dtypes := [dtype.name for dtype in ALL if self._has(dtype)]) < len(ALL):
            limits["dtypes"] = dtypes
        if not dialect.gradients:
            limits["gradient_order"] = 0
        if not dialect.view:
            limits["layouts"] = ["aligned"]
        return limits

    def _has(self, dtype: DType) -> bool:
        try:
            self._driver.build(Array(dtype.name, (1,), bytes(dtype.itemsize)))
        except Inexpressible:
            return False
        except Exception as error:
            if self._driver.adapter.lacks(error) != "kernel":
                raise
            return False
        return True

    @contextmanager
    def _in_framework(self) -> Iterator[None]:
        """As in a worker: warnings are not errors, and a caller's `no_grad` does not count."""
        torch = sys.modules.get("torch")
        with (
            _floating_point(self._environment),
            warnings.catch_warnings(action="ignore"),
            torch.inference_mode(False) if torch else nullcontext(),
            torch.enable_grad() if torch else nullcontext(),
        ):
            try:
                yield
            except Unavailable as error:
                raise RunError(str(error)) from error


def default_floating_point() -> Any:
    """For the reference, which would be wrong if the caller has subnormals flushed."""
    return _floating_point(_DEFAULT_ENVIRONMENT)


def _floating_point_environment() -> Any:
    environment = ctypes.create_string_buffer(128)
    _C.fegetenv(environment)
    return environment


@contextmanager
def _floating_point(environment: Any) -> Iterator[None]:
    before = _floating_point_environment()
    _C.fesetenv(environment)
    try:
        yield
    finally:
        _C.fesetenv(before)
