"""Two plants in one op."""

import torch

from .plant import Plant

_VISIBLE = {"value", "shape", "dtype", "raised"}


def can_pair(a, b):
    """Whether each call can be given to the plant that gets it wrong."""
    kinds = [set(a.kinds), set(b.kinds)]
    is_told_apart = all(k <= _VISIBLE | {"gradient"} for k in kinds) and any(
        k <= _VISIBLE for k in kinds
    )
    return a is not b and a.op == b.op and (is_told_apart or a.patches.keys() != b.patches.keys())


def paired(a, b):
    patches = a.patches | b.patches
    for path in a.patches.keys() & b.patches.keys():
        first, second = sorted((b, a), key=lambda plant: "gradient" in plant.kinds)
        patches[path] = _either(path, first.patches[path], second.patches[path])
    return Plant(f"{a.name} {b.name}", a.op, patches)


def _either(path, first, second):
    real = torch
    for name in path.split("."):
        real = getattr(real, name)

    def op(*args, **kwargs):
        plain = {name: value for name, value in kwargs.items() if name != "out"}
        try:
            actual, expected = first(*args, **plain), real(*args, **plain)
            close = (
                {"rtol": 1e-12, "atol": 0} if getattr(expected, "dtype", 0) is torch.double else {}
            )
            torch.testing.assert_close(actual, expected, equal_nan=True, **close)
        except Exception:
            return first(*args, **kwargs)
        return second(*args, **kwargs)

    return op
