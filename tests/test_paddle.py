"""PaddlePaddle 3.3.1 itself. Its known divergences must be found at default settings."""

import pytest
from helpers import assert_script_shows, findings_of, opparity, the

CTC = "nn.functional.ctc_loss"


@pytest.fixture(scope="module")
def eager(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paddle")
    ops = f"clamp,clamp_min,cdist,digamma,{CTC},state_dict"
    return findings_of("paddle", "--ops", ops, "--dtypes", "float32", cwd=folder), folder


def test_the_adapter_is_sound(tmp_path):
    result = opparity("backends", "--check", "paddle", "--mode", "graph", cwd=tmp_path)
    assert result.returncode == 0 and "gap" not in result.stdout, result.stdout


@pytest.mark.parametrize(
    ("op", "kind", "words", "shown"),
    [
        ("clamp", "value", "clamp_(", "expected"),
        ("cdist", "shape", "", "wrong shapes"),
        ("digamma", "gradient", "negative", "expected"),
        (CTC, "raised", "int32", "does not match the type"),
        (CTC, "crash", "SIGFPE", "ended its process"),
        ("nn.Module.load_state_dict", "accepted", "shape", "gave a result"),
    ],
)
def test_a_divergence_is_found_and_its_script_shows_it(eager, op, kind, words, shown):
    findings, folder = eager
    assert_script_shows(the(findings, op, kind, words), shown, folder, imported="paddle")


def test_what_paddle_lacks_is_a_gap(eager):
    findings, _ = eager
    assert the(findings, "clamp_min", "missing")
    assert the(findings, "digamma", "missing", "'out'")
    assert the(findings, "cdist", "signature", "'x1'")


def test_a_static_graph_with_an_unknown_dimension(tmp_path):
    selection = "--ops", "cdist", "--dtypes", "float32"
    findings = findings_of("paddle", *selection, "--mode", "graph", cwd=tmp_path)
    finding = the(findings, "cdist", "raised", "with unknown dimensions")
    assert_script_shows(finding, "same last dimension", tmp_path)
