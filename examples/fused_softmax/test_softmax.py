"""Compiles softmax.c, and holds it to `torch.softmax`. It needs GCC 12+ or Clang 15+."""

import ctypes
import subprocess
from pathlib import Path

import opparity
import pytest
import torch

SUPPORTS = opparity.Supports(
    dtypes=[torch.float16],
    layouts=["contiguous"],
    ranks=[2],
    multiples=[8],
    fixed={"dim": -1},
    gradient_order=0,
    invalid_calls=False,
)


@pytest.fixture(scope="module")
def softmax(tmp_path_factory):
    source, library = Path(__file__).with_name("softmax.c"), tmp_path_factory.mktemp("c") / "lib.so"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", library, "-lm"], check=True)
    kernel = ctypes.CDLL(library).softmax_rows
    kernel.argtypes = [ctypes.c_void_p] * 2 + [ctypes.c_int64] * 2

    def softmax(x):
        y = torch.empty(x.shape, dtype=x.dtype)
        kernel(x.data_ptr(), y.data_ptr(), *x.shape)
        return y

    return softmax


def test_softmax(softmax):
    opparity.check(softmax, "softmax", supports=SUPPORTS)
