"""Just enough of torch for atleast_1d, 2d and 3d, as it loads in a tenth of the time.

atleast_2d misbehaves in each of the ways that $MISBEHAVIOUR lists.
"""

import errno
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np

HOW = os.environ["MISBEHAVIOUR"].split(",")
MARKUP = '=1+1 </script><img src=x onerror="document.title=1"> """ \\ \x1b[31m {{ 7*7 }} \udcff'
MEGABYTE = 10**6

__version__ = os.environ.get("MOCK_VERSION", "1.0")
_NAMES = "bool uint8 int8 int16 int32 int64 float16 float32 float64 complex64 complex128"
globals().update({name: np.dtype(name) for name in _NAMES.split()})
_hoard = []


class Tensor(np.ndarray):
    device = "cpu"

    def as_strided(self, shape, strides, offset):
        size = self.itemsize
        return Tensor(shape, self.dtype, self, offset * size, [stride * size for stride in strides])

    def clone(self):
        return self.copy()

    def data_ptr(self):
        return self.__array_interface__["data"][0]

    def detach(self):
        return self.view()

    def requires_grad_(self):
        return self

    def numpy(self, force):
        return np.asarray(self)


def from_numpy(array):
    return array.view(Tensor)


def tensor(values, dtype, device):
    return from_numpy(np.array(values, dtype))


def _at_least(raise_rank, tensors):
    given = tensors[0] if len(tensors) == 1 else tensors
    if isinstance(given, (tuple, list)):
        return tuple(_at_least(raise_rank, [x]) for x in given)
    if not isinstance(given, Tensor):
        raise TypeError(f"expected a Tensor, but got {type(given).__name__}")
    return raise_rank(given)


def atleast_1d(*tensors):
    if "wrong 1d" in HOW:
        return _at_least(lambda x: np.atleast_1d(x).copy(), tensors)
    return _at_least(np.atleast_1d, tensors)


def atleast_2d(*tensors):
    return _at_least(_misbehave, tensors)


def atleast_3d(*tensors):
    return _at_least(np.atleast_3d, tensors)


def _misbehave(x):
    if "noisy" in HOW:
        print("x" * MEGABYTE, flush=True)
    if "leak" in HOW:
        _hoard.append(b"x" * 10 * MEGABYTE)
    if "helpers" in HOW and not _hoard:
        _hoard.append(_start_helpers())
    if "slow once" in HOW and not Path("slept").exists():
        time.sleep(2.3)
        Path("slept").touch()
    while "wait" in HOW and not Path("go").exists():
        Path("waiting").touch()
        time.sleep(0.02)
    return _fail(x) if x.size > 300 else np.atleast_2d(x)


def _fail(x):
    if "crash" in HOW:
        print("my last words", flush=True)
        os.abort()
    if "exit" in HOW:
        sys.exit(0)
    if "markup" in HOW:
        raise RuntimeError(MARKUP)
    if "long message" in HOW:
        raise RuntimeError("y" * 20 * MEGABYTE)
    if "full disk" in HOW:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), "kernel-cache")
    if "vast" in HOW:
        return np.broadcast_to(x.ravel()[:1], (10**5, 10**5), subok=True)
    while "hang" in HOW:
        if "noisy" in HOW:
            print("x" * MEGABYTE)
        else:
            time.sleep(0.01)
    if "swell" in HOW:
        _swell()
    return np.atleast_2d(x)


def _swell():
    """It does end, so that a broken guard fails a test and spares the machine."""
    for _ in range(300):
        _hoard.append(b"x" * 10 * MEGABYTE)
    os._exit(3)


def _start_helpers():
    """A plain child, and a daemon in a session of its own whose parent is gone."""
    subprocess.run("sleep 300 &", shell=True, start_new_session=True)
    return subprocess.Popen(["sleep", "300"])


if "absent" in HOW:
    del atleast_2d
if "dies on import" in HOW:
    os.abort()
if "threaded" in HOW:
    # With a second thread, a worker cannot be forked, and must be started anew.
    threading.Thread(target=time.sleep, args=(600,), daemon=True).start()
if "swell when idle" in HOW:
    threading.Timer(0.3, _swell).start()
