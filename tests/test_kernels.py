"""The CPU's kernels: their cache is used and never stale, and large launches lose nothing."""

import shutil
import subprocess
import sys

import opparity.harness.bounds  # noqa: F401  (declares every kernel)
from helpers import ROOT
from opparity.reference_impls.kernels.launch import KERNELS

COUNT_COMPILATIONS = """
import opparity.harness.bounds
from opparity.reference_impls.kernels.launch import KERNELS
from opparity.reference_impls.kernels.cpu import compiled
print(sum(len(compiled(k, e).stats.cache_misses) for k in KERNELS for e in k.elements))
"""
ADD = """
import numpy as np
from copied.protocol.dtypes import float64
from copied.reference_impls.kernels.launch import KERNELS
from copied.reference_impls.primitives import arithmetic
from copied.reference_impls.readings import STRICT
y, bound, one, exact = np.empty(1), np.empty(1), np.ones(1), np.empty(0)
add = next(kernel for kernel in KERNELS if kernel.name == "arithmetic_add")
add(1, y, bound, one, exact, one, exact, STRICT.rounding(float64, False))
print(bound[0])
"""


def python(code, cwd=None):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=True).stdout


def test_kernel_names_are_distinct():
    assert len({kernel.name for kernel in KERNELS}) == len(KERNELS) > 20


def test_a_second_process_compiles_nothing():
    python(COUNT_COMPILATIONS)
    assert python(COUNT_COMPILATIONS).strip() == "0"


def test_editing_a_callee_in_another_file_recompiles(tmp_path):
    for folder in ("reference_impls", "protocol"):
        shutil.copytree(
            ROOT / folder, tmp_path / "copied" / folder, ignore=lambda *_: ["__pycache__"]
        )
    before = float(python(ADD, tmp_path))
    callee = tmp_path / "copied/reference_impls/kernels/errors.py"
    callee.write_text(
        callee.read_text().replace("abs(value) * r[STEP]", "2 * abs(value) * r[STEP]")
    )
    assert float(python(ADD, tmp_path)) == 2 * before
