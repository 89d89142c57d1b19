"""What PyTorch's dialect calls. The worker runs these and scripts quote them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

torch: Any = None  # The dialect's imports bind it, perhaps to a module like torch.


def compiled(function: Callable[..., Any], shapes: list[Any]) -> Callable[..., Any]:
    graph = torch.compile(function, fullgraph=True, dynamic=False)

    def run(*inputs: Any) -> Any:
        for x, shape in zip(inputs, shapes, strict=True):
            if None in shape:
                torch._dynamo.maybe_mark_dynamic(x, [k for k, n in enumerate(shape) if n is None])
        return graph(*inputs)

    return run


def make_module(inputs: int, outputs: int, like: Any) -> Any:
    module = torch.nn.Sequential()
    module.add_module("linear", torch.nn.Linear(inputs, outputs))
    module.add_module("norm", torch.nn.BatchNorm1d(outputs))
    return module.to(like.device, like.dtype)


def one_rank(like: Any) -> Any:
    """A mesh of this process alone, whose only socket is on loopback."""
    import os
    from importlib import import_module

    import_module("torch.distributed.tensor")
    if not torch.distributed.is_initialized():
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        store = torch.distributed.HashStore()
        torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
    return torch.distributed.DeviceMesh(like.device.type, [0])


def distributed_tensor(tensor: Any) -> Any:
    mesh = one_rank(tensor)
    return torch.distributed.tensor.DTensor.from_local(tensor, mesh)


def distributed_module(module: Any, like: Any) -> Any:
    mesh = one_rank(like)
    return torch.distributed.tensor.distribute_module(module, mesh)
