"""Mistakes in `state_dict` and `load_state_dict`, planted into PyTorch's own Module."""

import pytest
from helpers import findings_of, run_script, statuses, the

OP = "nn.Module.load_state_dict"
MODULE = """
import os, re
import torch

Module = torch.nn.Module
load, save = Module.load_state_dict, Module.state_dict

def never_strict(self, state, strict=True):
    return load(self, state, False)

def skips_wrong_shapes(self, state, strict=True):
    own = save(self)
    fits = lambda k, v: k not in own or getattr(v, "shape", own[k].shape) == own[k].shape
    return load(self, {k: v if fits(k, v) else own[k] for k, v in state.items()}, strict)

def names_no_key(self, state, strict=True):
    try:
        return load(self, state, strict)
    except RuntimeError:
        raise RuntimeError("the state does not fit") from None

def names_no_sort(self, state, strict=True):
    try:
        return load(self, state, strict)
    except RuntimeError as error:
        raise RuntimeError(re.sub("(?i)dtensor|distributed|local|global", "", str(error))) from None

def swaps_the_report(self, state, strict=True):
    report = load(self, state, strict)
    return type(report)(*reversed(report))

def loads_no_buffers(self, state, strict=True):
    buffers = dict(self.named_buffers())
    return load(self, {k: buffers.get(k, v) for k, v in state.items()}, strict)

def borrows_the_tensors(self, state, strict=True):
    return load(self, state, strict, assign=True)

if name := os.environ["PLANT"]:
    Module.load_state_dict = globals()[name]

def __getattr__(name):
    return getattr(torch, name)
"""


def run(folder, plant, dtype):
    (folder / "mine.py").write_text(MODULE)
    selection = "--ops", "state_dict", "--dtypes", dtype
    return findings_of("like-torch:mine", *selection, cwd=folder, PLANT=plant)


def test_pytorch_passes_with_its_distributed_tensors(tmp_path):
    assert run(tmp_path, "", "float32") == []
    assert statuses(tmp_path) == {(OP, "float32"): "pass"}


@pytest.mark.parametrize(
    ("plant", "kind", "words"),
    [
        ("never_strict", "accepted", "a key is missing"),
        ("skips_wrong_shapes", "accepted", "a shape is wrong"),
        ("names_no_key", "message", "does not name the cause"),
        ("swaps_the_report", "raised", "wrong keys are reported"),
        ("loads_no_buffers", "value", ""),
        ("borrows_the_tensors", "alias", "shares memory"),
    ],
)
def test_a_mistake_is_found(tmp_path, plant, kind, words):
    finding = the(run(tmp_path, plant, "float64"), OP, kind, words)
    codes = [run_script(finding, tmp_path, PLANT=name).returncode for name in (plant, "")]
    assert codes == [1, 0]


def test_a_refusal_must_name_the_mismatch_of_local_and_distributed(tmp_path):
    findings = run(tmp_path, "names_no_sort", "float32")
    assert the(findings, OP, "message", "a local tensor is loaded into a distributed one")
    assert the(findings, OP, "message", "a distributed tensor is loaded into a local one")
