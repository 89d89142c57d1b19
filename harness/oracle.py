"""What the reference expects of one case, under each reading, computed only when asked for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..protocol.arrays import Array, Stretch, named_arrays
from ..protocol.calls import Call, Derivative, Signature
from ..protocol.dtypes import DTYPES, DType, float32
from ..reference_impls.elements import packed, widened
from ..reference_impls.evaluation import Evaluation
from ..reference_impls.profile import IEEE, Profile
from ..reference_impls.readings import STRICT, Reading
from ..reference_impls.tensor import Tensor


class Subject(NamedTuple):
    """Which results of a call are meant."""

    gradients: bool = False
    written_as: DType | None = None
    """The destination's dtype, if that is not the result's own."""
    derivative: Derivative = "first"
    upstream: tuple[Array, ...] = ()
    """Of a derivative beyond the first. The oracle holds the first's."""


OUTPUTS, GRADIENTS = Subject(), Subject(gradients=True)


def gradients_of(call: Call) -> Subject:
    is_first = call.derivative == "first"
    return GRADIENTS if is_first else Subject(True, None, call.derivative, call.upstream)


class Oracle:
    """Raises Refusal if the arguments are invalid."""

    def __init__(
        self,
        signature: Signature,
        arguments: dict[str, object],
        differentiate: tuple[Array, ...],
        profile: Profile = IEEE,
        stretch: Stretch | None = None,
        proposal: tuple[Array, ...] = (),
    ) -> None:
        self._problem, self.profile = (signature, arguments, differentiate), profile
        self.stretch, self._proposal = stretch, proposal
        self.strict = Evaluation(*self._problem, STRICT, False, profile, stretch, proposal)
        self.upstream: tuple[Array, ...] = ()
        self._evaluations = {(STRICT, False): self.strict}
        self._results: dict[tuple[Subject, Reading, bool], list[Tensor]] = {}

    @property
    def result_size(self) -> int:
        return max((y.size for y in self.strict.outputs), default=0)

    def following(self, outputs: tuple[Array, ...]) -> Oracle:
        """Where many answers are legal, the oracle that takes up the choices in these outputs."""
        own = [(y.dtype.name, y.shape) for y in self.strict.outputs]
        if not self.strict.context.takes_proposal or own != [y[:2] for y in outputs]:
            return self
        other = Oracle(*self._problem, self.profile, self.stretch, outputs)
        other.upstream = self.upstream
        return other

    def expected(
        self, subject: Subject, reading: Reading = STRICT, alternative: bool = False
    ) -> list[Tensor]:
        key = subject, reading, alternative
        if key not in self._results:
            if (reading, alternative) not in self._evaluations:
                self._evaluations[reading, alternative] = Evaluation(
                    *self._problem, reading, alternative, self.profile, self.stretch, self._proposal
                )
            evaluation = self._evaluations[reading, alternative]
            if subject.gradients:
                self._results[key] = evaluation.gradients(
                    subject.upstream or self.upstream, subject.derivative
                )
            elif subject.written_as:
                self._results[key] = evaluation.outputs_as(subject.written_as)
            else:
                self._results[key] = evaluation.outputs
        return self._results[key]

    def converted_subnormals(self, dtype: DType) -> np.ndarray:
        """The values that become `dtype` from another, and are subnormal in one of the two."""
        arguments = self._problem[1]
        arrays = named_arrays(arguments).values()
        sources = [(DTYPES[x.dtype], widened(x)) for x in arrays if x.dtype != dtype.name]
        scalars = np.array([x for x in arguments.values() if type(x) is float])
        if dtype.inexact:
            sources.append((dtype, widened(Array(dtype.name, (), packed(scalars, dtype)))))
        parts = [(kind, np.append(np.real(x), np.imag(x))) for kind, x in sources if kind.inexact]
        # Half types are converted by way of float32.
        limits = (min(kind.smallest_normal, float32.smallest_normal) for kind, _ in parts)
        small = [x[abs(x) < limit] for (_, x), limit in zip(parts, limits, strict=True)]
        return np.concatenate([[], *small])

    def alternatives(self) -> Iterator[bool]:
        """Which legal answers there are. The reference tells as it computes the first."""
        yield False
        if self.strict.context.has_alternative:
            yield True
