"""A run's `supports` and `accuracy` in words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..protocol.declarations import Accuracy, Supports
from .model import Run

_IF_OFF = {
    "mixed_dtypes": "operands of different dtypes",
    "empty": "empty tensors",
    "broadcasting": "broadcasting",
    "gradient_order": "gradients",
    "forward_mode": "forward mode",
    "invalid_calls": "invalid calls",
}


def terms(run: Run) -> dict[str, str]:
    """What a reader must know beside the verdict."""
    lines = {
        "Shard": f"{run.shard.name}; `opparity merge` gives the whole verdict" if run.shard else "",
        "Accuracy profile": "; ".join(allowances(run.accuracy)),
        "Left out": "; ".join(left_out(run.supports)),
    }
    return {title: line for title, line in lines.items() if line}


def left_out(supports: Supports) -> Iterator[str]:
    facts: dict[str, Any] = dict(supports)
    if facts.get("gradient_order") == 0:
        facts.pop("forward_mode", None)
    for key in ("dtypes", "layouts", "ranks"):
        if key in facts:
            yield f"{key} other than {_listed(facts[key])}"
    if "forms" in facts:
        yield f"forms other than {_listed(['the main one', *facts['forms']])}"
    if multiples := facts.get("multiples"):
        yield f"shapes that do not end in multiples of {_listed(multiples)}"
    options = facts.get("one_of", {}) | {k: [v] for k, v in facts.get("fixed", {}).items()}
    for name, values in options.items():
        yield f"{name} other than {_listed(map(repr, values))}"
    for name, sort in facts.get("types", {}).items():
        yield f"{name} other than a {sort}"
    yield from ["second derivatives"] * (facts.get("gradient_order") == 1)
    yield from (words for key, words in _IF_OFF.items() if not facts.get(key, True))
    for pattern, own in facts.get("ops", {}).items():
        instead = _listed(left_out(own)) or "nothing"
        yield f"in {pattern}, by its own {_listed(own)}: {instead}"


def allowances(accuracy: Accuracy) -> Iterator[str]:
    if flushed := accuracy.get("flush_subnormals"):
        yield "subnormals flushed" + ("" if flushed is True else f" in {_listed(flushed)}")
    for key, unit in (("ulps", " ULPs"), ("absolute", " absolute")):
        for name, size in accuracy.get(key, {}).items():
            sizes = size.items() if isinstance(size, Mapping) else [("", size)]
            parts = (f"{x:g}{unit}{' in ' * bool(dtype)}{dtype}" for dtype, x in sizes)
            yield f"{name} within {_listed(parts)}"
    if precision := accuracy.get("matrix_precision"):
        yield f"matrix products in {precision}"


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
