"""Going on with a stored run, if it is the very run that is asked for."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace

from ..reports.migrations import FORMAT_VERSION
from ..reports.model import Run
from ..reports.store import RunFolder
from .backend import Description, WorkerBackend
from .errors import RunError
from .settings import Settings


def resumed(asked: Run, settings: Settings, folder: RunFolder) -> Run:
    """The stored run, ready for its other cells; or `asked`, if nothing is stored."""
    if not folder.has_run:
        return asked
    stored, version = folder.load_with_version()
    if not stored.cells:
        return asked
    # Only the adapter can tell all that is declared, so that is compared below.
    asked = replace(asked, supports=stored.supports, accuracy=stored.accuracy)
    _refuse_if_unlike(
        folder,
        terms_of(stored, asked) | {"the stored format": version},
        terms_of(asked, stored) | {"the stored format": FORMAT_VERSION},
    )
    with closing(WorkerBackend(settings)) as backend:
        now = backend.describe()
    _refuse_if_unlike(folder, stored.framework, now.facts, "the framework's ")
    _refuse_if_unlike(folder, _declared(stored), _declared(now))
    # A cell whose scripts have been deleted is no longer whole, and is run again.
    stored.cells = [c for c in stored.cells if all(folder.script(f).exists() for f in c.findings)]
    folder.resume(stored)
    return stored


def terms_of(run: Run, other: Run) -> dict[str, object]:
    """What the cells and the verdict depend on."""
    others = set(map(tuple, other.planned))
    own = [f"{op} in {dtype}" for op, dtype in run.planned if (op, dtype) not in others]
    cells = f"{len(run.planned)} cell{'s' * (len(run.planned) > 1)}"
    return {
        "the command": "sweep" if run.sweep else "run",
        "the backend": run.backend,
        "--large": "given" if run.large else "not given",
        "--device": run.device,
        "--mode": run.mode,
        "--import": ",".join(run.imports) or "not given",
        "--define": ",".join(map(os.path.basename, run.define)) or "not given",
        "--seed": run.seed,
        "--cases": run.cases_per_cell or "the default",
        "--timeout": run.timeout,
        "the selection (--ops, --dtypes)": f"{cells} with {own[0]}" if own else cells,
        "--fail-on": ",".join(sorted(set(run.fail_on))) or "not given",
        "--known": f"a file with digest {run.known.digest}" if run.known else "not given",
        "opparity's version": run.opparity_version,
        "--shard": run.shard.name if run.shard else "not given",
        **_declared(run),
    }


def _declared(source: Run | Description) -> dict[str, object]:
    return {"supports": source.supports, "accuracy": source.accuracy}


def differences(
    one: Mapping[str, object], other: Mapping[str, object]
) -> list[tuple[str, object, object]]:
    names = [name for name in {**one, **other} if one.get(name) != other.get(name)]
    return [(name, one.get(name, "unknown"), other.get(name, "unknown")) for name in names]


def _refuse_if_unlike(
    folder: RunFolder, then: Mapping[str, object], now: Mapping[str, object], whose: str = ""
) -> None:
    lines = [f"\n  {whose}{name} was {a}, and is {b} now" for name, a, b in differences(then, now)]
    if lines:
        raise RunError(
            f"cannot resume the run in {folder.path}, which is left as it was:"
            f"{''.join(lines)}\n"
            "Ask for the same run, or leave out --resume to replace it."
        )
