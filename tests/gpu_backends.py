"""PyTorch's CPU kernels as a CUDA backend that shares tensors with the emulated GPU."""

import os

import cupy
from opparity.candidate_backends.torch_like import TorchLike

BUG = os.environ.get("BUG", "")


class OnEmulatedGpu(TorchLike):
    module = os.environ.get("MODULE", "torch")

    def __init__(self, device, mode):
        super().__init__("cpu", mode)
        self.device, self.shares_dlpack = "cuda:0", "no dlpack" not in BUG
        wait = "__import__('cupy').synchronize()"
        self.dialect = self.dialect._replace(
            device="str({tensor}.device).replace('cpu', 'cuda:0')", wait=wait
        )

    def from_numpy(self, bits, dtype):
        cupy.synchronize()
        return super().from_numpy(bits, dtype)

    def to_numpy(self, tensor):
        assert tensor.numel() < 1000 or "stays" not in BUG, "a large tensor has crossed the host"
        return super().to_numpy(tensor)
