"""Stands in for CuPy where there is no GPU, with this folder's parent on the path.

Its arrays are NumPy's behind a wall with CuPy's rules: they never mix with the host's, never turn
into them unasked, and reduce to 0-d arrays. `launches.py` runs the CUDA compiler's own output.
"""

import os
import types

import numpy as np

__version__ = "14.emulated"
crossed = {"to the host": 0, "to the device": 0}
"""Bytes."""
poisoned = []
"""Holds an error once a kernel has failed an assertion, which every later call then raises."""


def _inner(value):
    if isinstance(value, (list, tuple)):
        return type(value)(map(_inner, value))
    if isinstance(value, np.ndarray) and value.ndim:
        raise TypeError("Unsupported type <class 'numpy.ndarray'>")
    return value.memory if isinstance(value, ndarray) else value


def _outer(value):
    if isinstance(value, (list, tuple)):
        return type(value)(map(_outer, value))
    return ndarray(np.asarray(value)) if isinstance(value, (np.ndarray, np.generic)) else value


def on_device(function):
    return lambda *arguments, **keywords: _called(function, arguments, keywords)


def _called(function, arguments, keywords):
    synchronize()
    result = function(*_inner(arguments), **{k: _inner(x) for k, x in keywords.items()})
    return _outer(result)


def synchronize(*_):
    if poisoned:
        raise RuntimeError(poisoned[0])


class ndarray(np.lib.mixins.NDArrayOperatorsMixin):
    device = types.SimpleNamespace(id=0)

    def __init__(self, memory):
        self.memory = memory

    def __array__(self, *_, **__):
        raise TypeError("Implicit conversion to a NumPy array is not allowed.")

    def __array_ufunc__(self, ufunc, method, *inputs, **keywords):
        return _called(getattr(ufunc, method), inputs, keywords)

    def __array_function__(self, function, _, arguments, keywords):
        return _called(function, arguments, keywords)

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        value = getattr(self.memory, name)
        return on_device(value) if isinstance(value, types.BuiltinMethodType) else _outer(value)

    def __getitem__(self, key):
        return _called(self.memory.__getitem__, (key,), {})

    def __setitem__(self, key, value):
        _called(self.memory.__setitem__, (key, value), {})

    def __len__(self):
        return len(self.memory)

    def __bool__(self):
        return bool(self.memory)

    def __int__(self):
        return int(self.memory)

    def __float__(self):
        return float(self.memory)

    @property
    def data(self):
        return types.SimpleNamespace(ptr=self.memory.ctypes.data)

    @property
    def __cuda_array_interface__(self):
        return self.memory.__array_interface__ | {"stream": None}

    def __dlpack__(self, **keywords):
        return self.memory.__dlpack__(**keywords)

    def __dlpack_device__(self):
        return self.memory.__dlpack_device__()

    def ravel(self):
        return self.reshape(-1)

    def get(self):
        synchronize()
        crossed["to the host"] += self.memory.nbytes
        return self.memory.copy()


def asarray(values, dtype=None):
    synchronize()
    if isinstance(values, ndarray):
        return values
    uploaded = np.array(values, dtype)
    crossed["to the device"] += uploaded.nbytes
    if isinstance(values, np.ndarray):
        uploaded = uploaded.view(Upload)
    return ndarray(np.asarray(uploaded))


class Upload(np.ndarray):
    """Marks a copy of a host array. What a kernel writes there would never reach the original."""


array = asarray


def empty(shape, dtype=float):
    """Fresh memory holds anything."""
    memory = np.empty(shape, dtype)
    memory.reshape(-1).view(np.uint8)[...] = 0xA5
    return ndarray(memory)


def from_dlpack(tensor):
    return ndarray(np.from_dlpack(tensor))


class _Device:
    def __init__(self, index=0):
        self.id, self.mem_info = index, (2**30, 2**30)

    def use(self):
        if self.id or os.environ.get("CUDA_VISIBLE_DEVICES") == "":
            raise RuntimeError("cudaErrorNoDevice: no CUDA-capable device is detected")
        import launches

        launches.install()

    synchronize = synchronize


cuda = types.SimpleNamespace(
    Device=_Device,
    runtime=types.SimpleNamespace(
        deviceSynchronize=synchronize, getDeviceProperties=lambda _: {"name": b"emulated GPU"}
    ),
)
lib = types.SimpleNamespace(
    stride_tricks=types.SimpleNamespace(as_strided=on_device(np.lib.stride_tricks.as_strided))
)


def __getattr__(name):
    if name.startswith("__"):
        raise AttributeError(name)
    value = getattr(np, name)
    return on_device(value) if callable(value) and not isinstance(value, type) else value
