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


def pulled_back(outputs: Any, inputs: list[Any], upstream: list[Any]) -> list[Any]:
    live = [k for k, y in enumerate(outputs) if y is not None and y.requires_grad]
    if not live:
        return [None] * len(inputs)
    outputs, upstream = [outputs[k] for k in live], [upstream[k] for k in live]
    return torch.autograd.grad(outputs, inputs, upstream, create_graph=True, allow_unused=True)


def second_gradients(
    function: Callable[..., Any], inputs: list[Any], upstream: list[Any], directions: list[Any]
) -> list[Any]:
    upstream = [g.detach().requires_grad_() for g in upstream]
    gradients = pulled_back(function(*inputs), inputs, upstream)
    return pulled_back(gradients, inputs + upstream, directions)


def tangents(function: Callable[..., Any], inputs: list[Any], directions: list[Any]) -> list[Any]:
    forward = torch.autograd.forward_ad
    with forward.dual_level():
        # A tangent takes on its tensor's layout, in which no two elements may be one.
        inputs = [x.detach().clone() if 0 in x.stride() else x.detach() for x in inputs]
        outputs = function(*map(forward.make_dual, inputs, directions))
        found = [forward.unpack_dual(y).tangent for y in outputs]
        return [t if t is None else t.clone() for t in found]


def with_state(module: Any, **tensors: Any) -> Any:
    """Plain tensors take the places of its parameters and buffers, so gradients reach them."""
    for name, tensor in tensors.items():
        delattr(module, name)
        setattr(module, name, tensor)
    return module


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
