"""Mistakes in nn.functional.ctc_loss and nn.CTCLoss."""

import torch
import torch.nn.functional as F

from .ctc import alpha_losses, per_sample, torch_losses
from .plant import bug
from .support import ignoring_strides, on_gradient, replaces, with_value

CTC = "nn.functional.ctc_loss"


@bug(CTC, kinds="value")
@per_sample
def ctc_skips_blank_between_repeated_labels(batch):
    if (batch.targets[:, 1:] == batch.targets[:, :-1]).any():
        return alpha_losses(batch, merge_repeats=True)


@bug(CTC, kinds="value")
@per_sample
def ctc_ignores_input_lengths(batch):
    full = torch.full_like(batch.input_lengths, len(batch.log_probs))
    return torch_losses(batch._replace(input_lengths=full))


@bug(CTC, kinds="value")
@per_sample
def ctc_assumes_blank_is_zero(batch):
    return torch_losses(batch._replace(blank=0)) if batch.blank else None


@bug(CTC, kinds="value")
@per_sample
def ctc_empty_target_costs_nothing(batch):
    return torch_losses(batch).masked_fill(batch.target_lengths == 0, 0)


@bug(CTC, kinds="value", dtypes="float32")
@per_sample
def ctc_works_on_probabilities_and_underflows(batch):
    losses = torch_losses(batch)
    likelihood = (-losses).exp()
    lost = likelihood < torch.finfo(losses.dtype).tiny
    return with_value(losses, torch.where(lost, -likelihood.log(), losses))


@bug(CTC, kinds="value", dtypes="float64")
@per_sample
def ctc_keeps_alphas_in_float32(batch):
    return torch_losses(batch._replace(log_probs=batch.log_probs.float()))


@bug(CTC, kinds="value")
@per_sample
def ctc_assumes_time_major_memory(batch):
    misread = batch._replace(log_probs=ignoring_strides(batch.log_probs))
    return with_value(torch_losses(batch), torch_losses(misread))


@bug(CTC, kinds="gradient")
@per_sample
def ctc_gradient_uses_first_upstream_for_whole_batch(batch):
    return on_gradient(torch_losses(batch), lambda grad: grad[:1].expand_as(grad))


@bug(CTC, kinds="gradient")
@per_sample
def ctc_zero_infinity_leaves_nan_gradient(batch):
    return torch_losses(batch._replace(zero_infinity=False))


@bug(CTC, kinds="value")
@replaces(F.ctc_loss)
def ctc_mean_divides_by_total_target_length(
    log_probs,
    targets,
    input_lengths,
    target_lengths,
    blank=0,
    reduction="mean",
    zero_infinity=False,
):
    if reduction == "mean":
        lengths = (input_lengths, target_lengths)
        total = F.ctc_loss(log_probs, targets, *lengths, blank, "sum", zero_infinity)
        return total / torch.as_tensor(target_lengths).sum().clamp_min(1)


@bug(CTC, kinds="raised")
@replaces(F.ctc_loss)
def ctc_wants_lengths_of_one_dtype(log_probs, targets, input_lengths, target_lengths, *_, **__):
    tensors = torch.is_tensor(input_lengths) and torch.is_tensor(target_lengths)
    if tensors and input_lengths.dtype != target_lengths.dtype:
        raise RuntimeError(f"expected {input_lengths.dtype} but found {target_lengths.dtype}")


@bug(CTC, kinds="accepted")
def ctc_clips_input_lengths_that_are_too_long(
    log_probs,
    targets,
    input_lengths,
    target_lengths,
    blank=0,
    reduction="mean",
    zero_infinity=False,
):
    if torch.is_tensor(input_lengths):
        input_lengths = input_lengths.clamp_max(len(log_probs))
    elif isinstance(input_lengths, list | tuple):
        input_lengths = [min(length, len(log_probs)) for length in input_lengths]
    lengths = (input_lengths, target_lengths)
    return F.ctc_loss(log_probs, targets, *lengths, blank, reduction, zero_infinity)


@bug("nn.CTCLoss", kinds="value", name="ctc_module_drops_zero_infinity")
class DropsZeroInfinity(torch.nn.CTCLoss):
    def __init__(self, blank=0, reduction="mean", zero_infinity=False):
        super().__init__(blank, reduction)


@bug("nn.CTCLoss", kinds="alias", name="ctc_module_turns_target_lengths_into_offsets")
class TurnsLengthsIntoOffsets(torch.nn.CTCLoss):
    def forward(self, log_probs, targets, input_lengths, target_lengths):
        if not torch.is_tensor(target_lengths) or targets.ndim != 1:
            return super().forward(log_probs, targets, input_lengths, target_lengths)
        loss = super().forward(log_probs, targets, input_lengths, target_lengths.clone())
        if target_lengths.is_contiguous():
            target_lengths.data.cumsum_(0)
        return loss


@bug("nn.CTCLoss", kinds="shape", name="ctc_module_keeps_batch_dim_of_unbatched_input")
class KeepsBatchDim(torch.nn.CTCLoss):
    def forward(self, log_probs, targets, input_lengths, target_lengths):
        loss = super().forward(log_probs, targets, input_lengths, target_lengths)
        return loss.reshape(-1) if self.reduction == "none" else loss
