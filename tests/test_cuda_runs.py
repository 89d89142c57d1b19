"""Runs with a backend or the reference on a GPU. With no GPU, they use the emulated one."""

import json
from contextlib import closing

import pytest
from gpus import gpu_environment, has_real_gpu, needs_cuda_compiler, needs_no_gpu
from helpers import TESTS, array, opparity, rows
from opparity.cases.catalogue import OPS
from opparity.harness.backend import WorkerBackend
from opparity.harness.cell import batches_of
from opparity.harness.execution import Executor
from opparity.harness.large import long_axes, stretching
from opparity.harness.large.checking import check_large
from opparity.harness.settings import Settings
from opparity.protocol.calls import Call

pytestmark = needs_cuda_compiler


def on_gpu(module):
    """A backend with the ops of this module."""
    backend = f"like-torch:{module}" if has_real_gpu() else TESTS / "gpu_backends.py"
    return [backend, "--device", "cuda"], gpu_environment() | {"MODULE": module}


def stored(folder):
    lines = (folder / "cells.jsonl").read_text().splitlines()
    return json.loads((folder / "run.json").read_text()), list(map(json.loads, lines))


@needs_no_gpu
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "torch", "--device", "cuda"], "cannot use device 'cuda'"),
        (["sweep", "jax", "--device", "cuda"], "jax cannot use device"),
        (["run", "numpy", "--device", "cuda"], "runs on 'cpu' only"),
        (["run", "cupy"], "cupy"),
        (["run", "numpy", "--reference-device", "cuda"], "the reference cannot run on cuda"),
        (["sweep", "numpy", "--reference-device", "tpu"], "cpu, cuda or cuda:N"),
    ],
)
def test_cuda_where_there_is_none_is_an_error(arguments, words, tmp_path):
    result = opparity(*arguments, "--ops", "digamma", cwd=tmp_path)
    assert result.returncode == 2 and words in result.stderr, result
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("arguments", [["cupy"], ["numpy", "--reference-device", "cuda"]])
def test_cupy_without_a_visible_gpu_is_an_error(arguments, tmp_path):
    result = opparity("run", *arguments, cwd=tmp_path, CUDA_VISIBLE_DEVICES="", **gpu_environment())
    assert result.returncode == 2 and "no CUDA-capable device" in result.stderr, result


def test_cupy_runs_on_its_gpu_under_its_own_profile(tmp_path):
    options = ["--ops", "digamma,cdist,atleast_2d", "--dtypes", "float32", "--cases", "30"]
    result = opparity("run", "cupy", *options, cwd=tmp_path, CUPY_TF32="1", **gpu_environment())
    run, _ = stored(tmp_path / "opparity-run")
    assert run["device"] == "cuda", result
    assert run["accuracy"] == {"flush_subnormals": ["float32"], "matrix_precision": "tf32"}
    assert run["framework"]["float32_matmul"] == "tf32" and run["framework"]["gpu"]
    cells = {cell["op"]: cell for cell in rows(tmp_path / "opparity-run/results.csv")}
    assert int(cells["digamma"]["checks"]) > 30 and cells["cdist"]["decisive"] == ""
    kinds = {finding["kind"] for finding in rows(tmp_path / "opparity-run/findings.csv")}
    assert not kinds & {"value", "alias", "device", "crash"}


def test_a_device_side_assert_is_a_crash_and_the_worker_is_replaced(monkeypatch):
    (backend, _, device), variables = on_gpu("asserting_kernels")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    op = OPS["atleast_1d"]
    fatal, fine = (Call(op.signature, op.forms[0], {"tensors": (array(x),)}) for x in ([[[1]]], 1))
    with closing(WorkerBackend(Settings(str(backend), device))) as worker:
        before, crash = worker.perform([[fine], [fatal], [fine]], 60.0)
        assert crash.fault[0] == "crash" and "device-side assert" in crash.fault[1]
        assert worker.perform([[fine]], 60.0) == [before] and before.outputs


@pytest.mark.slow
def test_a_sweep_stays_on_the_gpu_or_says_that_it_does_not(tmp_path):
    backend, variables = on_gpu("swept_bugs")
    sweep = ["sweep", *backend, "--ops", "digamma", "--dtypes", "bfloat16"]
    routes = {"stays": "in the backend's memory", "no dlpack": "by way of the host"}
    curves = []
    for how, words in list(routes.items())[: 1 if has_real_gpu() else 2]:
        bug = f"one input, gradient range, {how}"
        result = opparity(*sweep, "--reference-device", "cuda", cwd=tmp_path, BUG=bug, **variables)
        assert result.returncode == 1, result
        [cell] = stored(tmp_path / "opparity-sweep")[1]
        assert words in cell["sweep"]["judged"]
        assert sorted(finding["kind"] for finding in cell["findings"]) == ["gradient", "value"]
        curves.append(cell["sweep"]["curves"])
    assert curves[0] == curves[-1]


def test_large_tensors_stay_on_the_gpu(monkeypatch):
    (backend, _, device), variables = on_gpu("large_bugs")
    for name, value in (variables | {"BUG": "wraps, stays", "LIMIT": str(2**20)}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(stretching, "ELEMENTS", 2**20 + 2**15)
    monkeypatch.setattr(stretching, "PERIOD", 13)
    monkeypatch.setattr(long_axes, "LENGTH", 11)
    with closing(WorkerBackend(Settings(str(backend), device, large=True))) as worker:
        tally = check_large(batches_of("clamp_min", "bfloat16", 0, 1)[0], Executor(worker, 20.0))
    [draft] = tally.drafts.values()
    assert (draft.finding.kind, draft.finding.only) == (
        "value",
        "only with more than 2^31 elements",
    )
