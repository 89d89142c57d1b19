"""OneFlow 0.9.0 itself, under Python 3.10 and NumPy 1. `make test-oneflow` runs these."""

import os

import pytest
from helpers import assert_script_shows, findings_of, opparity, statuses, the

PYTHON = os.environ.get("ONEFLOW_PYTHON")
STATE = "nn.Module.load_state_dict"
pytestmark = pytest.mark.skipif(not PYTHON, reason="`make test-oneflow` builds its environment")


@pytest.fixture(scope="module")
def eager(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oneflow")
    selection = "--ops", "clamp,digamma,cdist,dist,nn.CTCLoss,state_dict", "--dtypes", "float32"
    return findings_of("oneflow", "--python", PYTHON, *selection, cwd=folder), folder


def test_the_adapter_is_sound(tmp_path):
    for mode in ("eager", "graph"):
        check = "backends", "--check", "oneflow", "--python", PYTHON, "--mode", mode
        assert opparity(*check, cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    ("op", "kind", "words", "shown"),
    [
        ("nn.CTCLoss", "crash", "SIGABRT", "ended its process"),
        ("clamp", "missing", "'out'", "unexpected keyword"),
        ("clamp", "raised", "must be scalar", "must be scalar"),
        ("digamma", "missing", "has no attribute", "has no attribute"),
    ],
)
def test_a_divergence_is_found_and_its_script_shows_it(eager, op, kind, words, shown):
    findings, folder = eager
    assert_script_shows(the(findings, op, kind, words), shown, folder, PYTHON)


def test_absent_ops_are_gaps(eager):
    cells = statuses(eager[1])
    assert [cells[op, "float32"] for op in ("digamma", "cdist", "dist")] == ["gap"] * 3


def test_global_tensors_are_checked(eager):
    assert not [f for f in eager[0] if f["op"] == STATE and f["severity"] == "gap"]


def test_a_graph_checks_outputs_and_has_no_gradients(tmp_path):
    selection = "--ops", "vstack", "--dtypes", "float32", "--mode", "graph"
    findings = findings_of("oneflow", "--python", PYTHON, *selection, cwd=tmp_path)
    assert the(findings, "vstack", "missing", "no gradients")
    assert statuses(tmp_path)["vstack", "float32"] not in ("gap", "unchecked")


def test_a_graph_with_no_kernel_is_a_gap_and_does_not_spoil_the_next(tmp_path):
    selection = "--ops", "nn.ReflectionPad2d", "--dtypes", "int8", "--mode", "graph"
    findings = findings_of("oneflow", "--python", PYTHON, *selection, cwd=tmp_path)
    assert the(findings, "nn.ReflectionPad2d", "missing", "Cannot find the kernel")
    assert "state" not in {finding["kind"] for finding in findings}
