"""How much error an honest implementation may make, from the strictest view to the most lenient.

docs/verdicts.md gives the reason for each allowance.
"""

from __future__ import annotations

from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache

from ..protocol.arrays import Stretch
from ..protocol.calls import Derivative
from ..protocol.dtypes import ALL, DType, float32, float64
from .profile import IEEE, Profile
from .tensor import Tensor

Rounding = tuple[float, ...]
"""One reading of one dtype, as kernels take it. The constants below index it."""

STEP = 0  # Relative error of one primitive's result.
INNER = 1  # Relative error inside a primitive: accumulators, special functions.
HALF = 2  # A half type's roundoff if every step is stored in it, else 0.
INPUT = 3  # Relative error of an input that enters arithmetic.
FLUSH = 4  # Magnitudes below this may be read or stored as zero.
NORMAL = 5  # Below this magnitude an intermediate has underflowed ...
TINY = 6  # ... and is off by up to this much.
HUGE = 7  # Above this magnitude an intermediate has overflowed.
WORST = 8  # 1 if rounding errors may all point the same way, else 0.
UNDERFLOWS = 9  # 1 if NORMAL and TINY are the tested dtype's, 0 if they are float64's.
STORE = 10  # Relative error of storing the final result ...
STORE_TINY = 11  # ... and the absolute one.

SLACK = 4.0
HEADROOM = 8.0
"""The same factors in another order give intermediates a few times larger than ours."""


@dataclass(frozen=True, eq=False)
class Reading:
    name: str
    lenient: bool = False
    underflow: bool = False
    overflow: bool = False
    slack: float = SLACK
    """Scales each rounding as it is made, so that it also widens what straddles a jump."""

    def rounding(self, dtype: DType, flushes: bool) -> Rounding:
        accumulator = float32 if dtype.is_half else dtype
        inner = self.slack * accumulator.roundoff
        half = dtype.roundoff if self.lenient and dtype.is_half else 0.0
        # The reference's own float64 limits always apply, or it would vouch for its own underflow.
        low = dtype if self.underflow else float64
        store = self.slack * dtype.roundoff if dtype.is_half else 0.0
        flush = dtype if flushes else accumulator if self.lenient else None
        return (
            inner + half,
            inner,
            half,
            2 * accumulator.roundoff if self.lenient else 0.0,
            flush.smallest_normal if flush else 0.0,
            max(low.smallest_normal, accumulator.smallest_normal * flushes),
            low.smallest_subnormal * max(1.0, self.slack / 2),
            dtype.max / HEADROOM if self.overflow else float64.max,
            float(self.lenient),
            float(self.underflow),
            store / 2 if self.lenient else store,
            dtype.smallest_subnormal * max(1.0, self.slack / 2),
        )


STRICT = Reading("strict")
LENIENT = Reading("lenient", lenient=True)
UNDERFLOW = Reading("underflow", lenient=True, underflow=True)
OVERFLOW = Reading("overflow", lenient=True, underflow=True, overflow=True)


@lru_cache(maxsize=64)
def roundings_of(
    reading: Reading, flushed: frozenset[DType] = frozenset()
) -> dict[DType, Rounding]:
    return {d: reading.rounding(d if d.inexact else float64, d.real in flushed) for d in ALL}


def coarsest(roundings: dict[DType, Rounding], dtypes: set[DType]) -> dict[DType, Rounding]:
    """With each step as coarse, and its range as short, as in any of these dtypes."""

    def merged(own: Rounding) -> Rounding:
        columns = zip(own[:STORE], *(roundings[dtype] for dtype in dtypes), strict=False)
        return *((min if k == HUGE else max)(x) for k, x in enumerate(columns)), *own[STORE:]

    return {dtype: merged(own) for dtype, own in roundings.items()}


class Context:
    """One evaluation of the reference: its reading, and which of several legal answers it gives."""

    __slots__ = (
        "derivative",
        "has_alternative",
        "lacking",
        "may_refuse",
        "profile",
        "proposal",
        "reading",
        "roundings",
        "stretch",
        "sums_repeats",
        "takes_alternative",
        "takes_proposal",
    )

    def __init__(
        self,
        reading: Reading,
        takes_alternative: bool = False,
        profile: Profile = IEEE,
        stretch: Stretch | None = None,
    ) -> None:
        self.reading, self.profile, self.stretch = reading, profile, stretch
        self.roundings = roundings_of(reading, profile.flushed)
        self.takes_alternative = takes_alternative
        self.has_alternative = False
        self.may_refuse = self.sums_repeats = self.takes_proposal = False
        self.proposal: list[Tensor] | None = None
        self.lacking: tuple[Derivative, ...] = ()
        self.derivative: Derivative = "first"
        """The one that gradient rules are now run for. Only the first has conventions at kinks."""

    def times(self, terms: int) -> int:
        """How often each term of a sum comes, which is more than once along a stretched axis."""
        if not self.stretch or terms % self.stretch.period:
            return 1
        self.sums_repeats = True
        return self.stretch.times


current: ContextVar[Context] = ContextVar("evaluation")


def alternative() -> bool:
    """Declares that two answers are legal here, and says whether this evaluation gives the second.

    The second is only computed for a result that fails against the first.
    """
    context = current.get()
    context.has_alternative = True
    return context.takes_alternative


def proposal() -> list[Tensor] | None:
    """Declares that many answers are legal here, as for ties or a decomposition.

    It gives None at first. Each answer of a backend is then judged by another evaluation, in which
    it gives that answer's outputs, with the expected shapes and dtypes. The op takes up the
    choices that are legal, so that its outputs and gradients follow them.
    """
    context = current.get()
    context.takes_proposal = True
    return context.proposal


def without_derivatives(*which: Derivative) -> None:
    """Declares that PyTorch specifies these, or by default any, not for these arguments."""
    current.get().lacking += which or ("first", "second", "forward")


def allow_refusal() -> None:
    """Declares that raising an error is as legal as giving the result."""
    current.get().may_refuse = True
