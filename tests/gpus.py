"""A GPU for tests: the real one if there is any, and else the emulation beside this file."""

import os
import subprocess
import sys
from functools import cache

import pytest
from helpers import TESTS

EMULATION = TESTS / "emulated_gpu"


@cache
def has_real_gpu():
    command = [sys.executable, "-c", "import cupy; cupy.zeros(1).get()"]
    return subprocess.run(command, capture_output=True).returncode == 0


needs_real_gpu = pytest.mark.skipif(not has_real_gpu(), reason="CuPy finds no NVIDIA GPU")
needs_no_gpu = pytest.mark.skipif(has_real_gpu(), reason="it is about a machine without a GPU")
needs_cuda_compiler = pytest.mark.skipif(
    sys.platform != "linux", reason="the CUDA compiler is installed on Linux only"
)


def gpu_environment():
    folders = [TESTS] if has_real_gpu() else [TESTS, EMULATION]
    inherited = filter(None, [os.environ.get("PYTHONPATH")])
    return {"PYTHONPATH": os.pathsep.join([*map(str, folders), *inherited])}


@pytest.fixture
def cupy(monkeypatch):
    if not has_real_gpu():
        monkeypatch.syspath_prepend(EMULATION)
    import cupy

    cupy.cuda.Device(0).use()
    return cupy
