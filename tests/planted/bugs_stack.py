"""Mistakes in the stacking ops and atleast_1d, atleast_2d and atleast_3d."""

import torch

from .plant import ABSENT, bug
from .support import ignoring_offset, ignoring_strides, on_gradient, replaces, with_value


def each(real, change):
    """`real`, one of the atleast ops, with `change(input, result)` applied to each result."""

    def op(*tensors):
        results = real(*tensors)
        if torch.is_tensor(results):
            return change(tensors[0], results)
        inputs = tensors[0] if len(tensors) == 1 else tensors
        return tuple(map(change, inputs, results))

    return op


bug("dstack", kinds="missing", name="dstack_is_absent")(ABSENT)


@bug("column_stack", kinds="value")
@replaces(torch.column_stack)
def column_stack_reshapes_vectors_without_transposing(tensors):
    if all(tensor.ndim == 1 for tensor in tensors):
        return torch.cat(tensors).reshape(len(tensors[0]), len(tensors))


@bug("column_stack", kinds="raised")
@replaces(torch.column_stack)
def column_stack_takes_length_of_rank_0(tensors):
    for tensor in tensors:
        len(tensor)


@bug("column_stack", kinds="value")
@replaces(torch.column_stack)
def column_stack_copies_matrices_with_memcpy(tensors):
    misread = [ignoring_strides(tensor) if tensor.ndim > 1 else tensor for tensor in tensors]
    return with_value(torch.column_stack(tensors), torch.column_stack(misread))


@bug("vstack", kinds="dtype")
def vstack_takes_dtype_of_first_input(tensors, *, out=None):
    result = torch.vstack(tensors, out=out)
    return result.to(tensors[0].dtype) if out is None else result


@bug("vstack", kinds="alias")
@replaces(torch.vstack)
def vstack_of_one_tensor_is_a_view(tensors):
    return torch.atleast_2d(tensors[0]) if len(tensors) == 1 else None


@bug("vstack", kinds="gradient")
@replaces(torch.vstack)
def vstack_gradient_counts_a_repeated_tensor_once(tensors):
    firsts = {id(tensor): place for place, tensor in reversed(list(enumerate(tensors)))}
    return torch.vstack([t if firsts[id(t)] == i else t.detach() for i, t in enumerate(tensors)])


@bug("vstack", kinds="value", at="row_stack")
@replaces(torch.row_stack)
def row_stack_ignores_offset_after_first_input(tensors):
    misread = [tensors[0], *map(ignoring_offset, tensors[1:])]
    return with_value(torch.row_stack(tensors), torch.row_stack(misread))


@bug("hstack", kinds="shape,raised,value")
@replaces(torch.hstack)
def hstack_joins_along_last_dim(tensors):
    return torch.cat(tensors, -1) if tensors[0].ndim > 2 else None


@bug("hstack", kinds="device")
def hstack_never_allocates_an_empty_result(tensors, *, out=None):
    result = torch.hstack(tensors, out=out)
    return result.to("meta") if out is None and not result.numel() else result


@bug("hstack", kinds="alias,value")
def hstack_returns_new_tensor_and_leaves_out_alone(tensors, *, out=None):
    return torch.hstack(tensors, out=None if out is None else out.clone())


@bug("hstack", kinds="gradient", dtypes="complex64,complex128")
@replaces(torch.hstack)
def hstack_conjugates_its_gradient(tensors):
    return on_gradient(torch.hstack(tensors), torch.conj_physical)


@bug("dstack", kinds="accepted")
def dstack_crops_inputs_that_do_not_match(tensors, *, out=None):
    parts = torch.atleast_3d(list(tensors))
    if parts and all(part.ndim == 3 for part in parts):
        narrowest = [min(part.shape[dim] for part in parts) for dim in (0, 1)]
        parts = [part[: narrowest[0], : narrowest[1]] for part in parts]
    return torch.dstack(parts, out=out)


@bug("dstack", kinds="value", dtypes="float16,bfloat16,float32,float64")
@replaces(torch.dstack)
def dstack_adds_into_zeros_and_loses_negative_zero(tensors):
    result = torch.dstack(tensors)
    return result + 0.0 if result.is_floating_point() else None


@bug("dstack", kinds="message")
def dstack_hides_the_cause_of_a_refusal(tensors, *, out=None):
    try:
        return torch.dstack(tensors, out=out)
    except RuntimeError:
        raise AssertionError("check failed") from None


@bug("atleast_1d", kinds="alias")
def atleast_1d_copies_rank_0(*tensors):
    return each(torch.atleast_1d, lambda x, result: result if x.ndim else result.clone())(*tensors)


@bug("atleast_1d", kinds="device")
def atleast_1d_returns_its_shape_inference_result(*tensors):
    return each(torch.atleast_1d, lambda x, y: y if x.ndim else y.to("meta"))(*tensors)


@bug("atleast_2d", kinds="shape")
def atleast_2d_makes_a_column(*tensors):
    return each(torch.atleast_2d, lambda x, result: result.T if x.ndim == 1 else result)(*tensors)


@bug("atleast_2d", kinds="alias")
def atleast_2d_copies_strided_inputs(*tensors):
    return each(torch.atleast_2d, lambda x, result: result.contiguous())(*tensors)


@bug("atleast_3d", kinds="shape")
def atleast_3d_prepends_to_matrices(*tensors):
    return each(torch.atleast_3d, lambda x, result: x[None] if x.ndim == 2 else result)(*tensors)


@bug("atleast_3d", kinds="gradient")
def atleast_3d_detaches_vectors(*tensors):
    return each(torch.atleast_3d, lambda x, y: y.detach() if x.ndim == 1 else y)(*tensors)
