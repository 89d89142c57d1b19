"""Mistakes in `state_dict` and `load_state_dict`, planted into PyTorch's own Module."""

import sys

import pytest
import warm
from helpers import TESTS, TORCH, environment, findings_of, statuses, switched_backends
from opparity.harness.cell import check_cell
from opparity.harness.execution import Executor
from opparity.harness.scripts import script_for
from opparity.harness.settings import Settings

OP = "nn.Module.load_state_dict"
MODULE = """
import re
import torch
import torch._dynamo  # Or else each fork of the worker would.
from bug_switch import BUG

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

def planted(self, state, strict=True):
    return globals().get(str(BUG), load)(self, state, strict)

Module.load_state_dict = planted

def __getattr__(name):
    return getattr(torch, name)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("state")
    (folder / "mine.py").write_text(MODULE)
    return folder


@pytest.fixture(scope="module")
def scripts_of(folder):
    settings = Settings("like-torch:mine", folders=(str(folder), str(TESTS)))

    def scripts_of(plant, dtype, kind, words):
        """Of the findings of that kind whose call or message has these words."""
        backend = switched(plant, settings)
        if (plant, dtype) not in tallies:
            tallies[plant, dtype] = check_cell(OP, dtype, Executor(backend, 20.0), 0, None)
        return [
            script_for(draft, backend.describe(), settings, dtype)
            for draft in tallies[plant, dtype].drafts.values()
            if draft.finding.kind == kind
            and words in f"{draft.finding.call} {draft.finding.message}"
        ]

    tallies = {}
    with switched_backends(folder) as switched:
        yield scripts_of


def test_pytorch_passes_with_its_distributed_tensors(tmp_path):
    assert findings_of("torch", "--ops", "state_dict", "--dtypes", "float32", cwd=tmp_path) == []
    assert statuses(tmp_path) == {(OP, "float32"): "pass"}


@pytest.mark.parametrize(
    ("plant", "kind", "words"),
    [
        ("never_strict", "accepted", "a key is missing"),
        pytest.param("skips_wrong_shapes", "accepted", "a shape is wrong", marks=pytest.mark.slow),
        pytest.param("names_no_key", "message", "does not name the cause", marks=pytest.mark.slow),
        pytest.param(
            "swaps_the_report", "raised", "wrong keys are reported", marks=pytest.mark.slow
        ),
        ("loads_no_buffers", "value", ""),
        ("borrows_the_tensors", "alias", "shares memory"),
    ],
)
def test_a_mistake_is_found(scripts_of, tmp_path, plant, kind, words):
    script = tmp_path / "script.py"
    script.write_text(scripts_of(plant, "float64", kind, words)[0])
    for bug, code in ((plant, 1), ("", 0)):
        result = warm.run([sys.executable, script], tmp_path, environment(BUG=bug), TORCH)
        assert result.returncode == code, result


def test_a_refusal_must_name_the_mismatch_of_local_and_distributed(scripts_of):
    for given, own in (("local", "distributed"), ("distributed", "local")):
        words = f"a {given} tensor is loaded into a {own} one"
        assert scripts_of("names_no_sort", "float32", "message", words)
