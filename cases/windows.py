"""Drawing images, and the windows that slide over them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from ..protocol.arrays import Shape
from ..reference_impls.primitives.windows import Window
from .axes import within
from .declaration import Generator
from .draw import Arguments, Draw
from .mistakes import changed

WORK = 8500
"""The elements of an image, and unless it is large, of all its windows together."""


def image_shape(d: Draw, axes: int, leading: int = 2) -> Shape:
    """A batch, which alone may be empty, other `leading` axes, and then the spatial ones."""
    if d.size == "empty":
        return (0, *(d.between(1, 4) for _ in range(leading - 1 + axes)))
    shape = d.shape_of_rank(leading + axes, d.pick((-1, -1, -d.between(1, axes), 1)))
    if math.prod(shape) < 100:  # A few windows should fit side by side.
        shape = (*shape[:leading], *(n + d.below(7 // axes) for n in shape[leading:]))
    return within(shape, most=WORK)


def maybe_unbatched(d: Draw, shape: Shape) -> Shape:
    ranks = [len(shape)] * 3 + [len(shape) - 1] * bool(shape[0])
    return shape[-d.rank(ranks, min(ranks), len(shape)) :]


def windows_over(
    d: Draw,
    shape: Shape,
    axes: int,
    window_for: Callable[[int], Window],
    count: Callable[[Window, int], int] = Window.count,
) -> list[Window]:
    """Often one for all axes. A window that would take too much work gives way to another."""
    lengths, room, is_uniform = (
        shape[-axes:],
        max(WORK / 2 / max(math.prod(shape), 1), 3),
        d.chance(45),
    )
    chosen: dict[int, Window] = {}
    for axis in sorted(range(axes), key=lambda axis: lengths[axis], reverse=not is_uniform):
        length = lengths[axis]
        options = [*chosen.values()][:is_uniform] + [window_for(length) for _ in range(3)]
        for window in (*options, Window(1, 1)):
            growth = count(window, length) * window.size / length
            if 0 < growth <= room:
                chosen[axis], room = window, room / max(growth, 1)
                break
    return [chosen[axis] for axis in range(axes)]


def any_window(d: Draw, length: int, *, pools: bool = False, dilates: bool = True) -> Window:
    """Mostly short, but it may cover the axis. A pool's padding is at most half of it."""
    size = d.pick((3, 2, 1, 3, 2, 4, 5, length, length // 2 + 1))
    stride = d.pick((1, 2, size, size, 3) if pools else (1, 1, 1, 2, 2, 3, size))
    padding = min(d.pick((0, 0, 1, 1, 2, min(size // 2, 3))), size // 2 if pools else 3)
    return Window(size, stride, padding, d.pick((1, 1, 1, 2, 3)) if dilates else 1)


def resampled_lengths(d: Draw, shape: Shape, axes: int) -> list[int]:
    """Few, a whole fraction or multiple of the input's, or unrelated."""
    counts, room = [], max(WORK // max(math.prod(shape), 1), 2)
    for n in shape[-axes:]:
        count = d.pick((1, 2, 3, n, n // 2, 2 * n, n + 1, d.between(1, n), d.between(n, 3 * n)))
        counts.append(min(max(count, 1), room * n))
        room //= -(-counts[-1] // n)
    return [counts[0]] * axes if counts[0] <= 3 and d.chance(60) else counts


def spelled(d: Draw, values: Sequence[Any]) -> Any:
    """One number stands for all, if they are equal."""
    return values[0] if len(set(values)) == 1 and d.chance(65) else d.sequence(values)


def window_options(d: Draw, windows: Sequence[Window], **defaults: Any) -> Arguments:
    """The named fields, of which those that have their defaults are often left out."""
    options = {}
    for name, default in defaults.items():
        values = [getattr(window, name) for window in windows]
        usual = [w.size for w in windows] if default is None else [default] * len(windows)
        if values != usual or d.chance(35):
            options[name] = spelled(d, values)
    return options


def bad_windows(axes: int, *names: str) -> list[Generator]:
    """For each option: out of its range, or with a value too many."""
    return [
        changed(**{name: [-1, (1,) * (axes + 1), *[0] * (name != "padding")]}) for name in names
    ]


def without_channels(axes: int) -> Generator:
    return lambda d: d.generate(d) | {"input": d.tensor((2, 0, *[5] * axes))}
