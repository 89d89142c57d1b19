"""Going on with a stored run, if it is the very run that is asked for."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing

from ..reports.migrations import FORMAT_VERSION
from ..reports.model import Run
from ..reports.store import RunFolder
from .backend import WorkerBackend
from .errors import RunError
from .settings import Settings


def resumed(asked: Run, settings: Settings, folder: RunFolder) -> Run:
    """The stored run, ready for its other cells; or `asked`, if nothing is stored."""
    if not folder.has_run:
        return asked
    stored, version = folder.load_with_version()
    if not stored.cells:
        return asked
    _refuse_if_unlike(
        folder,
        _terms(stored, asked) | {"the stored format": version},
        _terms(asked, stored) | {"the stored format": FORMAT_VERSION},
    )
    with closing(WorkerBackend(settings)) as backend:
        facts = backend.describe().facts
    _refuse_if_unlike(folder, stored.framework, facts, "the framework's ")
    # A cell whose scripts have been deleted is no longer whole, and is run again.
    stored.cells = [c for c in stored.cells if all(folder.script(f).exists() for f in c.findings)]
    folder.resume(stored)
    return stored


def _terms(run: Run, other: Run) -> dict[str, object]:
    """What the cells and the verdict depend on."""
    others = set(map(tuple, other.planned))
    own = [f"{op} in {dtype}" for op, dtype in run.planned if (op, dtype) not in others]
    cells = f"{len(run.planned)} cell{'s' * (len(run.planned) > 1)}"
    return {
        "the backend": run.backend,
        "--device": run.device,
        "--mode": run.mode,
        "--import": ",".join(run.imports) or "not given",
        "--seed": run.seed,
        "--cases": run.cases_per_cell or "the default",
        "--timeout": run.timeout,
        "the selection (--ops, --dtypes)": f"{cells} with {own[0]}" if own else cells,
        "--fail-on": ",".join(sorted(set(run.fail_on))) or "not given",
        "--known": f"a file with digest {run.known.digest}" if run.known else "not given",
        "opparity's version": run.opparity_version,
    }


def _refuse_if_unlike(
    folder: RunFolder, then: Mapping[str, object], now: Mapping[str, object], whose: str = ""
) -> None:
    differences = [
        f"\n  {whose}{name} was {then.get(name, 'unknown')}, and is {now.get(name, 'unknown')} now"
        for name in {**then, **now}
        if then.get(name) != now.get(name)
    ]
    if differences:
        raise RunError(
            f"cannot resume the run in {folder.path}, which is left as it was:"
            f"{''.join(differences)}\n"
            "Ask for the same run, or leave out --resume to replace it."
        )
