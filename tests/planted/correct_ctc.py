"""CTC by its own recursion, run in either direction, and in a wider type.

Autograd gives the true gradient, which equals torch's once both pass through `log_softmax`.
"""

import torch

from .ctc import alpha_losses, per_sample, torch_losses
from .plant import correct

CTC = "nn.functional.ctc_loss"


def has_gradient(batch):
    """Whether the input is finite, and each loss finite or zeroed. If not, torch's NaNs stay."""
    return batch.log_probs.isfinite().all() and torch_losses(batch).isfinite().all()


def reversed_prefixes(size, lengths):
    """For each sample, the order that reverses its first `length` places and keeps the rest."""
    places, lengths = torch.arange(size), lengths[:, None]
    return torch.where(places < lengths, lengths - 1 - places, places)


@correct(CTC)
@per_sample
def ctc_by_alpha_recursion(batch):
    return alpha_losses(batch) if has_gradient(batch) else None


@correct(CTC)
@per_sample
def ctc_by_beta_recursion(batch):
    # The backward recursion is the forward one on reversed frames and labels.
    if has_gradient(batch):
        frames = reversed_prefixes(len(batch.log_probs), batch.input_lengths)
        labels = reversed_prefixes(batch.targets.shape[1], batch.target_lengths)
        log_probs = batch.log_probs.take_along_dim(frames.T[..., None], 0)
        return alpha_losses(
            batch._replace(log_probs=log_probs, targets=batch.targets.gather(1, labels))
        )


@correct(CTC)
@per_sample
def ctc_in_float64(batch):
    return torch_losses(batch._replace(log_probs=batch.log_probs.double()))


@correct("nn.CTCLoss", name="ctc_module_by_alpha_recursion")
class ByAlphaRecursion(torch.nn.CTCLoss):
    def forward(self, log_probs, targets, input_lengths, target_lengths):
        options = (self.blank, self.reduction, self.zero_infinity)
        return ctc_by_alpha_recursion(log_probs, targets, input_lengths, target_lengths, *options)
