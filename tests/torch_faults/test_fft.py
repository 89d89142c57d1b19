import pytest
import torch

from torch_faults import fault

TRANSFORMS = " ".join(
    f"fft.{kind}fft{dims}" for kind in ("", "i", "r", "ir", "h", "ih") for dims in ("", "2", "n")
)


@fault(TRANSFORMS, "raised", when=r"Inconsistent configuration")
@pytest.mark.skipif(not torch.backends.mkl.is_available(), reason="it is MKL that refuses")
def test_an_empty_batch_is_passed_to_mkl():
    """A batch of no signals ends in an internal error of MKL, not in an empty result."""
    assert torch.fft.fft(torch.empty(0, 4, device="meta")).shape == (0, 4)
    with pytest.raises(RuntimeError, match="Inconsistent configuration"):
        torch.fft.fft(torch.empty(0, 4))


@fault("fft.ihfft2 fft.ihfftn", "value shape alias", when=r"\| out fft")
def test_ihfftn_along_one_dim_leaves_out_unwritten():
    """Along a single dim, it neither resizes `out` nor writes to it."""
    out = torch.zeros(3, dtype=torch.complex64)
    torch.fft.ihfftn(torch.ones(4), out=out)
    assert out[0] == 0 and torch.fft.ihfftn(torch.ones(4))[0] == 1
