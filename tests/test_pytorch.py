"""What opparity finds in PyTorch 2.13 unaided."""

import pytest
from helpers import opparity, rows
from opparity.protocol.dtypes import DTYPES
from pytorch_faults import errors_by_fault

COSINE, POOL = "nn.functional.cosine_similarity", "nn.functional.adaptive_avg_pool3d"


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("torch")
    ops = f"{COSINE},clamp,digamma,cdist,cosh,sinc,div,{POOL}"
    selection = "--ops", ops, "--dtypes", "uint8,int32,bfloat16,float32,float64"
    assert opparity("run", "torch", *selection, cwd=folder).returncode == 1
    return rows(folder / "opparity-run/findings.csv")


@pytest.mark.parametrize(
    "dtypes",
    [{"float32"}, pytest.param(set(DTYPES) - {"float32"}, marks=pytest.mark.slow)],
    ids=["float32", "others"],
)
def test_every_failed_check_has_the_trigger_of_a_fault_shown_here(dtypes):
    counts = errors_by_fault(1, dtypes)  # test_pytorch_known.py runs other seeds.
    assert counts and [name for name in counts if name.startswith("NEW")] == []


@pytest.mark.parametrize(
    ("op", "dtype", "kind", "said"),
    [
        (COSINE, "float32", "range", "the result"),
        ("clamp", "uint8", "value", "the result"),
        ("clamp", "float32", "raised", "backward"),
        ("digamma", "float32", "precision", "gradient"),
        ("cdist", "float32", "precision", "the result"),
        ("div", "int32", "crash", "SIGFPE"),
        (POOL, "bfloat16", "value", "the result"),
        ("cosh", "float32", "value", "not finite"),
        ("sinc", "float64", "gradient", "second derivative is not finite"),
    ],
)
def test_a_known_divergence_is_found_unaided(findings, op, dtype, kind, said):
    assert any(
        (f["op"], f["dtype"], f["kind"]) == (op, dtype, kind) and said in f["message"]
        for f in findings
    )
