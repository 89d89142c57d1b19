"""A sweep's work inside a worker whose tensors are on a GPU, where they then stay."""

from __future__ import annotations

from typing import Any

from ...candidate_backends.bulk import BulkPerformer
from ...candidate_backends.driver import Driver
from ...candidate_backends.graphs import Functions
from ...protocol.arrays import Array
from ...reference_impls.kernels.devices import library, on
from ...reference_impls.profile import Profile
from .inputs import Inputs
from .measures import Measures
from .measuring import Measuring

NEEDS = ("cupy", "numba_cuda_mlir", __name__)
_BYTES_FOR_AN_INPUT = 400
"""With all that the reference holds when every input of a run fails."""
_LONGEST_RUN = 2**27


def run_size(free_bytes: int) -> int:
    """A power of two, so that runs and bins never overlap in part."""
    return min(_LONGEST_RUN, 2 ** max(18, (free_bytes // _BYTES_FOR_AN_INPUT).bit_length() - 1))


def size_that_fits(device: str, *_: object) -> int:
    with on(device):
        return run_size(library().cuda.Device().mem_info[0])


def measured(
    inputs: Inputs,
    start: int,
    size: int,
    profile: Profile,
    device: str,
    driver: Driver,
    functions: Functions,
) -> tuple[Measures, bool]:
    """With whether the worker must now be replaced."""
    with on(device):
        call = inputs.run(start, size)
        # The backend gets copies, as the reference must not read what an op may have overwritten.
        outcome = _Copying(driver, functions, on_gpu=True).perform(call)
        is_spoiled = outcome.is_fatal or bool(outcome.raised and outcome.raised.spoils_worker)
        return Measuring(inputs, start, call, profile).measures(outcome), is_spoiled


class _Copying(BulkPerformer):
    def bits_of(self, array: Array) -> Any:
        return super().bits_of(array).copy()
