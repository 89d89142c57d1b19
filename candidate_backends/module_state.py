"""Saving and loading a module's state, as helpers that the worker runs and scripts quote."""

from __future__ import annotations

from typing import Any

# Each adapter's dialect brings its own.
make_module: Any = None
distributed_module: Any = None
distributed_tensor: Any = None


def key_of(key: str) -> str:
    return key


def reloaded(
    input: Any,
    state: list[Any],
    missing: str | None = None,
    unexpected: str | None = None,
    replaced: str | None = None,
    by: Any = None,
    strict: bool = True,
    distributed: bool = False,
    other_sort: str | None = None,
) -> list[Any]:
    """Loads `state` into one module, and that one's state into a second. Returns the second's."""
    keys = ["linear.weight", "linear.bias", "norm.weight", "norm.bias"]
    keys = [key_of(key) for key in (*keys, "norm.running_mean", "norm.running_var")]
    first, second, blank = (make_module(*reversed(state[0].shape), input) for _ in range(3))
    loaded = {**blank.state_dict(), **dict(zip(keys, state, strict=True))}
    if distributed:
        first, second = distributed_module(first, input), distributed_module(second, input)
    for key in loaded:
        if distributed != (key == key_of(other_sort or "")):
            loaded[key] = distributed_tensor(loaded[key])
    missing_keys = [key_of(missing)] if missing else []
    unexpected_keys = [unexpected] if unexpected else []
    for key in missing_keys:
        first.load_state_dict({key: loaded.pop(key)}, strict=False)
    if unexpected:
        loaded[unexpected] = next(iter(loaded.values()))
    if replaced:
        loaded[key_of(replaced)] = by

    report = (
        first.load_state_dict(loaded) if strict else first.load_state_dict(loaded, strict=False)
    )
    if replaced or other_sort or (strict and (missing or unexpected)):
        return []  # It should have raised, and no later error may pass for that.
    reported = list(report.missing_keys), list(report.unexpected_keys)
    assert reported == (missing_keys, unexpected_keys), f"wrong keys are reported: {reported}"

    second.load_state_dict(first.state_dict())
    saved = second.state_dict()
    assert set(keys) <= set(saved), f"state_dict() lacks {sorted(set(keys) - set(saved))}"
    if distributed:
        return [saved[key].to_local() for key in keys]
    first.eval()
    second.eval()
    outputs = {repr(module(input).tolist()) for module in (first, second)}
    assert len(outputs) == 1, "a round trip changes the module's outputs"
    return [saved[key] for key in keys]
