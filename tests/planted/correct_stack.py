"""Stacking by writing into a new tensor, and the atleast ops by indexing."""

import torch

from .plant import correct
from .support import replaces

# The index that adds the missing dims, for each rank that lacks some.
TO_1D = {0: (None,)}
TO_2D = {0: (None, None), 1: (None, ...)}
TO_3D = {0: (None, None, None), 1: (None, ..., None), 2: (..., None)}
TO_COLUMN = {0: (None, None), 1: (..., None)}


def lifted(tensor, indices):
    return tensor[indices[tensor.ndim]] if tensor.ndim in indices else tensor


def written(real, tensors, indices, dim):
    like = real(tensors)
    parts = [lifted(tensor, indices) for tensor in tensors]
    if any(part.ndim != like.ndim for part in parts):
        return None  # cat skips an empty vector, whatever the rank of the others
    result, start = torch.empty(like.shape, dtype=like.dtype), 0
    for part in parts:
        result.narrow(dim, start, part.shape[dim]).copy_(part.to(like.dtype))
        start += part.shape[dim]
    return result


def all_lifted(real, tensors, indices):
    if torch.is_tensor(real(*tensors)):
        return lifted(tensors[0], indices)
    return tuple(lifted(t, indices) for t in (tensors[0] if len(tensors) == 1 else tensors))


@correct("column_stack")
@replaces(torch.column_stack)
def column_stack_by_writing_slices(tensors):
    return written(torch.column_stack, tensors, TO_COLUMN, 1)


@correct("vstack")
@replaces(torch.vstack)
def vstack_by_writing_slices(tensors):
    return written(torch.vstack, tensors, TO_2D, 0)


@correct("hstack")
@replaces(torch.hstack)
def hstack_by_writing_slices(tensors):
    return written(torch.hstack, tensors, TO_1D, int(tensors[0].ndim > 1))


@correct("dstack")
@replaces(torch.dstack)
def dstack_by_writing_slices(tensors):
    return written(torch.dstack, tensors, TO_3D, 2)


@correct("atleast_1d")
def atleast_1d_by_indexing(*tensors):
    return all_lifted(torch.atleast_1d, tensors, TO_1D)


@correct("atleast_2d")
def atleast_2d_by_indexing(*tensors):
    return all_lifted(torch.atleast_2d, tensors, TO_2D)


@correct("atleast_3d")
def atleast_3d_by_indexing(*tensors):
    return all_lifted(torch.atleast_3d, tensors, TO_3D)
