"""The sorts of call that an op's generator makes.

The reference takes more than PyTorch does, such as overloads that do not exist. A shrunk case
outside the generator's domain could go on failing once its bug is fixed.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from ...protocol.arrays import named_arrays
from ...protocol.calls import Call
from .tensors import components


class Domain:
    def __init__(self, calls: Iterable[Call]) -> None:
        self._names: set[frozenset[str]] = set()
        self._facts: set[tuple[str, Any]] = set()
        self.options: dict[str, list[Any]] = {}
        """The values that each scalar parameter has been given."""
        for call in calls:
            self._names.add(frozenset(call.arguments))
            self._facts.update(self._new_facts(call))
            for name, value in call.arguments.items():
                if type(value) in (bool, int, float, str):
                    values = self.options.setdefault(name, [])
                    values += [value] * (value not in values)

    def has(self, call: Call) -> bool:
        return frozenset(call.arguments) in self._names and not any(self._new_facts(call))

    def _new_facts(self, call: Call) -> Iterator[tuple[str, Any]]:
        for name, array in named_arrays(call.inputs).items():
            name = name.partition("[")[0]
            if (name, array.dtype) not in self._facts:
                yield name, array.dtype
            # Log-probabilities, for one, are never positive.
            if (name, "positive") not in self._facts and (components(array) > 0).any():
                yield name, "positive"
