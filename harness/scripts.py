"""Standalone scripts that exit 1 while a fault is there, and 0 once it is gone."""

from __future__ import annotations

import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from ..protocol.dialect import Dialect
from .backend import Description
from .findings import Draft
from .judge import PATHS
from .literals import listed
from .settings import LARGE_PATIENCE, Settings
from .statements import CallWriter

_HELPERS = "\0"
"""Marks their place in a template."""
_SHOWN_WHEN_STRETCHED = ("value", "gradient", "precision", "range", "raised", "crash", "timeout")


def script_for(draft: Draft, backend: Description, settings: Settings, dtype: str) -> str:
    example, finding, dialect = draft.example, draft.finding, backend.dialect
    call, identifier = example.calls[-1], finding.id
    title = "; ".join(filter(None, (f"{identifier}: {finding.message}", finding.only)))
    can_stretch = example.stretch and example.kind in _SHOWN_WHEN_STRETCHED
    if example.needs_adapter or (finding.example is None and not can_stretch):
        is_one_cell = example.needs_adapter or settings.sweep or settings.large
        command = _command(settings, call.signature.op) + ["--dtypes", dtype] * is_one_cell
        return template("rerun.py.jinja").render(title=title, command=command, id=identifier)
    functions: dict[object, str] = {}
    writers = [
        CallWriter(c, s or "", backend, functions, stretch=example.stretch, live=example.live)
        for c, s in zip(example.calls, example.spellings, strict=True)
    ]
    answers = [(listed(values), listed(bounds)) for values, bounds in example.answers]
    facts = {
        "title": title,
        "example": example,
        "paths": PATHS,
        "device": backend.device,
        "timeout": settings.timeout * (LARGE_PATIENCE if example.stretch else 1),
        "memory": settings.memory,
        "earlier": writers[:-1],
        "main": writers[-1],
        "style": call.form.style,
        "unpacks": "unpack(" in str([answers, *(writer.setup for writer in writers)]),
        "answers": list(dict.fromkeys(answers)),
    }
    return rendered("repro.py.jinja", facts, dialect)


def _command(settings: Settings, op: str) -> list[str]:
    command = ["sweep" if settings.sweep else "run", settings.backend, "--ops", op]
    command += ["--device", settings.device, "--mode", settings.mode]
    command += [word for module in settings.imports for word in ("--import", module)]
    command += [word for path in settings.define for word in ("--define", path)]
    command += ["--python", settings.python] if settings.python != sys.executable else []
    config = settings.config and ["--config", os.path.abspath(settings.config)]
    command += config or ["--no-config"]
    if settings.sweep:
        return command
    command += ["--jobs", "1", "--seed", str(settings.seed), *["--large"] * settings.large]
    return command + (["--cases", str(settings.cases)] if settings.cases else [])


def rendered(name: str, facts: dict[str, Any], dialect: Dialect) -> str:
    """With those of the dialect's helpers that the text turns out to call."""
    text = template(name).render(facts, dialect=dialect, helpers=_HELPERS)
    before, _, after = text.partition(f"{_HELPERS}\n\n\n")
    return before + "".join(f"{helper}\n\n\n" for helper in dialect.helpers_for(after)) + after


@cache
def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["literal"] = ascii
    return environment.get_template(name)
