"""The environment variables of a worker."""

from __future__ import annotations

import os
import shutil
import site
import sys
from importlib.util import find_spec
from pathlib import Path

_DEFAULTS = {
    # Two threads reach a framework's parallel paths the same way on any machine. They must sleep
    # when idle, as the other cores run other jobs.
    "OMP_NUM_THREADS": "2",
    "OMP_WAIT_POLICY": "passive",
    # NumPy's BLAS would start threads on import, which rules out forking fresh workers.
    "OPENBLAS_NUM_THREADS": "1",
    # JAX would take three quarters of a GPU, which other jobs and the reference share.
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}
_OF_AN_INSTALLATION = ("PYTHONHOME", "PYTHONEXECUTABLE", "VIRTUAL_ENV", "CONDA_PREFIX")


def worker_environment(python: str) -> dict[str, str]:
    """Another interpreter keeps the user's variables, but none that leads to our packages."""
    variables = _DEFAULTS | os.environ
    if python == sys.executable:
        return variables
    for name in _OF_AN_INSTALLATION:
        variables.pop(name, None)
    entries = variables.pop("PYTHONPATH", "").split(os.pathsep)
    if kept := [
        entry for entry in entries if entry and Path(entry).resolve() not in _our_folders()
    ]:
        variables["PYTHONPATH"] = os.pathsep.join(kept)
    # As activating its environment would: frameworks start `python` and compilers by name.
    programs = os.path.dirname(os.path.abspath(shutil.which(python) or python))
    variables["PATH"] = os.pathsep.join([programs, variables.get("PATH", os.defpath)])
    return variables


def _our_folders() -> set[Path]:
    specs = filter(None, map(find_spec, ("numpy", "scipy", "numba")))
    installed = [Path(spec.origin).parents[1] for spec in specs if spec.origin]
    return {Path(folder).resolve() for folder in (*site.getsitepackages(), *installed)}
