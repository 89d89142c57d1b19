"""Loading a module's state and saving it again."""

from __future__ import annotations

from collections.abc import Sequence

from ...protocol.calls import MODULE_STATE
from ..primitives.casts import cast
from ..rules import Cause, Unspecified, require
from ..tensor import Tensor
from .registry import reference

# Each key, and a pattern for it that also fits frameworks with other names for a norm's buffers.
KEYS = {
    "linear.weight": r"linear\.weight",
    "linear.bias": r"linear\.bias",
    "norm.weight": r"norm\.weight",
    "norm.bias": r"norm\.bias",
    "norm.running_mean": r"norm\.\w*mean",
    "norm.running_var": r"norm\.\w*var",
}
_SORTS = r"global|local|distributed|DTensor"


@reference(MODULE_STATE)
def reloaded(
    input: Tensor,
    state: Sequence[Tensor],
    missing: str | None = None,
    unexpected: str | None = None,
    replaced: str | None = None,
    by: object = None,
    strict: bool = True,
    distributed: bool = False,
    other_sort: str | None = None,
) -> list[Tensor]:
    """`state` comes back from a linear layer and a batch norm, in the dtype of their `input`.

    The loaded dict lacks the key `missing`, has the extra key `unexpected`, and holds `by` under
    `replaced`. Its tensors are `distributed` if the module is, but for the one under `other_sort`.
    """
    shapes = [x.shape for x in state]
    fits = len(shapes) == len(KEYS) and len(shapes[0]) == input.ndim == 2 and all(shapes[0])
    if not fits or shapes[0][1] != input.shape[1] or set(shapes[1:]) != {shapes[0][:1]}:
        raise Unspecified("the state is not that of the module")
    if missing:
        require(not strict, Cause("a key is missing", KEYS[missing]))
    if unexpected:
        require(not strict, Cause("a key is unexpected", unexpected.replace(".", r"\.")))
    if other_sort:
        sorts = "a local tensor is loaded into a distributed one"
        sorts = sorts if distributed else "a distributed tensor is loaded into a local one"
        require(False, Cause(sorts, rf"(?s)^(?=.*{KEYS[other_sort]}).*({_SORTS})"))
    if replaced:
        require(isinstance(by, Tensor), Cause("a value is not a tensor", KEYS[replaced]))
        shape = shapes[list(KEYS).index(replaced)]
        require(getattr(by, "shape", None) == shape, Cause("a shape is wrong", KEYS[replaced]))
        raise Unspecified("only a wrong value takes the place of a right one")
    return [cast(x, input.dtype) for x in state]
