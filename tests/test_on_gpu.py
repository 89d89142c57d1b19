"""What no emulation can show. These need a GPU, and PyTorch and JAX built for it."""

import shutil
import subprocess
import sys

import pytest
from gpus import gpu_environment, needs_real_gpu
from helpers import TESTS, findings_of, opparity, rows, the

pytestmark = needs_real_gpu


@pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="compute-sanitizer is absent")
def test_the_reference_is_clean_under_compute_sanitizer():
    tests = [sys.executable, "-m", "pytest", TESTS / "test_cuda_reference.py", "-k", "agree"]
    result = subprocess.run(["compute-sanitizer", "--error-exitcode", "9", *tests])
    assert result.returncode == 0


def test_a_cuda_kernel_that_is_wrong_only_past_2_to_the_31(tmp_path):
    options = ["--device", "cuda", "--ops", "clamp_min", "--dtypes", "int8", "--large"]
    findings = findings_of(
        "like-torch:wrapping_kernel", *options, cwd=tmp_path, **gpu_environment()
    )
    assert the(findings, "clamp_min", "value", "only with more than 2^31 elements")


def test_std_overflows_on_cuda(tmp_path):
    options = ["--device", "cuda", "--ops", "std", "--dtypes", "float32"]
    findings = findings_of("torch", *options, cwd=tmp_path, **gpu_environment())
    assert the(findings, "std", "range", "the result")


@pytest.mark.parametrize("backend", ["torch", "jax", "cupy"])
def test_every_float32_is_judged_in_the_backends_memory(backend, tmp_path):
    options = ["--device", "cuda", "--ops", "digamma", "--dtypes", "float32"]
    result = opparity("sweep", backend, *options, cwd=tmp_path, **gpu_environment())
    assert "judged on cuda:0, in the backend's memory" in result.stdout, result
    assert rows(tmp_path / "opparity-sweep/results.csv")[0]["cases"] == str(2**32)
