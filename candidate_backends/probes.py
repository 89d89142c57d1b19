"""Testing an adapter without any op, so that its mistakes are not blamed on its framework."""

from __future__ import annotations

import math

import numpy as np

from ..protocol.calls import Probe
from ..protocol.dtypes import DTYPES
from .driver import Driver
from .errors import Inexpressible, Unavailable, located
from .graphs import Functions


class Prober:
    """Each test returns what is wrong, if anything is."""

    def __init__(self, driver: Driver, functions: Functions) -> None:
        self._driver, self._functions = driver, functions

    def probe(self, probe: Probe) -> tuple[str, str]:
        """ "ok", "gap" or "failed", and why."""
        try:
            problem = getattr(self, f"_{probe.test.replace(' ', '_')}")(probe)
        except Inexpressible as gap:
            return "gap", str(gap)
        except Unavailable as error:
            return "failed", str(error).partition(". That is no op's")[0]
        except Exception as error:
            is_gap = self._driver.adapter.lacks(error) == "kernel"
            return "gap" if is_gap else "failed", located(error).partition("\n")[0]
        return ("failed", problem) if problem else ("ok", "")

    def _round_trip(self, probe: Probe) -> str | None:
        driver, array = self._driver, probe.array
        tensor, base, _ = driver.build(array)
        if array.layout and (start := driver.address(base)):
            offset = array.layout.offset * DTYPES[array.dtype].itemsize
            if driver.address(tensor) != start + offset:
                return "the view is not at its offset in its storage's memory"
        return driver.difference(tensor, array)

    def _script(self, probe: Probe) -> str | None:
        driver, array = self._driver, probe.array
        driver.build(array)
        scope = dict(driver.namespace)
        exec(probe.code, scope)
        # A NaN that is written as text need not keep its bits.
        if problem := driver.difference(scope["x"], array, bit_for_bit=False):
            return f"as scripts build it, {problem}"
        values = np.ravel(driver.function("to_numpy")(scope["x"]))
        signs = [np.signbit(np.real(x)[values == 0]).tolist() for x in (values, probe.values)]
        is_same = np.array_equal(values, probe.values, equal_nan=True) and signs[0] == signs[1]
        return None if is_same else "as scripts build and read it, its values have changed"

    def _gradients(self, probe: Probe) -> str | None:
        """The gradient of a copy is the upstream one."""
        driver, array = self._driver, probe.array
        if not driver.dialect.gradients:
            raise Inexpressible("the backend has no gradients")
        x, upstream = driver.track(driver.build(array)[0]), driver.build(array)[0]
        y = driver.copy(x)
        reshaped = driver.function("reshape", "flat shape")(x, (math.prod(array.shape),))
        flat = array._replace(shape=(math.prod(array.shape),))
        if problem := driver.difference(y, array) or driver.difference(reshaped, flat):
            return f"a tracked tensor is not the same: {problem}"
        if not (driver.dialect.differentiates_functions or driver.is_tracked(y)):
            return "a copy of a tracked tensor is not tracked"
        [gradient] = driver.gradients(lambda x: [driver.copy(x)], [y], [x], [upstream])
        problem = driver.difference(gradient, array)
        return problem and f"the gradient of a copy is not the upstream one: {problem}"

    def _graph(self, probe: Probe) -> str | None:
        problem = self._driver.difference(self._functions.copy_of(probe.array), probe.array)
        return problem and f"a graph that copies it does not return it: {problem}"
