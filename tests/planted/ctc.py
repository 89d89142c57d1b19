"""Reduces every spelling of a CTC call to a kernel over a padded batch; and the recursion."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F

from .support import replaces


class Batch(NamedTuple):
    log_probs: torch.Tensor  # time, sample, class
    targets: torch.Tensor  # sample, label; padded with the blank
    input_lengths: torch.Tensor
    target_lengths: torch.Tensor
    blank: int
    zero_infinity: bool


def per_sample(kernel):
    """Make `kernel(batch)`, which gives each sample's loss or None, into `ctc_loss`."""

    def op(
        log_probs,
        targets,
        input_lengths,
        target_lengths,
        blank=0,
        reduction="mean",
        zero_infinity=False,
    ):
        steps = torch.as_tensor(input_lengths).reshape(-1).long()
        sizes = torch.as_tensor(target_lengths).reshape(-1).long()
        used = torch.arange(max(1, int(sizes.max()))) < sizes[:, None]
        padded = torch.full(used.shape, blank)
        if targets.ndim == 1:
            padded[used] = targets[: sizes.sum()].long()
        else:
            padded[used] = targets[torch.arange(targets.shape[1]) < sizes[:, None]].long()
        batched = log_probs if log_probs.ndim == 3 else log_probs[:, None]
        losses = kernel(Batch(batched, padded, steps, sizes, blank, zero_infinity))
        if losses is None:
            return None
        if zero_infinity:
            losses = losses.masked_fill(losses == math.inf, 0)
        if reduction == "none":
            return losses.reshape(log_probs.shape[1:-1])
        return losses.sum() if reduction == "sum" else (losses / sizes.clamp_min(1)).mean()

    op.__name__ = kernel.__name__
    return replaces(F.ctc_loss)(op)


def torch_losses(batch):
    return F.ctc_loss(*batch[:5], "none", batch.zero_infinity)


def log_sum(terms):
    """logsumexp over dim 0 whose gradient is 0, not NaN, where every term is -inf."""
    unreachable = (terms == -math.inf).all(0)
    return terms.masked_fill(unreachable, 0).logsumexp(0).masked_fill(unreachable, -math.inf)


def alpha_losses(batch, merge_repeats=False):
    """Graves's forward recursion. `merge_repeats` plants the bug of skipping every blank."""
    count, width = batch.targets.shape
    states = torch.full((count, 2 * width + 1), batch.blank)
    states[:, 1::2] = batch.targets
    two_back = F.pad(states, (2, 0), value=batch.blank)[:, :-2]
    no_skip = states == (batch.blank if merge_repeats else two_back)
    emissions = batch.log_probs.gather(2, states.expand(len(batch.log_probs), -1, -1))
    running = torch.arange(len(emissions))[:, None, None] < batch.input_lengths[:, None]

    # Before the first frame every path waits in the first blank.
    alpha = torch.full(states.shape, -math.inf, dtype=emissions.dtype)
    alpha[:, 0] = 0
    for emission, live in zip(emissions.unbind(), running, strict=True):
        behind = F.pad(alpha, (2, 0), value=-math.inf)
        moves = torch.stack(
            [alpha, behind[:, 1:-1], behind[:, :-2].masked_fill(no_skip, -math.inf)]
        )
        alpha = torch.where(live, log_sum(moves) + emission, alpha)

    ends = 2 * batch.target_lengths[:, None] + torch.arange(2)
    return -log_sum(F.pad(alpha, (1, 0), value=-math.inf).gather(1, ends).T)
