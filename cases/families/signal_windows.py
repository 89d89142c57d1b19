"""Windows for signal processing."""

from __future__ import annotations

from collections.abc import Callable

from ...protocol.dtypes import COMPLEXES, INTEGERS, float32, float64
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..mistakes import changed
from .creation import in_own_dtype


def _window(
    name: str, options: Callable[[Draw, int], Arguments] | None = None, *mistakes: Generator
) -> Op:
    def generate(d: Draw) -> Arguments:
        length = d.length()
        arguments = {"M": length} | d.optional(sym=d.chance(35))
        return in_own_dtype(d, arguments | (options(d, length) if options else {}))

    shared = changed(M=(-1, -5)), changed(dtype=(*INTEGERS, *COMPLEXES))
    return Op(
        f"signal.windows.{name}", generate, (float32, float64), (*shared, *mistakes), derivatives=0
    )


def _width(d: Draw, length: int) -> float:
    return d.pick((0.3, 2, 7.5, (length + 1) / 6, (length + 1) / 20, length + 1.0))


def _decay(d: Draw, length: int) -> Arguments:
    centre = {"sym": False, "center": d.pick((0, 1.25, length / 3, length + 2.0, -1.0))}
    return d.optional(85, tau=_width(d, length)) | (centre if d.chance(35) else {})


def _weights(d: Draw, _: int) -> Arguments:
    return {"a": d.sequence(d.between(-10, 20) / 20 for _ in range(d.between(1, 5)))}


OPS = [
    *map(_window, ("bartlett", "blackman", "cosine", "hamming", "hann", "nuttall")),
    _window("general_cosine", _weights, changed(a=([],), M=(2, 5))),
    _window("general_hamming", lambda d, _: d.optional(alpha=d.between(-5, 25) / 20)),
    _window(
        "kaiser",
        lambda d, _: d.optional(beta=d.pick((5, 0.0, 0.1, 8.6, 14.0, 40.0, 95.0, 720.0))),
        changed(beta=(-1.0,)),
    ),
    _window("gaussian", lambda d, n: d.optional(85, std=_width(d, n)), changed(std=(0.0, -1.0))),
    _window("exponential", _decay, changed(tau=(0.0, -1.0)), changed(center=(1.0,), sym=(True,))),
]
