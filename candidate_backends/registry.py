"""Finding a backend's adapter: a built-in one, a module like torch, a file or an entry point."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from typing import TYPE_CHECKING, Any, NamedTuple

from .errors import Unavailable, located
from .imports import imported, with_folders

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from ..protocol.dialect import Mode
    from .adapter import Adapter

LIKE_TORCH = "like-torch:"
ENTRY_POINTS = "opparity.backends"


class Builtin(NamedTuple):
    description: str
    requires: str
    """The module whose presence makes it usable."""
    install: str
    adapter: str
    device: str = "cpu"
    """The default."""


BUILTINS = {
    "torch": Builtin("PyTorch", "torch", "pip install torch", "torch_like.TorchLike"),
    "numpy": Builtin("NumPy with SciPy", "scipy", "pip install scipy", "numpy_scipy.NumpyScipy"),
    "paddle": Builtin(
        "PaddlePaddle", "paddle", "pip install paddlepaddle setuptools", "paddlepaddle.Paddle"
    ),
    "oneflow": Builtin("OneFlow", "oneflow", "pip install oneflow 'numpy<2'", "one_flow.OneFlow"),
    "jax": Builtin("JAX", "jax", "pip install jax", "jax_numpy.Jax"),
    "cupy": Builtin("CuPy", "cupy", "pip install cupy-cuda13x", "cu_py.CuPy", "cuda"),
}


def is_file(backend: str) -> bool:
    return backend.endswith(".py") and not backend.startswith(LIKE_TORCH)


def plug_ins() -> dict[str, EntryPoint]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=ENTRY_POINTS)}


def load_adapter(
    backend: str, device: str, mode: Mode, imports: Sequence[str], folders: Sequence[str] = ()
) -> Adapter:
    """The framework is imported first, as a plug-in's library may need its symbols."""
    sys.path += folders
    kind = _adapter_class(backend)
    for name in imports:
        imported(name)
    adapter = kind(device, mode)
    if absent := [name for name in ("root", "dialect", "device") if not hasattr(adapter, name)]:
        advice = " Its __init__ must call super().__init__." * ("device" in absent)
        raise Unavailable(f"{kind.__name__} has no {' and no '.join(absent)}.{advice}")
    statements = [adapter.dialect.imports, *(f"import {name}" for name in imports)]
    adapter.dialect = adapter.dialect._replace(imports=with_folders("\n".join(statements)))
    return adapter


def _adapter_class(backend: str) -> type[Adapter]:
    if builtin := BUILTINS.get(backend):
        imported(builtin.requires, f"Install it with: {builtin.install}")
        module, _, name = builtin.adapter.partition(".")
        return getattr(import_module(f".{module}", __package__), name)
    if backend.startswith(LIKE_TORCH):
        from .torch_like import TorchLike

        imported(name := backend.removeprefix(LIKE_TORCH))
        return type("LikeTorch", (TorchLike,), {"module": name})
    if not is_file(backend) and backend not in plug_ins():
        raise Unavailable(
            f"{sys.executable} has no backend {backend!r}. "
            "Install its plug-in there, or give the path of its adapter's file."
        )
    try:
        loaded = _run_file(backend) if is_file(backend) else plug_ins()[backend].load()
    except Exception as error:
        raise Unavailable(f"loading {backend} failed: {located(error)}") from error
    return _only_adapter(backend, loaded)


def _run_file(path: str) -> Any:
    sys.path.append(os.path.dirname(os.path.abspath(path)))
    spec = spec_from_file_location("opparity_adapter", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _only_adapter(backend: str, loaded: Any) -> type[Adapter]:
    from .adapter import Adapter

    own = [loaded]
    if inspect.ismodule(loaded):
        own = [x for x in vars(loaded).values() if getattr(x, "__module__", "") == loaded.__name__]
    found = {x for x in own if inspect.isclass(x) and issubclass(x, Adapter)}
    found -= {base for kind in found for base in kind.__mro__[1:]}
    if len(found) != 1:
        raise Unavailable(f"{backend} must define one subclass of Adapter, and has {len(found)}")
    [kind] = found
    if inspect.isabstract(kind):
        raise Unavailable(f"{kind.__name__} lacks {', '.join(sorted(kind.__abstractmethods__))}")
    return kind
